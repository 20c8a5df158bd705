"""The gateway through which a person watches a run's browser, takes it over and hands it back."""
