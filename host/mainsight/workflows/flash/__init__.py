"""The `flash` command as a function, in `run`."""
