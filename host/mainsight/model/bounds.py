"""Bounds each wide value of a model's sensor from its formats, for any input.

docs/numerics.md gives the reasoning. A value that is not listed is smaller than one that is.
"""

import math
from collections.abc import Sequence

from mainsight.errors import InputError
from mainsight.model.design import WORK_BITS, Design
from mainsight.model.features import KURTOSIS_ONE
from mainsight.model.filter_bounds import filter_bounds, loops_of, settles
from mainsight.model.formats import (
    INT16,
    INT32,
    RATIO_BITS,
    RATIO_NONE,
    SCALED_END,
    SCALED_MIN,
    TYPE_NAMES,
    UINT16,
    UINT32,
    Bound,
)
from mainsight.model.model import Model
from mainsight.model.network import COORDINATE_LIMIT, GAIN_BITS, Network
from mainsight.model.sizes import (
    BIAS_LIMIT,
    LEVEL_RANGE,
    MOST_TONE_CHANGE,
    REMAINDER_LIMIT,
    TIME_BITS,
    residual_gain,
    residual_shift,
    sizes_of,
)
from mainsight.model.stages import optional_parts

_CODE = 1 << (WORK_BITS - 1)  # the largest work code
_SWING = _CODE + (BIAS_LIMIT >> 12)  # the furthest that one can be from the bias
_SQUARE_WAVE = 4 / math.pi  # no wave has a larger fundamental, for its peak
_ROUNDING = 1.01  # covers truncated reciprocals, and the sine table's gain of 0.16 %
_SINE, _COSINE = (peak * _SQUARE_WAVE * _ROUNDING for peak in (_SWING, _CODE))  # of a fit
_SIZE = 65535


def prove(model: Model) -> list[Bound]:
    """The bound of every value. Raises InputError, with the reason, unless each fits its type."""
    if reason := _malformed(model):
        raise _refusal(model, reason)
    bounds = [
        *filter_bounds(model.design, model.filter),
        *_cumulant_bounds(model),
        *_cycle_bounds(model.design),
        *_remainder_bounds(model),
        *_view_bounds(model),
        *_classifier_bounds(model.networks),
    ]
    for bound in bounds:
        if bound.worst > bound.limit:
            raise _refusal(
                model,
                f"{bound.name} can reach {bound.worst:,}, and would wrap in "
                f"{TYPE_NAMES[bound.limit]}, which holds {bound.limit:,}",
            )
    if not settles(model.filter):
        raise _refusal(model, "its filter would stick or bounce, and not settle at zero")
    return bounds


def _refusal(model: Model, reason: str) -> InputError:
    return InputError(
        f"Model {model.hash} is not safe to run: {reason}. Make a new one with mainsight train."
    )


def _malformed(model: Model) -> str | None:
    filter_ = model.filter
    if sum(2 if section.k2 else 1 for section in filter_.sections) != model.design.order:
        return f"its sections do not make a filter of order {model.design.order}"
    for n, (section, loop) in enumerate(zip(filter_.sections, loops_of(filter_), strict=True), 1):
        for name, bits in filter_.shifts(section)._asdict().items():
            if not 0 <= bits < 32:
                return f"section {n} of its filter shifts {name} by {bits} bits, outside 0 to 31"
        if not loop.decays:
            return f"section {n} of its filter is unstable, so its states would wrap"
    if not 1 <= model.cumulant.square_shift < 32:
        return f"it shifts squares by {model.cumulant.square_shift} bits, outside 1 to 31"
    if residual_shift(model) < 0:
        return "its filter's output is coarser than a 12-bit code"
    if model.cumulant.floor < SCALED_MIN:
        return f"its variance floor is under {SCALED_MIN}, so kurtosis could divide by zero"
    return None


def _bounds(stage: str, *rows: tuple[str, int, str, float]) -> list[Bound]:
    return [
        Bound(f"{stage}.{name}", limit, format_, math.ceil(worst))
        for name, limit, format_, worst in rows
    ]


def _cumulant_bounds(model: Model) -> list[Bound]:
    window, shift = model.design.cumulant_window, model.cumulant.square_shift
    bits = 2 * model.filter.residual_bits
    square = model.cumulant.limit**2 + (1 << shift >> 1)
    scaled = SCALED_END - 1
    # The sum of squares of positive terms is at most the square of their sum.
    ratio = (SCALED_MIN**2 + SCALED_MIN) // ((SCALED_MIN**2 >> RATIO_BITS) - 1)
    kurtosis = ((ratio + 1) * window / 2**RATIO_BITS - 3) * KURTOSIS_ONE
    return _bounds(
        "cumulant",
        ("square", UINT32, f"Q{bits} codes²", square),
        ("power", UINT32, f"Q{bits - shift} codes²", window * (square >> shift)),
        ("top", UINT32, "block exponent", scaled**2 + scaled),
        ("scaled_square", UINT32, "block exponent", scaled**2),
        ("cross_product", UINT32, "block exponent", (scaled**2 >> RATIO_BITS) * RATIO_NONE),
        ("ratio", UINT32, f"Q{RATIO_BITS}", ratio),
        ("kurtosis", INT16, "Q7", kurtosis),
    )


def _cycle_bounds(design: Design) -> list[Bound]:
    longest = sizes_of(design).longest_half
    count = longest / 2**TIME_BITS + 2
    return _bounds(
        "fit",
        ("energy", UINT32, "work codes²", count * _CODE**2),
        ("correlation", INT32, "Q9 work codes", count * _CODE * 512 * _SQUARE_WAVE * _ROUNDING),
        ("mean", INT32, "Q8 work codes", 256 * _CODE * _ROUNDING),
        ("power", INT32, "Q8 work codes²", 256 * _CODE**2 * _ROUNDING),
        ("sine", INT32, "Q4 work codes", 16 * _SINE),
        ("cosine", INT32, "Q4 work codes", 16 * _COSINE),
    ) + _bounds(
        "cycles",
        ("mean_square", UINT32, "Q8 work codes²", 256 * _SWING**2 * _ROUNDING),
        ("bin_edge", INT32, "Q16 samples", 16 * longest),
        ("tangent_product", INT32, "Q18 work codes", 16384 * 16 * _COSINE),
        ("crest_product", INT32, "Q20 samples", 8192 * longest / 64),
    )


def _remainder_bounds(model: Model) -> list[Bound]:
    sizes = sizes_of(model.design)
    step = math.pi / (sizes.shortest_half / 2**TIME_BITS)
    # Each part of the fit has another fit's even part taken off it.
    wave = math.hypot(2 * _COSINE, 2 * _COSINE) * (1 + step) * _ROUNDING
    peak_gain = 2**42 / LEVEL_RANGE[0] * 181 / 2**14
    turn = step**2 * 2**sizes.turn_bits
    formats = model.cumulant
    power = model.design.cumulant_window * ((formats.limit**2 >> formats.square_shift) + 1)
    return _bounds(
        "remainder",
        ("wave", INT32, "Q16 work codes", 65536 * wave),
        ("turn_product", INT32, f"Q{sizes.turn_bits + 2} work codes", 4 * wave * turn),
        ("residual_rms", UINT16, "Q4 work codes", math.sqrt(power) * residual_gain(model) / 4096),
        ("size_product", UINT32, "Q20 to Q24 pu", _SIZE * peak_gain),
    )


def _view_bounds(model: Model) -> list[Bound]:
    sizes, value = sizes_of(model.design), 2 * REMAINDER_LIMIT
    count = max(sizes.view_window, 2 * model.design.window_frames)
    energy = max(sizes.view_window * value**2, sizes.most_samples * REMAINDER_LIMIT**2)
    # A half cycle that is catching up has lost at most a quarter of the longest one.
    fewest = (sizes.shortest_half - sizes.longest_half / 4) / 2**TIME_BITS - 1
    ring_sum = energy / 2 ** (sizes.energy_shift + 1) + 2
    bounds = _bounds(
        "view",
        ("value", INT16, "work codes", value),
        ("energy", UINT32, "work codes², shifted", energy / 2**sizes.energy_shift),
        ("mean_square", UINT32, "Q4 work codes²", 16 * value**2),
        ("ring_sum", INT32, "work codes², shifted", ring_sum),
        ("noise_product", UINT32, "Q7 work codes", sizes.most_samples * 2 * value * 140),
        ("second", UINT32, "scaled to 10 bits", count * 2**20),
        ("fourth", UINT32, "scaled to 10 bits", 8 * count * 2**20),
        ("kurtosis", UINT16, "Q7", count * KURTOSIS_ONE * _ROUNDING),
    )
    change = (MOST_TONE_CHANGE + 1) / 4096 * math.sqrt(2) * (LEVEL_RANGE[1] >> 16) * _ROUNDING
    longest = sizes.view_window + sizes.most_samples
    bounds += _bounds(
        "burst",
        ("tone_power", UINT32, "work codes²", longest * (2 * change) ** 2),
        ("peak", UINT16, "work codes", value * (3 + 2 * sizes.view_window / fewest)),
        ("rescaled_product", INT32, "Q24 pu", _SIZE * 32767),
    )
    if optional_parts(model)["handmade"]:
        squares = sizes.most_samples * (2 * value) ** 2 / 2 ** (sizes.energy_shift + 4)
        bounds += _bounds("handmade", ("energy", UINT32, "work codes², shifted", squares))
    swings = max(11 * model.design.window_frames, 15) * _SIZE  # ten sizes a cycle, and a floor
    return bounds + _bounds(
        "feature",
        ("swing_product", INT32, "Q23 pu", _SIZE * 2048 * 4096 / 409),
        ("logarithm_input", INT32, "the feature's", max(swings, ring_sum)),
    )


def _classifier_bounds(networks: Sequence[Network]) -> list[Bound]:
    product = max((32768 + abs(item.offset)) * item.gain for n in networks for item in n.inputs)
    distance = max(
        sum((COORDINATE_LIMIT + abs(weight)) ** 2 for weight in neuron.weights)
        for network in networks
        for neuron in network.neurons
    )
    # The probe reports the distance in an int32_t.
    return _bounds(
        "classifier",
        ("product", INT32, f"Q{GAIN_BITS} coordinate", product),
        ("distance", INT32, "coordinate²", distance),
    )
