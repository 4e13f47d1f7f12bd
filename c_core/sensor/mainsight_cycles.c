/* Cuts the signal into half cycles that run from one zero crossing of the fundamental to the next.
 *
 * Each half cycle is fitted on its own, which gives the time of its crest. Crests a cycle apart
 * give the frequency. Phase is corrected by starting the next half cycle early or late, never by
 * changing its length, so Urms(1/2) stays right while the tracker catches up with a phase jump. */
#include "mainsight_stages.h"

#define BIN_BITS 4
#define BINS (1 << BIN_BITS)
#define MID MAINSIGHT_WORK_MID
#define TIME_ONE (INT32_C(1) << MAINSIGHT_TIME_BITS)
#define ACQUISITION 8 /* half cycles in which every error is taken at once */
#define BIAS_LIMIT (INT32_C(1024) << 12)
#define BIAS_STEP (INT32_C(16) << 12) /* a larger error moves the slow bias no faster */

/* Either model follows both line frequencies, so that it can say which one it has met. */
#define SHORTEST (MAINSIGHT_NOMINAL_HALF / 40 * 32)
#define LONGEST (MAINSIGHT_NOMINAL_HALF / 40 * 49)
#define SHORTEST_BIN (SHORTEST / BINS >> MAINSIGHT_TIME_BITS) /* whole samples */

/* 2 sin(pi (k + 1/2) / 16) in Q10, raised by 0.16 % to undo the averaging within a bin. */
static const int sine[BINS + BINS / 2] = {201,  595,  967,  1301,  1586,  1809,  1963,  2041,
                                          2041, 1963, 1809, 1586,  1301,  967,   595,   201,
                                          -201, -595, -967, -1301, -1586, -1809, -1963, -2041};
#define MEAN_OF_SINE 1308 /* the mean of its first 16 values */

void mainsight_cycles_init(mainsight_cycles_t *cycles) {
    cycles->length = MAINSIGHT_NOMINAL_HALF;
}

/* How much of `error` to correct. One disturbed measurement moves a tracker by only
 * `limit >> damping`, but an error that has kept its sign `patience` times is believed. */
static int32_t follow(int32_t error, int32_t limit, int damping, int8_t *streak, int32_t patience) {
    const int32_t limited = mainsight_clamp(error, limit);
    if (error == limited) {
        *streak = 0;
    } else if (error > 0) {
        *streak = (int8_t)mainsight_min(mainsight_max(*streak, 0) + 1, patience);
    } else {
        *streak = (int8_t)mainsight_max(mainsight_min(*streak, 0) - 1, -patience);
    }
    return mainsight_abs(*streak) == patience ? error : limited >> damping;
}

/* Keeps `measured` among the last four, and returns the value nearest to `estimate` in their
 * range. An edge or a spike upsets at most three in a row, so it cannot move the estimate. */
static int32_t agreed(int32_t estimate, int32_t measured, int32_t earlier[3]) {
    const int32_t lowest =
        mainsight_min(mainsight_min(measured, earlier[0]), mainsight_min(earlier[1], earlier[2]));
    const int32_t highest =
        mainsight_max(mainsight_max(measured, earlier[0]), mainsight_max(earlier[1], earlier[2]));
    earlier[2] = earlier[1];
    earlier[1] = earlier[0];
    earlier[0] = measured;
    return mainsight_median(lowest, highest, estimate);
}

static int32_t sample_at(const mainsight_cycles_t *cycles, int32_t time) {
    return (int32_t)cycles->samples[time >> MAINSIGHT_TIME_BITS] - MID;
}

/* `value` times the fraction of the sample that lies before `time`. */
static int32_t part(int32_t value, int32_t time) {
    return value * (time & (TIME_ONE - 1)) >> MAINSIGHT_TIME_BITS;
}

static int32_t part_of_square(const mainsight_cycles_t *cycles, int32_t time) {
    const int32_t sample = sample_at(cycles, time);
    return sample * part(sample, time);
}

/* Of a Q14 tangent from -1 to 1, in Q14 half turns. The cubic's slope is exact at 0, where the
 * tracker locks, its value is exact at 1, and it is within 0.02 rad between them. */
static int32_t arctangent(int32_t tangent) {
    const int32_t linear = 5215; /* 1 / pi */
    const int32_t cubic = 1119;  /* 1 / pi - 1 / 4 */
    return tangent * (linear - ((tangent * tangent >> 14) * cubic >> 14)) >> 14;
}

/* The angle of (x, y) modulo pi, in Q14 half turns. */
static int32_t angle(int32_t x, int32_t y) {
    const bool steep = mainsight_abs(y) > mainsight_abs(x);
    const uint32_t opposite = (uint32_t)mainsight_abs(steep ? x : y) * 16384;
    const int32_t size =
        (int32_t)mainsight_divide(opposite, (uint32_t)mainsight_abs(steep ? y : x));
    const int32_t turns = arctangent((x < 0) == (y < 0) ? size : -size);
    if (steep) {
        return ((x < 0) == (y < 0) ? 8192 : -8192) - turns;
    }
    return turns;
}

/* Integrates the wave up to each edge of the bins, and returns the sum of its squares over the
 * whole samples. Mid-scale is taken off the sums afterwards, so the squares may wrap on the way. */
static MAINSIGHT_NOINLINE uint32_t integrate(const mainsight_cycles_t *cycles, int32_t *integrals) {
    const uint16_t *const first = cycles->samples + (cycles->start >> MAINSIGHT_TIME_BITS);
    const uint16_t *sample = first;
    int32_t edges = (cycles->start & (TIME_ONE - 1)) * BINS; /* BINS times the edge's time */
    uint32_t sum = 0;
    uint32_t squares = 0;
    for (const int32_t *const last = integrals + BINS; integrals != last; integrals++) {
        MAINSIGHT_UNROLLED
        for (int i = 0; i < SHORTEST_BIN; i++) {
            const uint32_t value = *sample++;
            sum += value;
            squares += value * value; /* wraps */
        }
        edges += cycles->length;
        const int32_t whole = edges >> (MAINSIGHT_TIME_BITS + BIN_BITS);
        while (sample != first + whole) {
            const uint32_t value = *sample++;
            sum += value;
            squares += value * value; /* wraps */
        }
        *integrals = (int32_t)sum - whole * MID + part((int32_t)*sample - MID, edges >> BIN_BITS);
    }
    return squares - 2 * MID * sum + (uint32_t)(sample - first) * (MID * MID); /* wraps */
}

/* Under 2^30. */
static MAINSIGHT_NOINLINE int32_t correlate(const int32_t *integrals, const int *wave) {
    int32_t total = 0;
    MAINSIGHT_UNROLLED
    for (int k = 0; k < BINS; k++) {
        total += (integrals[k + 1] - integrals[k]) * wave[k] >> 1;
    }
    return total;
}

/* A cycle that lacks one half has a large mean of its own, so the bias is not simply the mean.
 * `bias` jumps to an offset that has lasted two cycles, and `slow_bias` creeps. */
static void follow_bias(mainsight_cycles_t *cycles, int32_t mean) {
    const bool acquiring = cycles->found < ACQUISITION;
    /* Charge that is trapped on a dead line is not bias, nor is it once the mains is back. */
    const bool counts = acquiring || cycles->live > 0;
    const int32_t target = counts ? mainsight_clamp(mean * 16, BIAS_LIMIT) : cycles->bias;
    const int32_t step = mainsight_clamp(target - cycles->slow_bias, BIAS_STEP) >> 6;
    const int32_t bias = agreed(cycles->bias + step, target, cycles->means);
    if (acquiring) {
        cycles->bias = cycles->slow_bias = target;
    } else if (counts) {
        cycles->bias = bias;
        cycles->slow_bias += step;
    }
}

/* The fundamental changes sign from one half cycle to the next. DC and even harmonics do not. */
static void follow_even(mainsight_cycles_t *cycles) {
    const mainsight_fit_t *const fits = cycles->fit;
    const int32_t sines = (fits[0].raw_sine + fits[1].raw_sine) >> 1;
    const int32_t cosines = (fits[0].cosine + fits[1].cosine) >> 1;
    const bool acquiring = cycles->found < ACQUISITION;
    if (acquiring || cycles->live > 0) {
        cycles->even_sine =
            agreed(acquiring ? sines : cycles->even_sine, sines, cycles->even_sines);
        cycles->even_cosine =
            agreed(acquiring ? cosines : cycles->even_cosine, cosines, cycles->even_cosines);
    }
}

/* Urms(1/2), in Q4 work codes. It is taken about the bias or the slow bias, whichever is nearer to
 * the cycle's mean, so an offset that has gone leaves nothing. DC alone is not mains at all. */
static int32_t cycle_rms(const mainsight_cycles_t *cycles, int32_t mean) {
    const int32_t offset =
        mean - (mainsight_median(cycles->bias, cycles->slow_bias, mean * 16) >> 4);
    const int32_t power = (cycles->fit[0].power >> 1) + (cycles->fit[1].power >> 1);
    const uint32_t ac = (uint32_t)mainsight_max(power - (int32_t)((int64_t)mean * mean >> 8), 0);
    const uint32_t dc = (uint32_t)((int64_t)offset * offset >> 8);
    return mainsight_sqrt(dc / 8 > ac ? ac : ac + dc);
}

static int32_t sine_of_bias(const mainsight_cycles_t *cycles) {
    return (cycles->bias >> 4) * MEAN_OF_SINE >> 14;
}

/* A second harmonic adds half as much to the sine as it would to the cosine. */
int32_t mainsight_cycles_even_size(const mainsight_cycles_t *cycles) {
    const int32_t by_sine = mainsight_abs(cycles->even_sine - sine_of_bias(cycles));
    return mainsight_min((2 * by_sine + mainsight_abs(cycles->even_cosine)) >> 4, 2 * MID - 1);
}

void mainsight_cycles_fit(mainsight_cycles_t *cycles) {
    int32_t integrals[BINS + 1];
    integrals[0] = part(sample_at(cycles, cycles->start), cycles->start);
    /* Under 2^32: at most 630 squares of up to 2^22. */
    const uint32_t energy = integrate(cycles, integrals + 1) +
                            (uint32_t)part_of_square(cycles, cycles->start + cycles->length) -
                            (uint32_t)part_of_square(cycles, cycles->start);
    const int32_t total = integrals[BINS] - integrals[0];
    const int32_t by_sine = correlate(integrals, sine);
    const int32_t by_cosine = correlate(integrals, sine + BINS / 2);

    mainsight_fit_t *const fit = &cycles->fit[0];
    const mainsight_fit_t *const before = &cycles->fit[1];
    cycles->older_crest = before->crest;
    cycles->fit[1] = *fit;
    cycles->per_sample = mainsight_divide(UINT32_MAX, (uint32_t)(cycles->length >> 4));
    const uint32_t per_sample = cycles->per_sample;
    fit->mean = mainsight_scale(total, per_sample);
    fit->power = (int32_t)mainsight_scale_unsigned(energy, per_sample);

    const int32_t mean = (fit->mean + before->mean) >> 1;
    follow_bias(cycles, mean);
    cycles->rms = cycle_rms(cycles, mean);
    fit->raw_sine = mainsight_scale(by_sine, per_sample) >> 13;
    fit->sine = fit->raw_sine - sine_of_bias(cycles);
    fit->cosine = mainsight_scale(by_cosine, per_sample) >> 13;
    follow_even(cycles);
}

static void follow_period(mainsight_cycles_t *cycles, bool acquiring, bool falling) {
    const int32_t half_period = (cycles->fit[0].crest - cycles->older_crest) / 2;
    if (cycles->live < 3 || half_period <= SHORTEST / 8 * 7 || half_period >= LONGEST / 8 * 9) {
        return;
    }
    cycles->period_sum += 2 * half_period;
    cycles->period_count++;
    /* A motor that runs down in an outage must not drag the frequency with it. */
    if (acquiring || !falling) {
        const int32_t error = half_period - cycles->length;
        const int32_t limit = cycles->length / 256;
        /* A phase jump may end a streak that a drifting frequency began. */
        const int32_t lasting =
            agreed(cycles->length, half_period, cycles->half_periods) - cycles->length;
        const int32_t step = mainsight_clamp(follow(error, limit, 3, &cycles->period_streak, 6),
                                             mainsight_max(mainsight_abs(lasting), limit));
        cycles->length =
            mainsight_median(SHORTEST, LONGEST, cycles->length + (acquiring ? error : step));
    }
}

/* Returns how far the next half cycle should start from the end of this one. */
static int32_t track(mainsight_cycles_t *cycles, bool falling) {
    mainsight_fit_t *const fit = &cycles->fit[0];
    const int32_t length = cycles->length;
    const int32_t centre = cycles->start + length / 2;
    const bool acquiring = cycles->found < ACQUISITION;
    cycles->found = (uint8_t)(cycles->found + acquiring);
    fit->crest = centre - (angle(fit->sine, fit->cosine) * (length >> 6) >> 8);
    follow_period(cycles, acquiring, falling);

    /* Even harmonics push the two crests of a cycle opposite ways, so take their mean. */
    int32_t late = fit->crest - centre;
    const int32_t late_before = cycles->fit[1].crest + cycles->length - centre;
    if (cycles->live > 1) {
        late += mainsight_wrap(late_before - late, length) / 2;
    }
    const int32_t step = follow(late, length / 64, 1, &cycles->phase_streak, 3);
    return mainsight_clamp((acquiring ? late : step) + (cycles->length - length) / 2, length / 4);
}

void mainsight_cycles_advance(mainsight_cycles_t *cycles, uint32_t level) {
    mainsight_fit_t *const fit = &cycles->fit[0];
    const mainsight_fit_t *const before = &cycles->fit[1];
    const int32_t end = cycles->start + cycles->length;
    int32_t next = end;

    /* DC looks like mains in half a cycle, but not in a whole one. */
    const int32_t half = mainsight_abs(fit->sine) + mainsight_abs(fit->cosine);
    const int32_t whole =
        (mainsight_abs(fit->sine - before->sine) + mainsight_abs(fit->cosine - before->cosine)) / 2;
    cycles->slow_rms +=
        (cycles->rms - cycles->slow_rms) >> (cycles->rms > cycles->slow_rms ? 1 : 4);

    /* Under about 0.09 pu, the tracker runs on at the last frequency. */
    if (mainsight_min(half, whole) > (int32_t)(level >> 15)) {
        cycles->live = (uint8_t)mainsight_min(cycles->live + 1, 3);
        next += track(cycles, cycles->rms < cycles->slow_rms - cycles->slow_rms / 16);
    } else {
        cycles->live = 0;
        fit->crest = end - cycles->length / 2;
    }

    const int32_t dropped = mainsight_min(next, end) >> MAINSIGHT_TIME_BITS;
    cycles->filled = (uint16_t)(cycles->filled - dropped);
    cycles->carried = cycles->filled;
    for (int32_t i = 0; i < cycles->filled; i++) {
        cycles->samples[i] = cycles->samples[i + dropped];
    }
    cycles->start = next - dropped * TIME_ONE;
    cycles->fit[0].crest -= dropped * TIME_ONE;
    cycles->fit[1].crest -= dropped * TIME_ONE;
}

uint16_t mainsight_cycles_crest(const mainsight_cycles_t *cycles, uint16_t now) {
    const int32_t crest = cycles->fit[0].crest;
    /* Wraps: crests are kept in 16 bits. */
    return (uint16_t)((uint32_t)(now - cycles->filled) * 16 + (uint32_t)(crest >> 8));
}

/* 50 Hz is 16.7 % under 60 Hz, and a supply is followed to 15 % either way. */
bool mainsight_cycles_wrong_line(const mainsight_cycles_t *cycles) {
    return cycles->length > MAINSIGHT_NOMINAL_HALF / 100 * 119 ||
           cycles->length < MAINSIGHT_NOMINAL_HALF / 100 * 85;
}

uint32_t mainsight_period_to_mhz(uint32_t period) {
    const uint32_t rate = (uint32_t)MAINSIGHT_RATE_HZ << 10;
    const uint32_t hz = mainsight_divide(rate, period);
    const uint32_t left = rate - hz * period;
    return hz * 1000 + mainsight_divide(left * 1000 + period / 2, period);
}

uint32_t mainsight_cycles_take_frequency_mhz(mainsight_cycles_t *cycles) {
    uint32_t frequency_mhz = 0;
    if (cycles->period_count >= MAINSIGHT_WINDOW_FRAMES) {
        frequency_mhz = mainsight_period_to_mhz(
            mainsight_divide((uint32_t)cycles->period_sum, 4U * cycles->period_count));
    }
    cycles->period_sum = 0;
    cycles->period_count = 0;
    return frequency_mhz;
}
