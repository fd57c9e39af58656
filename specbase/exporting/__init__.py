"""Writing a library out as files that import back unchanged."""
