"""Finds the board to flash, and carries its calibration across."""
