"""Fills a console with every kind of record, in proportion to a scale."""
