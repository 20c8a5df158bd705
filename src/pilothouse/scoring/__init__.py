"""Suites, criteria, diagnosis, statistics and reports. It needs no database and no server."""
