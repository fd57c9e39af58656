"""The built-in methods. They use the same hook and the same imports as any other plugin."""
