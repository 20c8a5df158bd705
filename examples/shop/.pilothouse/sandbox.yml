# The manifest and the start are the defaults. An app with migrations needs no setup either.
setup:
  - pilothouse sandbox install
  - python -m shop.orders
