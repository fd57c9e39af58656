"""Compiled loops. Importing one loads numba, so callers import them inside functions."""
