"""The `export` command as a function, in `run`."""
