"""`pilothouse traces`: lists, draws, follows, exports and imports traces."""
