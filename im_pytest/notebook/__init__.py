"""check() and its relatives, for notebooks and scripts."""
