/* What the generated features are made of.
 *
 * Most are the logarithm of a ratio of two sizes, each with a floor added. A ratio is then the same
 * distance at any amplitude, and what is under the floor is too small to tell apart. */
#ifndef MAINSIGHT_FEATURES_H
#define MAINSIGHT_FEATURES_H

#include "mainsight_stages.h"

/* log2((top + floor) / (bottom + floor)), times MAINSIGHT_OCTAVE. */
int16_t mainsight_log2_ratio(int32_t top, int32_t bottom, int32_t floor);

/* `size` over an Urms(1/2), both Q12 pu. A dead line counts as 0.1 pu. */
int16_t mainsight_relative(int32_t size, int32_t rms);

static inline int16_t mainsight_log2_kurtosis(const mainsight_moments_t *view) {
    return mainsight_log2_ratio(view->kurtosis, 0, MAINSIGHT_KURTOSIS_ONE / 2);
}

static inline int16_t mainsight_log2_lopsidedness(const mainsight_moments_t *view) {
    return mainsight_log2_ratio(mainsight_abs(view->skewness), 0, MAINSIGHT_KURTOSIS_ONE);
}

static inline int16_t mainsight_log2_skewness(const mainsight_moments_t *view) {
    const int16_t size = mainsight_log2_lopsidedness(view);
    return (int16_t)(view->skewness < 0 ? -size : size);
}

/* The RMS of what has come or gone since before `half`, at both of two later half cycles. */
int32_t mainsight_added_distortion(const mainsight_half_t *half, int sooner, int later);

/* How much of a peak in `half` may be the shape, moved by a change of the level. */
int32_t mainsight_rescaled_peak(const mainsight_half_t *half);

/* How much more each half cycle differs from the steady wave after a burst than before it, as at
 * the onset of a tone or a noise. */
int32_t mainsight_lasting_unsteadiness(const mainsight_half_t *half);

/* The most that the last two cycles differ from the steady wave, after the judged `half`. */
int32_t mainsight_later_unsteadiness(const mainsight_half_t *half);

/* The most that the rest of the window differs from the steady wave, around the judged `half`. */
int32_t mainsight_unsteadiness_elsewhere(const mainsight_half_t *half);

/* The latest cycle, in Q12 pu. `shape` is that of the half with the stronger edges. */
typedef struct {
    int32_t rms;
    int32_t distortion, height, depth;  /* of the steady wave */
    int32_t residual_max, residual_min; /* RMS */
    int32_t residual_kurtosis;          /* the highest, plus 3 */
    const mainsight_shape_t *shape, *other;
} mainsight_cycle_t;

/* Also sets the first MAINSIGHT_CYCLE_SIZES of `values`. */
mainsight_cycle_t mainsight_measure_cycle(const mainsight_t *sensor, int16_t *values);

/* Adds a value to each row of the history's cycles, and replaces it with that row's median. */
void mainsight_keep_cycle(mainsight_history_t *history, int16_t values[MAINSIGHT_CYCLE_VALUES]);

/* The steady distortion over the fundamental, without the noise, in Q12. */
int32_t mainsight_harmonic_distortion(const mainsight_history_t *history);

mainsight_extremes_t mainsight_window_extremes(const mainsight_history_t *history);

/* How Urms(1/2) moves in the window, in Q12 of its median. */
typedef struct {
    int32_t lowest, highest;      /* Q12 pu */
    mainsight_moments_t swing;    /* of its distance from the median */
    mainsight_moments_t drift;    /* of its change over two cycles */
    int32_t median_swing;         /* the median of that distance */
    int32_t fast_step, slow_step; /* the lower quartile of its changes over a half and two cycles */
    int32_t trend;                /* its change in the latest cycle */
    int32_t reversal; /* the lesser of the sums of its rises and its falls, each capped */
} mainsight_swings_t;

mainsight_swings_t mainsight_measure_swings(const mainsight_half_t *halves);

/* What the least flicker swings by, in Q12 pu. */
#define MAINSIGHT_LEAST_SWING MAINSIGHT_PER_MILLE(20)

/* How many times Urms(1/2) goes up or down in the window by over `least`, each the other way. */
int mainsight_count_swings(const mainsight_half_t *halves, int32_t least);

#endif
