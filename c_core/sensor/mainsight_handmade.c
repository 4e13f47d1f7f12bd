/* Hand-made features of a whole window. Beside the remainder, they look at three views of it:
 *
 * - what is novel: the part that neither of the last two cycles had;
 * - the edges: each sample less the mean of two neighbours. The neighbours are near in one cycle
 *   and farther off in the next, which gives two scales for the price of one;
 * - the close-up: a sixth of a cycle around the sharpest edge. */
#include "mainsight_stages.h"

#define HALVES MAINSIGHT_WINDOW_HALVES
#define FRAMES MAINSIGHT_WINDOW_FRAMES
#define MILLE MAINSIGHT_PER_MILLE
#define STEP MAINSIGHT_CLOSE_UP_STEP

/* Keeps the squares of values up to four times the remainder in 32 bits. */
#define WIDE_SHIFT (MAINSIGHT_ENERGY_SHIFT + 4)

static uint16_t rms_of(const mainsight_t *sensor, uint32_t energy, int bits) {
    const uint32_t power = mainsight_divide(energy, (uint32_t)sensor->remainder.count)
                           << WIDE_SHIFT;
    return mainsight_level_pu_q12(&sensor->settings.level, mainsight_sqrt(power), bits);
}

static void measure_peaks(const mainsight_t *sensor, mainsight_handmade_t *half) {
    const mainsight_remainder_t *const remainder = &sensor->remainder;
    const mainsight_level_t *const level = &sensor->settings.level;
    const int16_t *const wave = mainsight_remainder_latest(remainder);
    const int32_t sign = sensor->cycles.fit[0].sine >= 0 ? 1 : -1;
    const int32_t floor = (int32_t)mainsight_divide(MILLE(35) * 256, level->peak_gain);
    int32_t out = 0;
    int32_t in = 0;
    int32_t up = 0;
    int32_t down = 0;
    uint32_t energy = 0;
    for (const int16_t *at = wave; at != wave + remainder->count; at++) {
        out = mainsight_max(out, sign * *at);
        in = mainsight_max(in, -sign * *at);
        const int32_t novel = *at - mainsight_median(at[-remainder->one], at[-remainder->two], *at);
        if (mainsight_abs(novel) > floor) {
            up = mainsight_max(up, novel);
            down = mainsight_max(down, -novel);
            energy += (uint32_t)(novel * novel) >> WIDE_SHIFT;
        }
    }
    half->peak_out = mainsight_level_pu_q12(level, out, 0);
    half->peak_in = mainsight_level_pu_q12(level, in, 0);
    half->novel = rms_of(sensor, energy, 0);
    half->novel_up = mainsight_level_pu_q12(level, up, 0);
    half->novel_down = mainsight_level_pu_q12(level, down, 0);
}

/* They lag by six steps, so that a close-up fits. Returns the sharpest. */
static const int16_t *measure_edges(const mainsight_t *sensor, mainsight_handmade_t *half) {
    const int lag = half->coarse ? (7 * STEP + 2) / 4 : (STEP + 1) / 2;
    const int16_t *const first = mainsight_remainder_latest(&sensor->remainder) - 6 * STEP - 1;
    const int16_t *sharpest = first;
    int32_t largest = 0;
    uint32_t total = 0;
    uint32_t energy = 0;
    for (const int16_t *at = first; at != first + sensor->remainder.count; at++) {
        const int32_t edge = mainsight_abs(2 * (int32_t)*at - at[-lag] - at[lag]); /* Q1 */
        total += (uint32_t)edge;
        energy += (uint32_t)(edge * edge) >> WIDE_SHIFT;
        sharpest = edge > largest ? at : sharpest;
        largest = mainsight_max(largest, edge);
    }
    const uint32_t mean = mainsight_divide(total, (uint32_t)sensor->remainder.count);
    half->edge_rms = rms_of(sensor, energy, 1);
    half->edge_mean = mainsight_level_pu_q12(&sensor->settings.level, (int32_t)mean, 1);
    return sharpest;
}

static uint16_t mean_step(const mainsight_level_t *level, const int16_t *from, int count) {
    uint32_t total = 0;
    for (int i = 0; i < count; i++) {
        total += (uint32_t)mainsight_abs((int32_t)from[i + 1] - from[i]);
    }
    return mainsight_level_pu_q12(level, (int32_t)mainsight_divide(total, (uint32_t)count), 0);
}

void mainsight_handmade_measure(mainsight_t *sensor) {
    const mainsight_level_t *const level = &sensor->settings.level;
    mainsight_history_t *const history = &sensor->history;
    for (int i = 1; i < HALVES; i++) {
        history->handmade[i - 1] = history->handmade[i];
    }
    mainsight_handmade_t *const half = &history->handmade[MAINSIGHT_LATEST];
    half->coarse = history->handmade_count++ >> 1 & 1; /* wraps */
    measure_peaks(sensor, half);

    const int16_t *const edge = measure_edges(sensor, half);
    int32_t highest = *edge;
    int32_t lowest = *edge;
    for (int i = -4 * STEP; i < 6 * STEP; i++) {
        highest = mainsight_max(highest, edge[i]);
        lowest = mainsight_min(lowest, edge[i]);
    }
    half->span = mainsight_level_pu_q12(level, highest - lowest, 0);
    half->lead = mean_step(level, edge - 4 * STEP, 2 * STEP);
    half->middle = mean_step(level, edge - 2 * STEP, 4 * STEP);
    half->tail = mean_step(level, edge + 2 * STEP, 4 * STEP);
}

static int16_t log2_ratio(int32_t top, int32_t bottom, int32_t floor) {
    return (int16_t)(mainsight_log2(top + floor) - mainsight_log2(bottom + floor));
}

/* It is 0 until a threshold is crossed, so that the supply's level hides no waveform class. */
static int16_t log2_excess(int32_t excess) {
    return (int16_t)(excess > 0 ? 4 * MAINSIGHT_OCTAVE + log2_ratio(excess, 0, MILLE(250)) : 0);
}

static void of_level(const mainsight_t *sensor, mainsight_handmade_features_t *features) {
    const mainsight_thresholds_t *const thresholds = &sensor->settings.thresholds;
    const mainsight_half_t *const halves = sensor->history.halves;
    int32_t lowest = halves->rms;
    int32_t highest = lowest;
    uint32_t total = 0;
    for (int i = 0; i < HALVES; i++) {
        lowest = mainsight_min(lowest, halves[i].rms);
        highest = mainsight_max(highest, halves[i].rms);
        total += halves[i].rms;
    }
    const int32_t mean = (int32_t)mainsight_divide(total, HALVES);
    int32_t wander = 0;
    int32_t rises = 0;
    int32_t falls = 0;
    int32_t step = 0;
    for (int i = 0; i < HALVES; i++) {
        const int32_t change = i < 2 ? 0 : (int32_t)halves[i].rms - halves[i - 2].rms;
        wander += mainsight_abs(halves[i].rms - mean);
        step = mainsight_max(step, mainsight_abs(change));
        rises += mainsight_median(0, MILLE(8), change);
        falls += mainsight_median(0, MILLE(8), -change);
    }
    features->dip =
        (int16_t)(log2_excess((int32_t)(thresholds->sag / MAINSIGHT_Q12_TO_PU) - lowest) +
                  log2_excess((int32_t)(thresholds->interruption / MAINSIGHT_Q12_TO_PU) - lowest));
    features->rise = log2_excess(highest - (int32_t)(thresholds->swell / MAINSIGHT_Q12_TO_PU));
    features->flutter = log2_ratio(mainsight_min(rises, falls), 0, MILLE(40));
    features->wander = log2_ratio(wander, 0, HALVES * MILLE(5));
    features->step = log2_ratio(step, 0, MILLE(10));
}

/* Sums over the window, here and below, so the floors count the cycles too. */
static void of_distortion(const mainsight_history_t *history,
                          mainsight_handmade_features_t *features) {
    int32_t distortion = 0;
    int32_t imbalance = 0;
    int32_t out = 0;
    int32_t in = 0;
    int32_t edges[2] = {0, 0}; /* fine and coarse */
    int32_t edge_mean = 0;
    for (int i = 0; i < HALVES; i++) {
        const mainsight_handmade_t *const half = &history->handmade[i];
        distortion += history->halves[i].distortion;
        edges[half->coarse] += half->edge_rms;
        edge_mean += half->edge_mean;
        if (i % 2 == 1) {
            imbalance += mainsight_abs((int32_t)history->halves[i].distortion -
                                       history->halves[i - 1].distortion);
            out += mainsight_max(half[-1].peak_out, half->peak_out);
            in += mainsight_max(half[-1].peak_in, half->peak_in);
        }
    }
    features->distortion = log2_ratio(distortion, 0, HALVES * MILLE(20));
    features->inward = log2_ratio(in, out, FRAMES * MILLE(30));
    features->lopsided = log2_ratio(distortion + 4 * imbalance, distortion, HALVES * MILLE(10));
    features->fine = log2_ratio(2 * edges[0], distortion, HALVES * MILLE(10));
    features->coarse = log2_ratio(2 * edges[1], distortion, HALVES * MILLE(10));
    features->sparse = log2_ratio(edges[0] + edges[1], edge_mean, HALVES * MILLE(4));
}

static void of_close_ups(const mainsight_handmade_t *halves,
                         mainsight_handmade_features_t *features) {
    int32_t span = 0;
    int32_t lead = 0;
    int32_t middle = 0;
    int32_t tail = 0;
    for (const mainsight_handmade_t *a = halves; a != halves + HALVES; a += 2) {
        const mainsight_handmade_t *const taller = a[0].span >= a[1].span ? a : a + 1;
        span += taller->span;
        lead += taller->lead;
        middle += taller->middle;
        tail += taller->tail;
    }
    features->span = log2_ratio(span, 0, FRAMES * MILLE(50));
    features->swings = log2_ratio(2 * lead + 4 * (middle + tail), span, FRAMES * MILLE(50));
    features->ringing = log2_ratio(tail, lead, FRAMES * MILLE(10));
}

static void of_novelty(const mainsight_handmade_t *halves,
                       mainsight_handmade_features_t *features) {
    int32_t peak = 0;
    int32_t total = 0;
    int at = 0;
    for (int i = 0; i < HALVES; i++) {
        const int32_t size = mainsight_max(halves[i].novel_up, halves[i].novel_down);
        total += size;
        at = size > peak ? i : at;
        peak = mainsight_max(peak, size);
    }
    /* The departure may straddle a zero crossing. */
    int32_t up = 0;
    int32_t down = 0;
    int32_t rms = 0;
    for (int i = at > 0 ? at - 1 : 0; i <= at + 1 && i < HALVES; i++) {
        up = mainsight_max(up, halves[i].novel_up);
        down = mainsight_max(down, halves[i].novel_down);
        rms += halves[i].novel;
    }
    features->novelty = log2_ratio(peak, 0, MILLE(50));
    features->rebound = log2_ratio(mainsight_min(up, down), peak, peak / 2 + MILLE(30));
    features->spread = log2_ratio(4 * rms, peak, MILLE(60));
    features->unrest = log2_ratio(total - peak, 0, HALVES * MILLE(30));
}

mainsight_handmade_features_t mainsight_handmade_features(const mainsight_t *sensor) {
    mainsight_handmade_features_t features;
    of_level(sensor, &features);
    of_distortion(&sensor->history, &features);
    of_close_ups(sensor->history.handmade, &features);
    of_novelty(sensor->history.handmade, &features);
    return features;
}
