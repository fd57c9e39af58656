"""Corrections. Each is a new revision, and what it replaces can still be read."""
