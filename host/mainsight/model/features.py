"""The features that the sensor can compute. A model's C holds only those that it uses.

docs/sensor.md describes the views whose cumulants most of them are.
"""

KURTOSIS_ONE = 128
"""The paper's two features are the excess kurtosis times this."""

OCTAVE = 128
"""The other features are base-2 logarithms times this."""

CYCLE_FEATURES = {
    "noise": "the noise, over the level",
    "noise_slowness": "the noise, over a white noise that would change as fast",
    "steady_size": "variance of the steady wave, over the level",
    "steady_skewness": "its skewness, away from zero",
    "steady_kurtosis": "its kurtosis",
    "steady_focus": "its variance, over the whole cycle's distortion",
    "steady_period": "the period of its ringing, after its peak",
    "steady_rebound": "the share of that which is mirrored half a period later",
    "change_ratio": "how much the wave differs from the cycle before, over the cycle's distortion",
    "slope_ratio": "variance of the slope, over the steady wave's",
    "slope_skewness": "its skewness, either way",
    "slope_kurtosis": "its kurtosis",
    "slope_contrast": "its highest variance over its lowest",
    "slope_peak": "its peak over the edges', which is twice as high for a step as for a pulse",
    "edge_ratio": "variance of the edges, over the steady wave's",
    "edge_skewness": "their skewness, away from zero",
    "edge_kurtosis": "their kurtosis",
    "edge_contrast": "their highest variance over their lowest",
    "edge_balance": "their peak away from zero, over that toward it",
    "edge_halves": "their variance in one half cycle, over that in the other",
    "edge_size": "their peak",
    "detail_skewness": "skewness of the detail, away from zero",
    "detail_kurtosis": "its kurtosis",
    "detail_contrast": "its highest variance over its lowest",
    "detail_pairing": "the share of its peak that comes again a sixth of a cycle away",
    "residual_ratio": "highest variance of the filter's residual, over the cycle's distortion",
    "residual_kurtosis": "its highest kurtosis",
    "residual_contrast": "its highest variance over its lowest",
    "even_size": "size of the even harmonics",
    "unsteady_size": "variance of what differs from the cycle before, over the level",
    "unsteady_kurtosis": "its kurtosis",
    "unsteady_contrast": "its highest variance over its lowest",
    "unsteady_pitch": "the variance of its slope, over its own",
}
"""Measured on each cycle. A network sees the median of the last five."""

LEVEL_FEATURES = {
    "thd": "distortion without the noise, over the fundamental",
    "lowest": "lowest Urms(1/2)",
    "highest": "highest Urms(1/2)",
    "swing_median": "median distance of Urms(1/2) from its median",
    "swing_peak": "the largest such distance",
    "swing_size": "the variance of that distance",
    "swing_kurtosis": "its kurtosis",
    "drift_skewness": "skewness of the changes of Urms(1/2) in two cycles, either way",
    "slow_step": "lower quartile of those changes",
    "fast_step": "the same of its changes in half a cycle",
    "reversal": "how steadily it goes both up and down",
    "trend": "its change in the latest cycle",
    "swing_count": "how many times it goes up or down by over 0.02 pu",
}
"""Measured on the window, so that a transient or a level event's edge sways them little."""

SWING_FEATURES = frozenset(LEVEL_FEATURES) - {"thd"}

BURST_FEATURES = {
    "novelty_size": "variance of what the last two cycles lacked",
    "novelty_skewness": "its skewness, either way",
    "novelty_kurtosis": "its kurtosis",
    "novelty_balance": "its peak over its opposite peak",
    "novelty_pitch": "the variance of its slope, over its own",
    "novelty_slope_kurtosis": "the kurtosis of its slope",
    "novelty_slope_peak": "the peak of its slope, over its own",
    "novelty_snr": "the variance of its slope over the noise, or 0 if it is less",
    "ring_period": "the period of its ringing",
    "ring_rebound": "the share of that which is mirrored half a period later",
    "filtered_size": "its variance after the high-pass filter",
    "filtered_ratio": "that, over its variance before",
    "filtered_skewness": "its skewness after the filter, either way",
    "filtered_kurtosis": "its kurtosis after the filter",
    "cover": "the span of the earlier cycles there, over its peak",
    "unexplained": "the share of that peak which no moved edge of theirs would explain",
    "background": "how far a usual half cycle strays from the steady wave, over that peak",
    "elsewhere": "how far the rest of the window strays at most, over its own half cycle",
    "passed": "the share of it that the next cycle lacked too",
    "remains": "the share of it that stayed as distortion",
    "fading": "the distortion that it adds three cycles later, over that of the next cycle",
    "rescaled": "the share of its peak that a change of level would make of the shape",
    "earlier": "the novelty of the two cycles before, over its own",
    "next": "the same of the next cycle",
    "later": "the same of the two cycles after that",
    "level_step": "the change of Urms(1/2) across it, over its peak",
    "jump": "the step in the phase there, less what a sway or a new frequency could make",
}
"""Measured on each transient. Only the transient network can use them, and no others."""

WHOLE_WINDOW_FEATURES = {
    "kurtosis_max": "highest sliding kurtosis of the residual",
    "kurtosis_min": "lowest sliding kurtosis of the residual",
    "dip": "how far Urms(1/2) falls under the sag and interruption thresholds",
    "rise": "how far Urms(1/2) goes over the swell threshold",
    "flutter": "how steadily Urms(1/2) goes both up and down",
    "wander": "mean distance of Urms(1/2) from its own mean",
    "step": "largest change of Urms(1/2) in one cycle",
    "distortion": "mean RMS of all but the fundamental",
    "inward": "the distortion's peaks toward zero, over those away from it",
    "lopsided": "how much the two half cycles differ in distortion",
    "fine": "edges at the fine scale, over the distortion",
    "coarse": "edges at the coarse scale, over the distortion",
    "sparse": "how much the edges bunch together",
    "span": "height of each cycle's sharpest feature",
    "swings": "how often that feature swings up and down",
    "ringing": "how much livelier the wave is after it than before",
    "novelty": "largest departure from both earlier cycles",
    "rebound": "the opposite swing beside that departure, over its peak",
    "spread": "how long that departure lasts",
    "unrest": "mean departure from both earlier cycles",
}
"""The paper's two, and the hand-made ones of version 1 models. Anything in the window sways them,
so a network that uses one is blind while a level event is in view."""

PAPER_FEATURES = ("kurtosis_max", "kurtosis_min")
HANDMADE_FEATURES = tuple(name for name in WHOLE_WINDOW_FEATURES if name not in PAPER_FEATURES)

FEATURES = CYCLE_FEATURES | LEVEL_FEATURES | BURST_FEATURES | WHOLE_WINDOW_FEATURES
