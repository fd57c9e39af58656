"""One file per command. Each defers its heavy imports, so that --help is instant."""
