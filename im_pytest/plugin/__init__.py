"""The part that runs inside pytest. The entry point is `hooks`."""
