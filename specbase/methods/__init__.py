"""The registry, the method grammar, grids and recipes."""
