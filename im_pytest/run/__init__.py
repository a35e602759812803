"""Runs a job in a process that can be killed, and turns its events into a Report."""
