"""Turns what happened in a test into sentences for a beginner."""
