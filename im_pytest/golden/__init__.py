"""Cases kept as text files: see `cases`."""
