"""Wire formats, instrumentation dialects and the exporter. Needs no database and no server."""
