"""The library on disk: a SQLite catalogue and HDF5 segments."""
