"""What boots a checkout, where its `sandbox.yml` does not say. Each command works the layout out for itself."""

SETUP = ("pilothouse sandbox install", "pilothouse sandbox migrate")
MANIFEST = "pilothouse sandbox manifest"
START = "pilothouse sandbox serve"
