/* The flickermeter of IEC 61000-4-15.
 *
 * The squares of the samples are averaged down to about 16 ticks a cycle, filtered as a lamp and an
 * eye would, squared again and smoothed, which gives Pinst once in each block of 16 ticks. The
 * filters are linear, so the division by the supply's level can wait until then. */
#include "mainsight_meter_stages.h"

#define BLOCK_BITS 4
#define INPUT_SHIFT 6 /* keeps a tick under 2^28 */

/* In blocks: when the low-pass has settled, and when the rest has. */
#define LOW_PASS_SETTLED 15
#define SETTLED 100

#define CLASS_BITS 5  /* 32 classes to an octave */
#define FINEST_BITS 7 /* the lowest classes are 2^7 wide */
#define HIGHEST_PINST ((INT32_C(1) << 30) - 1)

/* A state-variable filter: `low` is a second-order low-pass of the input, and `band` a band-pass.
 */
static MAINSIGHT_INLINE void resonate(mainsight_resonator_t *state,
                                      const mainsight_tuning_t *tuning, int32_t input) {
    state->low += mainsight_times_q14(state->band, tuning->frequency);
    const int32_t high = input - state->low - mainsight_times_q14(state->band, tuning->damping);
    state->band += mainsight_times_q14(high, tuning->frequency);
}

/* Two differences of the twice-summed squares are a triangular average, which keeps harmonics from
 * folding down to where the eye is keen. The taps 1, 2, 1 then cancel the excess gain that the
 * filters' poles have at this low rate. */
static int32_t demodulate(mainsight_flicker_t *flicker, uint32_t integral) {
    const uint32_t difference = integral - flicker->last_integral; /* wraps */
    /* Wraps: so may the first difference, but not the second. */
    const int32_t input = (int32_t)((difference - flicker->last_difference) >> INPUT_SHIFT);
    int32_t value = input + 2 * flicker->inputs[0] + flicker->inputs[1];
    flicker->last_integral = integral;
    flicker->last_difference = difference;
    flicker->inputs[1] = flicker->inputs[0];
    flicker->inputs[0] = input;
    MAINSIGHT_UNROLLED
    for (int i = 0; i < 3; i++) {
        resonate(&flicker->low_pass[i], &mainsight_low_pass[i], value);
        value = flicker->low_pass[i].low;
    }
    return value;
}

static void weigh(mainsight_flicker_t *flicker, const mainsight_lamp_t *lamp, int32_t power) {
    if (flicker->settled < LOW_PASS_SETTLED) {
        flicker->drift = power;
    }
    const int32_t swing = power - flicker->drift;
    flicker->drift += mainsight_times_q14(swing, MAINSIGHT_METER_DRIFT) >> MAINSIGHT_SLOW_BITS;
    resonate(&flicker->eye, &lamp->eye, swing);
    const int32_t ahead = flicker->eye.band - flicker->lag;
    const int32_t led = flicker->lag + mainsight_times_q14(ahead, lamp->lead);
    flicker->lag += mainsight_times_q14(ahead, lamp->lag) >> MAINSIGHT_SLOW_BITS;
    flicker->weighted += mainsight_times_q14(led - flicker->weighted, lamp->smoothing);
}

static int class_of(int32_t pinst) {
    int octave = 0;
    for (pinst >>= FINEST_BITS; pinst >= 2 << CLASS_BITS; pinst >>= 1) {
        octave++;
    }
    return (octave << CLASS_BITS) + (int)pinst;
}

static uint32_t bottom_of(int index) {
    const int octave = index < 1 << CLASS_BITS ? 0 : (index >> CLASS_BITS) - 1;
    return (uint32_t)(index - (octave << CLASS_BITS)) << (octave + FINEST_BITS);
}

static void count(mainsight_classes_t *classes, int32_t pinst) {
    classes->highest = mainsight_max(classes->highest, pinst);
    if ((classes->blocks++ & ((UINT32_C(1) << classes->thinning) - 1)) != 0) {
        return;
    }
    classes->total++;
    if (++classes->counts[class_of(pinst)] == UINT16_MAX) {
        classes->thinning++;
        classes->total = 0;
        for (int i = 0; i < MAINSIGHT_PINST_CLASSES; i++) {
            /* Odd counts round up and down in turn, so that the sparse top classes keep their sum.
             */
            classes->counts[i] = (uint16_t)(((uint32_t)classes->counts[i] + (i & 1)) / 2);
            classes->total += classes->counts[i];
        }
    }
}

static MAINSIGHT_NOINLINE void end_block(mainsight_meter_t *meter, const mainsight_lamp_t *lamp) {
    mainsight_flicker_t *const flicker = &meter->stream.flicker;
    const int32_t error = flicker->level_sum - flicker->level;
    flicker->level +=
        flicker->settled < LOW_PASS_SETTLED ? error
        : flicker->settled < SETTLED
            ? error >> 4
            : mainsight_times_q14(error, MAINSIGHT_METER_LEVEL) >> MAINSIGHT_SLOW_BITS;

    const uint64_t level = (uint32_t)mainsight_max(flicker->level, 0);
    const uint64_t threshold = (level * level >> 16) * lamp->threshold >> 24;
    const uint64_t sensation =
        flicker->energy >> 56 != 0 ? HIGHEST_PINST : (flicker->energy << 8) / (threshold + 1);
    const int32_t limited = sensation < HIGHEST_PINST ? (int32_t)sensation : HIGHEST_PINST;
    flicker->pinst += mainsight_times_q14(limited - flicker->pinst, MAINSIGHT_METER_MEMORY);
    flicker->level_sum = 0;
    flicker->energy = 0;

    /* Without a level to compare with, the mains' return would read as minutes of flicker. */
    if (flicker->settled < SETTLED && (!meter->lock.live || meter->warmup > 0)) {
        flicker->settled = 0;
        flicker->pinst = 0;
    } else if (flicker->settled < SETTLED) {
        flicker->settled++;
    } else {
        count(&meter->classes, flicker->pinst);
        flicker->settled = flicker->level < meter->dead_power ? 0 : SETTLED;
    }
}

void mainsight_flicker_tick(mainsight_meter_t *meter) {
    mainsight_flicker_t *const flicker = &meter->stream.flicker;
    const mainsight_lamp_t *const lamp = &mainsight_lamps[meter->settings.lamp];
    const int32_t power = demodulate(flicker, meter->stream.integral);
    weigh(flicker, lamp, power);
    flicker->level_sum += power >> BLOCK_BITS;
    flicker->energy += mainsight_square(flicker->weighted);
    if (++flicker->ticks == 1 << BLOCK_BITS) {
        flicker->ticks = 0;
        end_block(meter, lamp);
    }
}

uint32_t mainsight_flicker_pinst(const mainsight_flicker_t *flicker) {
    return flicker->settled == SETTLED ? (uint32_t)flicker->pinst : MAINSIGHT_UNMEASURED;
}

/* Pst squared is a weighted sum of the levels that Pinst exceeds for these shares of the time. The
 * shares are in thousandths, and the weights in 1/300,000. */
static const struct {
    uint16_t share, weight;
} percentiles[] = {{1, 9420},    {7, 5250},    {10, 5250},  {15, 5250},  {22, 6570},
                   {30, 6570},   {40, 6570},   {60, 16800}, {80, 16800}, {100, 16800},
                   {130, 16800}, {170, 16800}, {300, 8000}, {500, 8000}, {800, 8000}};

static uint32_t pst_of(const mainsight_classes_t *classes) {
    uint64_t sum = 0;
    uint64_t above = 0; /* in thousandths of a count, as are `wanted` and `inside` */
    int index = MAINSIGHT_PINST_CLASSES - 1;
    for (size_t i = 0; i < sizeof percentiles / sizeof *percentiles; i++) {
        const uint64_t wanted = (uint64_t)classes->total * percentiles[i].share;
        uint32_t inside = classes->counts[index] * UINT32_C(1000);
        while (above + inside < wanted) {
            above += inside;
            inside = classes->counts[--index] * UINT32_C(1000);
        }
        const uint32_t top =
            (uint32_t)mainsight_min((int32_t)bottom_of(index + 1), classes->highest);
        sum += (top - (top - bottom_of(index)) * (wanted - above) / inside) * percentiles[i].weight;
    }
    return mainsight_root(sum / 300000 << 16);
}

/* The cube root of the mean cube. A Pst is under 2^23, so its cube fits with 3 bits taken off. */
static uint32_t plt_of(const uint32_t *psts) {
    uint64_t sum = 0;
    for (int i = 0; i < MAINSIGHT_PLT_INTERVALS; i++) {
        const uint64_t pst = (psts[i] + 4) >> 3;
        sum += pst * pst * pst;
    }
    uint64_t root = 0;
    for (uint32_t bit = UINT32_C(1) << 19; bit != 0; bit >>= 1) {
        const uint64_t trial = root | bit;
        root = trial * trial * trial * MAINSIGHT_PLT_INTERVALS <= sum ? trial : root;
    }
    return (uint32_t)root << 3;
}

void mainsight_flicker_report(mainsight_meter_t *meter, mainsight_interval_t *interval) {
    mainsight_classes_t *const classes = &meter->classes;
    const uint64_t samples = (uint64_t)classes->blocks * MAINSIGHT_METER_TICK << BLOCK_BITS;
    interval->pst_seconds = (uint32_t)(samples / MAINSIGHT_METER_RATE_HZ);
    interval->pst = classes->total > 0 ? pst_of(classes) : MAINSIGHT_UNMEASURED;
    for (int i = MAINSIGHT_PLT_INTERVALS - 1; i > 0; i--) {
        meter->psts[i] = meter->psts[i - 1];
    }
    meter->psts[0] = interval->pst;
    const int32_t in_a_row = classes->total > 0 ? meter->pst_count + 1 : 0;
    meter->pst_count = (uint8_t)mainsight_min(in_a_row, MAINSIGHT_PLT_INTERVALS);
    interval->plt =
        meter->pst_count == MAINSIGHT_PLT_INTERVALS ? plt_of(meter->psts) : MAINSIGHT_UNMEASURED;
    mainsight_clear(classes, sizeof *classes);
}
