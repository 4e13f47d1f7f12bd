"""The page that a maintenance engineer sends to the utility, and the standards behind it."""
