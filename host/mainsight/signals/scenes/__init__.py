"""Troubled supplies to train on: several disturbances at once, and what each group should say."""
