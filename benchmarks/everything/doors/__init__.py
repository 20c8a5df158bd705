"""Each door has `names()` of all that it offers, and `operations(stage, phase)`."""
