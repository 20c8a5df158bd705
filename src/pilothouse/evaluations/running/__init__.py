"""Starts an evaluation's runs, and replays their scenarios."""
