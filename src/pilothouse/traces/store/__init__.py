"""The trace store. The rest of the console knows only its `interface`, and never joins to it."""
