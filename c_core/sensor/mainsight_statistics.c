/* Robust statistics of the history, which features and gauges share. */
#include "mainsight_features.h"

#define HALVES MAINSIGHT_WINDOW_HALVES
#define MILLE MAINSIGHT_PER_MILLE

/* mainsight_log2() is a straight line in each octave. A parabola brings it within 0.02 octave. */
static int32_t bent_log2(int32_t value) {
    const int32_t straight = mainsight_log2(value);
    const int32_t fraction = straight % MAINSIGHT_OCTAVE;
    return straight + (fraction * (MAINSIGHT_OCTAVE - fraction) * 11 >> 12);
}

int16_t mainsight_log2_ratio(int32_t top, int32_t bottom, int32_t floor) {
    return (int16_t)(bent_log2(top + floor) - bent_log2(bottom + floor));
}

int16_t mainsight_relative(int32_t size, int32_t rms) {
    const uint32_t ratio =
        mainsight_divide((uint32_t)size << 12, (uint32_t)mainsight_max(rms, MILLE(100)));
    return (int16_t)(ratio < INT16_MAX ? ratio : INT16_MAX);
}

/* Flicker moves the distortion too, but not at all of these times at once. */
int32_t mainsight_added_distortion(const mainsight_half_t *half, int sooner, int later) {
    uint32_t least = UINT32_MAX;
    for (int i = 0; i < 4; i++) {
        const uint32_t after = half[i < 2 ? sooner : later].distortion;
        const uint32_t before = half[i % 2 == 0 ? -2 : -4].distortion;
        const uint32_t power =
            (after + before) * (after > before ? after - before : before - after);
        least = power < least ? power : least;
    }
    return mainsight_sqrt(least);
}

int32_t mainsight_rescaled_peak(const mainsight_half_t *half) {
    const int32_t change = mainsight_max(mainsight_abs((int32_t)half[0].rms - half[-2].rms),
                                         mainsight_abs((int32_t)half[1].rms - half[-1].rms));
    return (int32_t)half[-2].peak * mainsight_relative(change, half[-2].rms) >> 12;
}

int32_t mainsight_lasting_unsteadiness(const mainsight_half_t *half) {
    const int32_t sooner = mainsight_min(half[3].unsteady, half[4].unsteady);
    const int32_t later = mainsight_min(half[5].unsteady, half[6].unsteady);
    return mainsight_max(
        mainsight_min(sooner, later) - mainsight_min(half[-3].unsteady, half[-6].unsteady), 0);
}

int32_t mainsight_later_unsteadiness(const mainsight_half_t *half) {
    return mainsight_max(mainsight_max(half[3].unsteady, half[4].unsteady),
                         mainsight_max(half[5].unsteady, half[6].unsteady));
}

int32_t mainsight_unsteadiness_elsewhere(const mainsight_half_t *half) {
    int32_t most = 0;
    for (int i = -MAINSIGHT_JUDGED; i <= MAINSIGHT_HINDSIGHT; i++) {
        most = i < -2 || i > 3 ? mainsight_max(most, half[i].unsteady) : most;
    }
    return most;
}

static int32_t residual_rms(const mainsight_t *sensor, uint32_t power) {
    return mainsight_level_pu_q12(&sensor->settings.level, mainsight_cumulant_rms(power), 4);
}

mainsight_cycle_t mainsight_measure_cycle(const mainsight_t *sensor, int16_t *values) {
    const mainsight_history_t *const history = &sensor->history;
    const mainsight_half_t *const a = &history->halves[MAINSIGHT_LATEST - 1];
    const mainsight_half_t *const b = a + 1;
    const mainsight_extremes_t extremes = history->frames[MAINSIGHT_WINDOW_FRAMES - 1].extremes;
    const mainsight_shape_t *const shapes = history->shapes;
    const uint32_t power = ((uint32_t)shapes[0].rms * shapes[0].rms >> 1) +
                           ((uint32_t)shapes[1].rms * shapes[1].rms >> 1);
    const bool later = shapes[1].edge.rms >= shapes[0].edge.rms;
    const mainsight_cycle_t cycle = {
        .rms = b->rms,
        .distortion = mainsight_sqrt(power),
        .residual_max = residual_rms(sensor, sensor->cumulant.power_max),
        .residual_min = residual_rms(sensor, sensor->cumulant.power_min),
        .residual_kurtosis = (int32_t)mainsight_or_zero(extremes).max + 3 * MAINSIGHT_KURTOSIS_ONE,
        .height = mainsight_max(shapes[0].height, shapes[1].height),
        .depth = mainsight_max(shapes[0].depth, shapes[1].depth),
        .shape = &shapes[later],
        .other = &shapes[!later],
    };
    values[MAINSIGHT_CYCLE_DISTORTION] = mainsight_relative(cycle.distortion, cycle.rms);
    values[MAINSIGHT_CYCLE_NOISE] =
        mainsight_relative(((int32_t)a->noise + b->noise) >> 1, cycle.rms);
    values[MAINSIGHT_CYCLE_PEAK] =
        (int16_t)mainsight_min(mainsight_max(a->peak, b->peak), INT16_MAX);
    values[MAINSIGHT_CYCLE_DEPTH] = (int16_t)mainsight_min(cycle.depth, INT16_MAX);
    return cycle;
}

/* Neither the lowest nor the highest of the first four can be the median. */
static int32_t median_of_five(const int16_t values[5]) {
    const int32_t low =
        mainsight_max(mainsight_min(values[0], values[1]), mainsight_min(values[2], values[3]));
    const int32_t high =
        mainsight_min(mainsight_max(values[0], values[1]), mainsight_max(values[2], values[3]));
    return mainsight_median(low, high, values[4]);
}

void mainsight_keep_cycle(mainsight_history_t *history, int16_t values[MAINSIGHT_CYCLE_VALUES]) {
    for (int row = 0; row < MAINSIGHT_CYCLE_VALUES; row++) {
        int16_t *const kept = history->cycles[row];
        MAINSIGHT_UNROLLED
        for (int i = 1; i < MAINSIGHT_SHAPE_CYCLES; i++) {
            kept[i - 1] = kept[i];
        }
        kept[MAINSIGHT_SHAPE_CYCLES - 1] = values[row];
        values[row] = (int16_t)median_of_five(kept);
    }
    for (int row = 0; row < MAINSIGHT_CYCLE_SIZES; row++) {
        history->typical[row] = values[row];
    }
}

int32_t mainsight_harmonic_distortion(const mainsight_history_t *history) {
    /* Powers are Q24 of that of Urms(1/2). The 2 turns pu of the peak into pu of the RMS. */
    const int32_t rest = mainsight_min(history->typical[MAINSIGHT_CYCLE_DISTORTION], MILLE(700));
    /* A median of three keeps two thirds of the noise. */
    const int32_t noise =
        mainsight_min((int32_t)history->typical[MAINSIGHT_CYCLE_NOISE] * 171 >> 8, rest);
    const int32_t harmonics = mainsight_sqrt((uint32_t)(2 * (rest * rest - noise * noise)));
    const int32_t fundamental = mainsight_sqrt((uint32_t)((INT32_C(1) << 24) - 2 * rest * rest));
    return mainsight_relative(harmonics, fundamental);
}

mainsight_extremes_t mainsight_window_extremes(const mainsight_history_t *history) {
    mainsight_extremes_t extremes = MAINSIGHT_NO_EXTREMES;
    for (size_t i = 0; i < MAINSIGHT_WINDOW_FRAMES; i++) {
        mainsight_widen(&extremes, history->frames[i].extremes);
    }
    return mainsight_or_zero(extremes);
}

/* Returns how many there are. */
static int find_changes(const int16_t *swings, int lag, int16_t *changes) {
    for (int i = lag; i < HALVES; i++) {
        changes[i - lag] = (int16_t)(swings[i] - swings[i - lag]);
    }
    return HALVES - lag;
}

/* Overwrites `values`. */
static int32_t ranked_size(int16_t *values, int count, int rank) {
    for (int i = 0; i < count; i++) {
        values[i] = (int16_t)mainsight_abs(values[i]);
    }
    return mainsight_ranked(values, count, rank);
}

/* With the cap, many small changes outweigh one step. A recovery goes only one way. */
static int32_t reversal(const int16_t *changes, int count) {
    int32_t rises = 0;
    int32_t falls = 0;
    for (int i = 0; i < count; i++) {
        const int32_t change = mainsight_clamp(changes[i], MILLE(25));
        rises += mainsight_max(change, 0);
        falls -= mainsight_min(change, 0);
    }
    return mainsight_min(rises, falls);
}

int mainsight_count_swings(const mainsight_half_t *halves, int32_t least) {
    int32_t lowest = halves[0].rms; /* since it last went down, and up */
    int32_t highest = lowest;
    int direction = 0;
    int count = 0;
    for (int i = 1; i < HALVES; i++) {
        const int32_t rms = halves[i].rms;
        lowest = mainsight_min(lowest, rms);
        highest = mainsight_max(highest, rms);
        const bool rises = direction <= 0 && rms - lowest > least;
        if (rises || (direction >= 0 && highest - rms > least)) {
            direction = rises ? 1 : -1;
            lowest = highest = rms;
            count++;
        }
    }
    return count;
}

mainsight_swings_t mainsight_measure_swings(const mainsight_half_t *halves) {
    int16_t swings[HALVES];
    int16_t changes[HALVES];
    for (int i = 0; i < HALVES; i++) {
        swings[i] = (int16_t)mainsight_min(halves[i].rms, INT16_MAX);
    }
    const int32_t median = mainsight_ranked(swings, HALVES, HALVES / 2);
    mainsight_swings_t found = {.lowest = swings[0], .highest = swings[HALVES - 1]};
    const int32_t gain = mainsight_relative(MILLE(500), median); /* Q11 */
    for (int i = 0; i < HALVES; i++) {
        swings[i] = (int16_t)mainsight_clamp((halves[i].rms - median) * gain >> 11, 4095);
    }
    found.trend = swings[HALVES - 1] - swings[HALVES - 3];
    found.reversal = reversal(changes, find_changes(swings, 2, changes));
    int count = find_changes(swings, 1, changes);
    found.fast_step = ranked_size(changes, count, count / 4);
    count = find_changes(swings, 4, changes);
    found.drift = mainsight_moments(changes, count);
    found.slow_step = ranked_size(changes, count, count / 4);
    found.swing = mainsight_moments(swings, HALVES);
    found.median_swing = ranked_size(swings, HALVES, HALVES / 2);
    return found;
}
