"""The service overview: signals, series and rankings over a window of traces."""
