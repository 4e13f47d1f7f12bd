/* Sizes and times a disturbance, once a network has named it. */
#include "mainsight_events.h"

#define HALVES MAINSIGHT_WINDOW_HALVES
#define FRAMES MAINSIGHT_WINDOW_FRAMES
#define CLEAR_NOVELTY MAINSIGHT_PER_MILLE(80) /* above a healthy glitch */

/* Of numbers that are not negative. */
static int32_t quotient(int32_t value, int32_t divisor) {
    return (int32_t)mainsight_divide((uint32_t)value, (uint32_t)divisor);
}

static uint32_t to_pu(int32_t size_q12) {
    return (uint32_t)mainsight_min(size_q12, UINT16_MAX) * MAINSIGHT_Q12_TO_PU;
}

static uint32_t ring_mhz(uint16_t period_q4) {
    return period_q4 < 32 ? 0 : mainsight_period_to_mhz((uint32_t)period_q4 << 6);
}

uint64_t mainsight_recent(const mainsight_t *sensor, uint16_t low_bits) {
    const uint16_t age = (uint16_t)((uint16_t)sensor->position - low_bits); /* wraps */
    return age < sensor->position - sensor->origin ? sensor->position - age : sensor->origin;
}

/* ---- A transient */

/* The distance between two phasors of these lengths, with `jump` in 0.01 degree between them. */
static int32_t phasor_step(int32_t before, int32_t after, int32_t jump) {
    const int32_t angle = mainsight_abs(jump) * 23425 >> 16; /* half of it, Q12 rad */
    const int32_t square = angle * angle >> 12;
    const int32_t sine = angle - (angle * (square - (square * square >> 12) / 20) >> 12) / 6;
    const int32_t across = sine * mainsight_sqrt((uint32_t)before * (uint32_t)after) >> 11;
    const int32_t limit = 4 * MAINSIGHT_PU_Q12;
    const int32_t x = mainsight_clamp(after - before, limit);
    const int32_t y = mainsight_min(across, limit);
    return mainsight_sqrt((uint32_t)(x * x + y * y));
}

/* A ring is new for only one cycle. It lasts while it adds to the distortion that was there. */
static uint16_t end_of_ring(const mainsight_half_t *half) {
    int i = 1;
    for (; i <= MAINSIGHT_HINDSIGHT; i++) {
        const int32_t before = half[i % 2 == 0 ? -2 : -3].distortion;
        const int32_t visible = mainsight_max(half->novelty / 10, before / 2);
        const int32_t rise = mainsight_min(half[i].distortion - before, INT16_MAX);
        if (rise * mainsight_min(half[i].distortion + before, INT16_MAX) <= visible * visible) {
            break;
        }
    }
    return half[i - 1].last;
}

mainsight_reading_t mainsight_read_burst(const mainsight_t *sensor, mainsight_gauge_t gauge) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    mainsight_reading_t reading = {
        .start = mainsight_recent(sensor, half->first),
        .end = mainsight_recent(sensor,
                                gauge == MAINSIGHT_GAUGE_JUMP ? half->last : end_of_ring(half)) +
               1,
        .size = to_pu(half->novelty),
        .jump = MAINSIGHT_NO_JUMP,
    };
    if (gauge == MAINSIGHT_GAUGE_RING) {
        reading.frequency_mhz = ring_mhz(sensor->history.bursts[0].ring.period);
    } else if (gauge == MAINSIGHT_GAUGE_JUMP) {
        const int32_t jump =
            mainsight_sudden_jump(half, mainsight_cycles_period(&sensor->cycles)).size;
        reading.jump = (int16_t)jump;
        reading.size = to_pu(phasor_step(half[-2].rms, half[6].rms, jump));
    }
    return reading;
}

/* ---- A condition */

/* m in 1 + m sin(wt). Urms(1/2) averages two half cycles, which shrinks m by c = cos(wT/4), and its
 * steps are 2 sin(wT/4) times its swing. So the steps' power over the swing's gives c. */
static int32_t modulation(const mainsight_half_t *halves) {
    int16_t sizes[HALVES];
    for (size_t i = 0; i < HALVES; i++) {
        sizes[i] = (int16_t)mainsight_min(halves[i].rms, INT16_MAX);
    }
    /* A transient or a step sways a few values. So each is held near the range of the rest. */
    const int32_t low = mainsight_ranked(sizes, HALVES, HALVES / 5);
    const int32_t high = sizes[HALVES - 1 - HALVES / 5];
    int32_t total = 0;
    for (size_t i = 0; i < HALVES; i++) {
        sizes[i] = (int16_t)mainsight_median(low - (high - low) / 4, high + (high - low) / 4,
                                             mainsight_min(halves[i].rms, INT16_MAX));
        total += sizes[i];
    }
    const int32_t mean = mainsight_max(quotient(total, HALVES), 1);
    int32_t swing = 0; /* sums of squares, under 2^27 */
    int32_t steps = 0;
    for (size_t i = 1; i < HALVES; i++) {
        const int32_t now = mainsight_clamp(sizes[i] - mean, 1024);
        const int32_t before = mainsight_clamp(sizes[i - 1] - mean, 1024);
        swing += now * now + before * before;
        steps += (now - before) * (now - before);
    }
    const int32_t c_squared = mainsight_max(256 - quotient(steps, swing / 128 + 1), 100); /* Q8 */
    const int32_t power = quotient(quotient(swing, HALVES - 1) * 256, c_squared);
    return quotient(mainsight_sqrt((uint32_t)power) * MAINSIGHT_PU_Q12, mean);
}

/* The sum of the squared distances of Urms(1/2) from its mean. */
static int32_t spread(const mainsight_half_t *halves, int count) {
    int32_t sum = 0;
    int32_t squares = 0;
    for (int i = 0; i < count; i++) {
        const int32_t away = mainsight_clamp((int32_t)halves[i].rms - halves[0].rms, 1536);
        sum += away;
        squares += away * away;
    }
    return squares - quotient(sum * sum, count);
}

/* Even the slowest flicker is at times as lively in each half of the window as in all of it. */
bool mainsight_is_uneven(const mainsight_half_t *halves) {
    const int32_t calmer = mainsight_min(spread(halves, FRAMES), spread(halves + FRAMES, FRAMES));
    return 3 * spread(halves, HALVES) > 8 * calmer;
}

bool mainsight_swings_once(const mainsight_history_t *history) {
    const mainsight_half_t *const halves = history->halves;
    int32_t lowest = halves[0].rms;
    int32_t highest = lowest;
    for (size_t i = 1; i < HALVES; i++) {
        lowest = mainsight_min(lowest, halves[i].rms);
        highest = mainsight_max(highest, halves[i].rms);
    }
    /* A sine changes by so little in a fifth of its cycles at most. Noise alone moves Urms(1/2) by
     * an eighth of its own deviation in one. */
    const int32_t little = (highest - lowest) / 12 + history->noise / 6;
    int still = 0;
    for (size_t i = 2; i < HALVES; i++) {
        still += mainsight_abs((int32_t)halves[i].rms - halves[i - 2].rms) < little;
    }
    return still >= FRAMES - 1 && mainsight_count_swings(halves, (highest - lowest) / 2) <= 2;
}

/* The largest novelty if it stands out from the rest of the window, else 0. */
static int32_t lone_novelty(const mainsight_half_t *halves) {
    int32_t peak = 0;
    int32_t total = 0;
    for (size_t i = 0; i < HALVES; i++) {
        peak = mainsight_max(peak, halves[i].novelty);
        total += halves[i].novelty;
    }
    return peak > CLEAR_NOVELTY && peak * HALVES > 3 * total ? peak : 0;
}

static int32_t steady_size(const mainsight_history_t *history, mainsight_gauge_t gauge) {
    switch (gauge) {
    case MAINSIGHT_GAUGE_DISTORTION:
        return mainsight_harmonic_distortion(history);
    case MAINSIGHT_GAUGE_MODULATION:
        return modulation(history->halves);
    case MAINSIGHT_GAUGE_DEPTH:
        return history->typical[MAINSIGHT_CYCLE_DEPTH];
    default:
        return history->typical[MAINSIGHT_CYCLE_PEAK];
    }
}

/* How much of what the gauge measures one half cycle has. */
static int32_t activity(const mainsight_half_t *halves, int i, mainsight_gauge_t gauge) {
    switch (gauge) {
    case MAINSIGHT_GAUGE_DISTORTION:
        return mainsight_relative(halves[i].distortion, halves[i].rms);
    case MAINSIGHT_GAUGE_MODULATION:
        return mainsight_abs((int32_t)halves[i].rms - halves[i > 0 ? i - 1 : 1].rms);
    case MAINSIGHT_GAUGE_DEPTH: /* the steady wave shows a change one cycle late */
        return halves[i + 2 < HALVES ? i + 2 : i].depth;
    default:
        return halves[i].peak;
    }
}

typedef struct {
    int first, last;
} span_t;

/* The latest run of half cycles that reach `enough`, with at most `gap` others between them. */
static span_t latest_run(const int16_t *sizes, int32_t enough, int gap) {
    span_t span = {HALVES - 1, HALVES - 1};
    while (sizes[span.last] < enough) {
        span.first = --span.last;
    }
    for (int i = span.last - 1; i >= 0 && span.first - i <= gap + 1; i--) {
        span.first = sizes[i] >= enough ? i : span.first;
    }
    return span;
}

/* Where the condition is well above the rest of the window. Its size is taken from the third
 * highest cycle, so that a transient beside it does not set the scale. */
static span_t steady_span(const mainsight_half_t *halves, mainsight_gauge_t gauge) {
    int16_t sizes[HALVES];
    int16_t cycles[FRAMES];
    for (int i = 0; i < HALVES; i++) {
        sizes[i] = (int16_t)mainsight_min(activity(halves, i, gauge), INT16_MAX);
        cycles[i / 2] = (int16_t)mainsight_max(sizes[i], sizes[i - i % 2]);
    }
    const int32_t high = mainsight_ranked(cycles, FRAMES, FRAMES - 3);
    const int32_t enough = mainsight_min((2 * high + 3 * (int32_t)cycles[0]) / 5, high * 2 / 3);
    return latest_run(sizes, enough, gauge == MAINSIGHT_GAUGE_MODULATION ? HALVES / 2 : 2);
}

static span_t sudden_span(const mainsight_half_t *halves, int32_t peak) {
    int16_t sizes[HALVES];
    for (int i = 0; i < HALVES; i++) {
        sizes[i] = (int16_t)(halves[i].novelty / 2);
    }
    return latest_run(sizes, peak / 6, HALVES);
}

mainsight_reading_t mainsight_read_window(const mainsight_t *sensor, mainsight_gauge_t gauge,
                                          bool once) {
    const mainsight_half_t *const halves = sensor->history.halves;
    const bool by_peak = gauge != MAINSIGHT_GAUGE_DISTORTION && gauge != MAINSIGHT_GAUGE_MODULATION;
    const int32_t sudden = once && by_peak ? lone_novelty(halves) : 0;
    const span_t span = sudden != 0 ? sudden_span(halves, sudden) : steady_span(halves, gauge);
    mainsight_reading_t reading = {
        .start = mainsight_recent(sensor, halves[span.first].first),
        .end = mainsight_recent(sensor, halves[span.last].last) + 1,
        .size = to_pu(sudden != 0 ? sudden : steady_size(&sensor->history, gauge)),
        .jump = MAINSIGHT_NO_JUMP,
    };
    const int age = MAINSIGHT_LATEST - span.first;
    if (gauge == MAINSIGHT_GAUGE_RING && sudden != 0 && age <= MAINSIGHT_HINDSIGHT) {
        reading.frequency_mhz =
            ring_mhz(sensor->history.bursts[MAINSIGHT_HINDSIGHT - age].ring.period);
    } else if (gauge == MAINSIGHT_GAUGE_RING && sudden == 0) {
        const mainsight_remainder_t *const remainder = &sensor->remainder;
        const int16_t *const first =
            mainsight_remainder_latest(remainder) + remainder->count - remainder->two;
        const int peak_at = mainsight_index_of_peak(first, remainder->one);
        reading.frequency_mhz =
            ring_mhz(mainsight_ring_period(first + peak_at, remainder->two - peak_at));
    }
    return reading;
}
