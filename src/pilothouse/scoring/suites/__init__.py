"""Reads and writes suites and catalogs."""
