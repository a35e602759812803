"""Helpers for testing Inspect AI evaluations. All but `huggingface` need the inspect extra."""
