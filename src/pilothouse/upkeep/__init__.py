"""Looks after what every feature has stored: retention, erasure, export, backup and the vault's key."""
