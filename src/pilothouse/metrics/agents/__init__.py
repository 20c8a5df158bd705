"""Agents with their figures: cards, scorecards and analytics."""
