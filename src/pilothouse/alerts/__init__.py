"""Tells people when something needs them: notices, thresholds, and their delivery."""
