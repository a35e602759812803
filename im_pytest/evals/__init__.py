"""Helpers for testing Inspect AI evaluations. They need the inspect extra."""
