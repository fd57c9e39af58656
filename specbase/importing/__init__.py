"""Column roles, joining by id, and the import plan."""

from specbase.importing.unstored import read_scans

__all__ = ["read_scans"]
