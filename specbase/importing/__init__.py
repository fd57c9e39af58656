"""From the batches that readers yield to one revision of the library."""
