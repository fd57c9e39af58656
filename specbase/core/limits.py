"""Limits on input, set well above real use. Anything larger is refused before it is read."""

MAX_CHANNELS = 100_000
MAX_OTHER_COLUMNS = 2_000
MAX_LINE_BYTES = 16 * 2**20
MAX_UNPACKED_BYTES = 32 * 2**30
