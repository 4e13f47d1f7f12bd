"""Writes stored events as recordings, a data set or a table."""
