"""Errors, value types and the method contracts."""
