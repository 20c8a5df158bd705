"""Model names and prices. Needs no database and no server."""
