"""What boots a checkout, where its `sandbox.yml` does not say. Each command works the layout out for itself."""

INSTALL = "pilothouse sandbox install"
MIGRATE = "pilothouse sandbox migrate"
SETUP = (INSTALL, MIGRATE)
MANIFEST = "pilothouse sandbox manifest"
START = "pilothouse sandbox serve"
