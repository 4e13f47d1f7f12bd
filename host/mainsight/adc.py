"""What follows from an ADC's width."""

LEVEL_ONE = 256
"""Levels and the bias are ADC codes times this."""


def code_type(adc_bits: int) -> str:
    """As NumPy names it."""
    return "uint16" if adc_bits <= 16 else "uint32"


def stored_type(adc_bits: int) -> str:
    """The same, with the lowest byte first on any computer."""
    return "<u2" if code_type(adc_bits) == "uint16" else "<u4"


def levels_of(adc_bits: int) -> range:
    """Those that the sensor and the meter can serve. At a lower one, rounding raises events.

    The level between two phases is 13 % under theirs, and must fit the arithmetic too.
    """
    lowest = 20 if adc_bits <= 10 else 40 if adc_bits < 14 else 80
    return range(lowest * LEVEL_ONE, (LEVEL_ONE << adc_bits - 1) + 1)


def lowest_own_level(adc_bits: int) -> int:
    """That an uncalibrated sensor takes for mains, as in mainsight_search.c."""
    return levels_of(adc_bits)[0] << max(adc_bits - 20, 0)
