"""Checks many solutions or hand-ins in one command."""
