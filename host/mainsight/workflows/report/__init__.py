"""The `report` command as a function, in `run`."""
