"""Stored models and their use through a season."""
