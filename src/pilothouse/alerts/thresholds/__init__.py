"""Alerts: a figure, the threshold that it must keep to, and whether it does."""
