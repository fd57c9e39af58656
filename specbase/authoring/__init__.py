"""For the authors of plugins: describing, scaffolding and checking a method."""
