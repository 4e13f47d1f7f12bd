/* Measures what every cycle looks like, in four views of the latest half cycle:
 *
 * - steady: the median of the remainder's last three cycles, which holds no transient;
 * - slope: its change over a 128th of a cycle;
 * - edge: it less the mean of two neighbours a 32nd of a cycle away. That keeps the depth and sign
 *   of a notch or spike, and little of a healthy supply's low harmonics;
 * - detail: the same with nearer neighbours, where a ring differs from a wide pulse.
 *
 * Only the edges are measured in every half cycle. The other three are measured in every second
 * one, and also where the edges are clearly stronger, which keeps them in the half that has the
 * shape.
 *
 * For a class of the user's, such as a tone or a hiss, there is also the unsteady view: what
 * differs from the cycle before.
 * Each view begins a window early, so that nothing is lost at a zero crossing. */
#include "mainsight_features.h"

#define WINDOW MAINSIGHT_VIEW_WINDOW
#define EARLY (WINDOW + 2 * MAINSIGHT_EDGE_LAG)

/* The analyser cannot see that the tracker keeps a half cycle within its capacity, and never empty.
 * NOLINTBEGIN(clang-analyzer-core.*,clang-analyzer-security.ArrayBound) */

/* What a median of three leaves out of a Gaussian noise changes, on average, by 0.914 of that
 * noise's deviation. This is the inverse, in Q7. */
#define NOISE_PER_CHANGE_Q7 140

static MAINSIGHT_NOINLINE void find_steady(const mainsight_remainder_t *remainder,
                                           int16_t *steady) {
    const int16_t *at = mainsight_remainder_latest(remainder) - EARLY;
    const int16_t *const end = at + EARLY + remainder->count;
    const int16_t *one = at - remainder->one;
    const int16_t *two = at - remainder->two;
    MAINSIGHT_SWEEP(at, end, *steady++ = (int16_t)mainsight_median(*one++, *two++, *at++));
}

static MAINSIGHT_NOINLINE void subtract(const int16_t *from, const int16_t *taken, int16_t *at,
                                        int16_t *end) {
    MAINSIGHT_SWEEP(at, end, *at++ = (int16_t)(*from++ - *taken++));
}

/* The deviation of the noise, by how much it changes in `lag` samples. So what flicker leaves of
 * the fundamental, which is smooth, does not count. */
static MAINSIGHT_NOINLINE uint16_t find_noise(const mainsight_level_t *level, const int16_t *at,
                                              uint32_t count, int lag) {
    const int16_t *const end = at + count;
    const int16_t *before = at - lag;
    uint32_t total = 0;
    MAINSIGHT_SWEEP(at, end, total += (uint32_t)mainsight_abs(*at++ - *before++));
    const uint32_t noise_q1 = mainsight_divide(total * NOISE_PER_CHANGE_Q7, count << 6);
    return mainsight_level_pu_q12(level, (int32_t)noise_q1, 1);
}

/* Turns a view so that up is away from zero. Its first `early` values are of the other half. */
static void face_outward(int16_t *view, int count, int early, bool positive) {
    int16_t *at = positive ? view : view + early;
    int16_t *const end = positive ? view + early : view + count;
    MAINSIGHT_SWEEP(at, end, (*at = (int16_t)-*at, at++));
}

/* The view lags `steady` by `lag` samples. */
static MAINSIGHT_NOINLINE void find_edges(const int16_t *steady, int lag, int16_t *at,
                                          int16_t *end) {
    const int16_t *middle = steady - lag;
    const int16_t *before = middle - lag;
    MAINSIGHT_SWEEP(at, end, *at++ = (int16_t)(*middle++ - ((*before++ + *steady++) >> 1)));
}

/* Here and below, `steady` and `view` begin a window before the half cycle. Returns the peak of
 * what differs from the steady wave. */
static uint16_t measure_unsteady(mainsight_t *sensor, const int16_t *steady, int16_t *view) {
    const mainsight_level_t *const level = &sensor->settings.level;
    mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    const int count = sensor->remainder.count;
    const int16_t *const wave = mainsight_remainder_latest(&sensor->remainder) - WINDOW;
    const int first = WINDOW - MAINSIGHT_NOISE_LAG;
    subtract(wave + first, steady + first, view + first, view + WINDOW + count);
    const mainsight_peaks_t peaks = mainsight_peaks(view + WINDOW, count);
    const uint16_t peak = mainsight_level_pu_q12(level, mainsight_max(peaks.up, peaks.down), 0);
    const int32_t noise = find_noise(level, view + WINDOW, (uint32_t)count, MAINSIGHT_NOISE_LAG);
    /* A tone changes as fast as a noise several times as high, and must not hide what that would.
     */
    half->noise = (uint16_t)mainsight_min(noise, (int32_t)peak * 5 / 8);
    half->unsteady = peak;
    half->hiss = find_noise(level, view + WINDOW, (uint32_t)count, 1);
#if MAINSIGHT_USES_UNSTEADY
    mainsight_shape_t *const shape = &sensor->history.shapes[1];
    subtract(wave, wave - sensor->remainder.one, view, view + WINDOW + count);
    shape->unsteady = mainsight_moments_at_peak(view, WINDOW + count, level);
    shape->unsteady_slope = mainsight_moments_of_slope(view, WINDOW + count, level);
#endif
    return peak;
}

static bool is_positive(const mainsight_cycles_t *cycles) {
    return cycles->fit[0].raw_sine >= cycles->even_sine;
}

static void measure_edges(mainsight_t *sensor, const int16_t *steady, int16_t *view) {
    const mainsight_level_t *const level = &sensor->settings.level;
    mainsight_shape_t *const shape = &sensor->history.shapes[1];
    const int count = WINDOW + sensor->remainder.count;
    find_edges(steady, MAINSIGHT_EDGE_LAG, view, view + count);
    face_outward(view, count, WINDOW + MAINSIGHT_EDGE_LAG, is_positive(&sensor->cycles));
    shape->edge = mainsight_moments_at_peak(view, count, level);
    const mainsight_peaks_t peaks = mainsight_peaks(view + WINDOW, count - WINDOW);
    shape->height = mainsight_level_pu_q12(level, peaks.up, 0);
    shape->depth = mainsight_level_pu_q12(level, peaks.down, 0);
}

/* A bridge commutates every sixth of a cycle, and only that tells a narrow notch that rings from a
 * ring. Returns the highest peak that has another as high so far away. Overwrites `view`. */
static MAINSIGHT_NOINLINE int32_t paired_peak(int16_t *view, int count) {
    enum {
        BLOCK = MAINSIGHT_EDGE_LAG,
        APART = MAINSIGHT_FRAME_SAMPLES / 6 / BLOCK
    };
    int32_t highest = 0;
    const int16_t *block = view;
    for (int i = 0; count >= BLOCK; i++, block += BLOCK, count -= BLOCK) {
        const mainsight_peaks_t peaks = mainsight_peaks(block, BLOCK);
        view[i] = (int16_t)mainsight_max(peaks.up, peaks.down);
        if (i > APART) {
            const int32_t partner = mainsight_max(view[i - APART], view[i - APART - 1]);
            highest = mainsight_max(highest, mainsight_min(view[i], partner));
        }
    }
    return highest;
}

/* Overwrites `steady` too. */
static void measure_views(mainsight_t *sensor, int16_t *steady, int16_t *view) {
    const mainsight_level_t *const level = &sensor->settings.level;
    mainsight_views_t *const views = &sensor->history.views;
    const int count = WINDOW + sensor->remainder.count;
    const bool positive = is_positive(&sensor->cycles);
    if (MAINSIGHT_USES_CHANGE) {
        /* A quarter of a cycle is enough to tell a tone from a harmonic. */
        views->change = find_noise(level, mainsight_remainder_latest(&sensor->remainder),
                                   (uint32_t)sensor->remainder.count >> 1, sensor->remainder.one);
    }
    if (MAINSIGHT_USES_RING) {
        const int peak_at = mainsight_index_of_peak(steady, count - WINDOW / 2);
        views->ring = mainsight_ring(steady + peak_at, count - peak_at);
    }
    if (MAINSIGHT_USES_DETAIL) {
        find_edges(steady, MAINSIGHT_SLOPE_LAG, view, view + count);
        face_outward(view, count, WINDOW + MAINSIGHT_SLOPE_LAG, positive);
        views->detail = mainsight_moments_at_peak(view, count, level);
    }
    if (MAINSIGHT_USES_PAIRING) { /* of the detail */
        views->paired = mainsight_level_pu_q12(level, paired_peak(view, count), 0);
    }
    if (MAINSIGHT_USES_SLOPE) {
        subtract(steady, steady - MAINSIGHT_SLOPE_LAG, view, view + count);
        views->slope = mainsight_moments_at_peak(view, count, level);
    }
    if (MAINSIGHT_USES_STEADY) {
        face_outward(steady, count, WINDOW, positive);
        views->steady = mainsight_moments_at_peak(steady, count, level);
    }
}

static MAINSIGHT_NOINLINE uint16_t measure_in_full(mainsight_t *sensor) {
    const mainsight_remainder_t *const remainder = &sensor->remainder;
    mainsight_history_t *const history = &sensor->history;
    mainsight_half_t *const half = &history->halves[MAINSIGHT_LATEST];
    int16_t steady[2 * MAINSIGHT_EDGE_LAG + MAINSIGHT_VIEW_CAPACITY];
    int16_t view[MAINSIGHT_VIEW_CAPACITY];

    find_steady(remainder, steady);
    const uint32_t energy = mainsight_totals(steady + EARLY, remainder->count).energy;
    history->shapes[1].rms =
        mainsight_rms_pu_q12(&sensor->settings.level, energy, (uint32_t)remainder->count);
    const uint16_t unsteady_peak = measure_unsteady(sensor, steady + EARLY - WINDOW, view);
    measure_edges(sensor, steady + EARLY - WINDOW, view);
    half->depth = history->shapes[1].depth;
    history->passed_over = !history->passed_over &&
                           history->shapes[1].edge.rms <
                               history->shapes[0].edge.rms + history->shapes[0].edge.rms / 16U;
    if (!history->passed_over) {
        measure_views(sensor, steady + EARLY - WINDOW, view);
    }
    return unsteady_peak;
}

/* No sample is farther from the steady wave than it is from the cycle before. */
static uint16_t peak_of_change(const mainsight_t *sensor) {
    const mainsight_remainder_t *const remainder = &sensor->remainder;
    const int16_t *const latest = mainsight_remainder_latest(remainder);
    const int32_t peak = mainsight_largest_gap(latest, latest - remainder->one, remainder->count);
    return mainsight_level_pu_q12(&sensor->settings.level, peak, 0);
}

uint16_t mainsight_shape_measure(mainsight_t *sensor) {
    mainsight_history_t *const history = &sensor->history;
    mainsight_half_t *const half = &history->halves[MAINSIGHT_LATEST];
    const int16_t distortion = mainsight_relative(half->distortion, half->rms);
    const mainsight_shape_t cycle_ago = history->shapes[0];
    history->shapes[0] = history->shapes[1];
    history->shapes[1] = cycle_ago;

    mainsight_wake_on_drift(sensor, cycle_ago.distortion, distortion);
    if (mainsight_shape_rests(sensor)) {
        const uint16_t change = peak_of_change(sensor);
        mainsight_wake_on_change(sensor, change);
        if (mainsight_shape_rests(sensor)) {
            half->noise = half[-2].noise;
            half->hiss = half[-2].hiss;
            half->unsteady = half[-2].unsteady;
            half->depth = half[-2].depth;
            history->passed_over = !history->passed_over;
            return change;
        }
    }
    history->shapes[1].distortion = distortion;
    const uint16_t unsteady_peak = measure_in_full(sensor);
    mainsight_wake_on_change(sensor, unsteady_peak);
    /* A narrow notch can fade or grow and hardly move the distortion. */
    mainsight_wake_on_drift(sensor, cycle_ago.edge.rms, history->shapes[1].edge.rms);
    return unsteady_peak;
}

/* NOLINTEND(clang-analyzer-core.*,clang-analyzer-security.ArrayBound) */
