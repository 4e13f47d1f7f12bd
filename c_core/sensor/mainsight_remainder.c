/* The remainder: the wave less the fundamental that was fitted to each half cycle.
 *
 * Two cycles of it are kept before the latest half cycle, so that each sample can be compared with
 * those at the same phase. What they agree on is the shape, and the rest is noise or a transient.
 */
#include "mainsight_stages.h"

#define PI_Q12 INT32_C(12868)
#define LIMIT MAINSIGHT_REMAINDER_LIMIT

/* Gives the fit at the middle of one sample after another. */
typedef struct {
    int32_t wave, slope; /* Q16 work codes, under 2^29 */
    int32_t turn;        /* the squared angle of one sample */
} resonator_t;

static MAINSIGHT_INLINE int32_t pull(const resonator_t *fit) {
    return (fit->wave >> 14) * fit->turn >> (MAINSIGHT_TURN_BITS - 14);
}

static MAINSIGHT_INLINE void step_forward(resonator_t *fit) {
    fit->wave += fit->slope;
    fit->slope -= pull(fit);
}

/* Set to the first sample that the last half cycle did not have. Even harmonics are left out of the
 * fit, or they would leave a step at each zero crossing. */
static resonator_t tuned(const mainsight_cycles_t *cycles, const mainsight_fit_t *fitted) {
    const int32_t sine = fitted->raw_sine - cycles->even_sine;
    const int32_t cosine = fitted->cosine - cycles->even_cosine;
    const int64_t step = mainsight_scale(PI_Q12, cycles->per_sample); /* rad a sample, Q20 */
    const int32_t ahead = 2048 - (cycles->start & 4095); /* of the first sample's middle, Q12 */
    resonator_t fit = {cosine * 4096, (int32_t)(sine * step >> 8),
                       (int32_t)(step * step >> (40 - MAINSIGHT_TURN_BITS))};
    fit.wave += (fit.slope >> 12) * ahead;
    fit.slope -= (pull(&fit) >> 12) * (ahead + 2048);

    int32_t at = cycles->start >> MAINSIGHT_TIME_BITS;
    for (; at > cycles->carried; at--) {
        fit.slope += pull(&fit);
        fit.wave -= fit.slope;
    }
    for (; at < cycles->carried; at++) {
        step_forward(&fit);
    }
    return fit;
}

static MAINSIGHT_INLINE void subtract(resonator_t *fit, int32_t sample, int16_t *remainder) {
    *remainder = (int16_t)(sample - (fit->wave >> 16));
    step_forward(fit);
}

/* The sample of a wave that is at zero. */
static int32_t zero_of(const mainsight_cycles_t *cycles) {
    return MAINSIGHT_WORK_MID + ((cycles->bias + 2048) >> 12);
}

static MAINSIGHT_NOINLINE void subtract_fundamental(const mainsight_cycles_t *cycles, int16_t *at,
                                                    int16_t *end) {
    const uint16_t *samples = cycles->samples + cycles->carried;
    const int32_t offset = zero_of(cycles);
    resonator_t fit = tuned(cycles, &cycles->fit[0]);
    MAINSIGHT_SWEEP(at, end, subtract(&fit, *samples++ - offset, at++));
}

typedef struct MAINSIGHT_WORD_ALIGNED {
    int16_t values[MAINSIGHT_BLOCK_VALUES];
} block_t;

/* Drops as many of the oldest values as the latest half cycle has, to an even number. */
static MAINSIGHT_NOINLINE void make_room(mainsight_remainder_t *remainder) {
    const int surplus = remainder->odd + remainder->count;
    remainder->odd = (int16_t)(surplus & 1);
    const block_t *from = (const void *)(remainder->samples + (surplus & ~1));
    block_t *at = (void *)remainder->samples;
    block_t *const end = at + MAINSIGHT_PAST_BLOCKS;
    MAINSIGHT_SWEEP(at, end, *at++ = *from++);
}

mainsight_totals_t mainsight_remainder_add(mainsight_remainder_t *remainder,
                                           const mainsight_cycles_t *cycles) {
    make_room(remainder);
    int16_t *const latest = remainder->samples + MAINSIGHT_PAST_SAMPLES + remainder->odd;
    const int count = (int)(cycles->filled - cycles->carried);
    remainder->count = (int16_t)count;
    remainder->one = (int16_t)((2 * cycles->length + 2048) >> MAINSIGHT_TIME_BITS);
    remainder->two = (int16_t)((4 * cycles->length + 2048) >> MAINSIGHT_TIME_BITS);
    subtract_fundamental(cycles, latest, latest + count);
    const mainsight_totals_t totals = mainsight_totals(latest, count);
    if (totals.largest_square <= LIMIT * LIMIT) {
        return totals;
    }
    for (int i = 0; i < count; i++) {
        latest[i] = (int16_t)mainsight_clamp(latest[i], LIMIT);
    }
    return mainsight_totals(latest, count);
}

int mainsight_remainder_complete(const mainsight_remainder_t *remainder, mainsight_cycles_t *cycles,
                                 int32_t near) {
    const int filled = (int)cycles->filled;
    const int whole = filled + (int)mainsight_cycles_wanted(cycles);
    const int16_t *at = mainsight_remainder_latest(remainder) + remainder->count;
    const int16_t *one = at - remainder->one;
    const int16_t *two = at - remainder->two;
    resonator_t fit = tuned(cycles, &cycles->fit[1]);
    uint16_t expected[MAINSIGHT_MOST_SAMPLES];
    int kept = (int)cycles->carried;
    int32_t before = 0;
    for (int i = kept; i < whole; i++) {
        const int32_t value = zero_of(cycles) + (fit.wave >> 16) + mainsight_lesser(*one++, *two++);
        expected[i] = (uint16_t)mainsight_median(0, 2 * MAINSIGHT_WORK_MID - 1, value);
        step_forward(&fit);
        if (i < filled) {
            const int32_t away = (int32_t)cycles->samples[i] - expected[i];
            kept = mainsight_abs(away) <= near || away * before < 0 ? i : kept;
            before = away;
        }
    }
    for (int i = kept; i < whole; i++) {
        cycles->samples[i] = expected[i];
    }
    cycles->filled = (uint16_t)whole;
    return filled - kept;
}
