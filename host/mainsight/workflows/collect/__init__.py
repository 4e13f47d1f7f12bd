"""The `collect` command as a function, in `run`."""
