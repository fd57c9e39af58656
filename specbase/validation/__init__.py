"""Folds × grid, nested tuning and comparison."""
