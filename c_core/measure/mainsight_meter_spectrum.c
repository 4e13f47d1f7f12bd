/* Harmonic subgroups, as IEC 61000-4-7 has them, without keeping the window.
 *
 * Of a window of N cycles, only the bins hN - 1, hN and hN + 1 are wanted. The bins hN are the
 * spectrum of the N cycles added together. Their neighbours are the positive and negative halves of
 * the spectrum of the same sum, after the wave is multiplied by one turn for the whole window. So
 * one complex and one real transform of 128 points do the work of one of 1280. */
#include "mainsight_meter_stages.h"

#define POINTS MAINSIGHT_POINTS
#define CYCLES MAINSIGHT_METER_WINDOW_CYCLES
#define TIME_BITS MAINSIGHT_POINT_TIME_BITS
#define TAP_BITS 14
#define WEIGHT_BITS 12
#define BIN_BITS 4     /* the transforms take Q4 work codes */
#define POWER_SHIFT 14 /* leaves room to add up a day of windows */
#define CORRECTION_BITS 12

/* Work codes from mid-scale. The resampler's loss is made up in the spectrum. */
static MAINSIGHT_NOINLINE int32_t point_at(const mainsight_tap_t *samples, uint32_t time) {
    const uint32_t phase = (time >> (TIME_BITS - MAINSIGHT_METER_PHASE_BITS)) &
                           ((1U << MAINSIGHT_METER_PHASE_BITS) - 1);
    const mainsight_tap_t *const taps = mainsight_resampler[phase];
    samples += time >> TIME_BITS;
    int32_t sum = 0;
    MAINSIGHT_UNROLLED
    for (int i = 0; i < MAINSIGHT_METER_TAPS; i++) {
        sum += (int32_t)samples[i] * taps[i];
    }
    return (sum + (1 << (TAP_BITS - 1)) - (MAINSIGHT_METER_MID << TAP_BITS)) >> TAP_BITS;
}

static MAINSIGHT_NOINLINE void add_turned(mainsight_complex_t *turned, const int32_t *points,
                                          mainsight_complex_t weight) {
    MAINSIGHT_UNROLLED
    for (int i = 0; i < MAINSIGHT_SLICE_POINTS; i++) {
        const int32_t point = points[i];
        turned[i].real += point * weight.real;
        turned[i].imaginary += point * weight.imaginary;
    }
}

static MAINSIGHT_NOINLINE int32_t add_plain(mainsight_fold_t *fold, int32_t *sums,
                                            const int32_t *points) {
    int32_t sum = 0;
    uint32_t energy = 0;
    MAINSIGHT_UNROLLED
    for (int i = 0; i < MAINSIGHT_SLICE_POINTS; i++) {
        const int32_t point = points[i];
        sums[i] += point;
        sum += point;
        energy += (uint32_t)(point * point);
    }
    fold->energy += energy;
    return sum;
}

int32_t mainsight_fold_slice(mainsight_fold_t *fold, const mainsight_stream_t *stream,
                             uint32_t period) {
    int32_t points[MAINSIGHT_SLICE_POINTS];
    uint32_t time = stream->time;
    MAINSIGHT_UNROLLED
    for (int i = 0; i < MAINSIGHT_SLICE_POINTS; i++, time += period) {
        points[i] = point_at(stream->samples, time);
    }
    const size_t first = (size_t)stream->slice * MAINSIGHT_SLICE_POINTS;
    add_turned(fold->turned + first, points, mainsight_cycle_weights[fold->cycle]);
    return add_plain(fold, fold->sums + first, points);
}

/* The Q14 unit that turns backward by `step` entries of the table of sines. */
static mainsight_complex_t backward(size_t step) {
    return (mainsight_complex_t){mainsight_sines[step + MAINSIGHT_SINE_STEPS / 4],
                                 -mainsight_sines[step]};
}

/* Puts the sum of each value and the one `span` later into the first, and their difference into the
 * second. */
static MAINSIGHT_NOINLINE void add_and_subtract(mainsight_complex_t *a,
                                                const mainsight_complex_t *end, size_t span) {
    do {
        const mainsight_complex_t *const middle = a + span;
        mainsight_complex_t *b = a + span;
        do {
            const mainsight_complex_t sum = {a->real + b->real, a->imaginary + b->imaginary};
            *b = (mainsight_complex_t){a->real - b->real, a->imaginary - b->imaginary};
            *a = sum;
            b++;
        } while (++a != middle);
        a = b;
    } while (a != end);
}

/* Turns every `stride`th of `count` values. */
static MAINSIGHT_NOINLINE void turn(mainsight_complex_t *values, size_t count, size_t stride,
                                    mainsight_complex_t unit) {
    for (size_t i = 0; i < count; i += stride) {
        values[i] = mainsight_rotate(values[i], unit);
    }
}

/* A radix-2 FFT in place, which leaves bin k where `bin` finds it. */
static void transform(mainsight_complex_t *values, size_t count) {
    size_t step = MAINSIGHT_SINE_STEPS / count;
    for (size_t span = count / 2; span > 0; span /= 2, step *= 2) {
        add_and_subtract(values, values + count, span);
        for (size_t k = 1; k < span; k++) {
            if (2 * k == span) { /* a quarter turn needs no multiplication */
                for (size_t i = span + k; i < count; i += 2 * span) {
                    values[i] = (mainsight_complex_t){values[i].imaginary, -values[i].real};
                }
            } else {
                turn(values + span + k, count - span, 2 * span, backward(k * step));
            }
        }
    }
}

/* Of a transform of 128 values. That of 64 values has its bin k where this finds bin 2k. */
static mainsight_complex_t bin(const mainsight_complex_t *values, int k) {
    static const uint8_t reversed[16] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    return values[reversed[k & 15] << 3 | reversed[k >> 4] >> 1];
}

/* Twice bin k of 128 real values, from the transform of their 64 pairs. Its bins k and -k give the
 * transforms of the even values and of the odd ones, which come one point later. */
static MAINSIGHT_NOINLINE mainsight_complex_t real_bin(const mainsight_complex_t *pairs, int k) {
    const mainsight_complex_t up = bin(pairs, 2 * k);
    const mainsight_complex_t down = bin(pairs, POINTS - 2 * k);
    const mainsight_complex_t odd =
        mainsight_rotate((mainsight_complex_t){up.imaginary + down.imaginary, down.real - up.real},
                         backward((size_t)k * (MAINSIGHT_SINE_STEPS / POINTS)));
    return (mainsight_complex_t){up.real + down.real + odd.real,
                                 up.imaginary - down.imaginary + odd.imaginary};
}

/* A cycle's points all had its weight. This turns each on by its place in the cycle. */
static MAINSIGHT_NOINLINE void turn_points(mainsight_complex_t *turned) {
    const uint16_t *entry = mainsight_point_turns;
    for (const mainsight_complex_t *end = turned + POINTS; turned != end; turned++, entry += 2) {
        const mainsight_complex_t unit = {MAINSIGHT_FROM_FLASH(entry[0]),
                                          -(int32_t)MAINSIGHT_FROM_FLASH(entry[1])};
        *turned = mainsight_rotate(*turned, unit);
    }
}

/* Puts the bins beside each harmonic into `orders`, and returns the energy of all such bins. */
static MAINSIGHT_NOINLINE uint64_t take_neighbours(mainsight_complex_t *turned,
                                                   mainsight_spectrum_t *spectrum) {
    uint64_t energy = 0;
    for (mainsight_complex_t *value = turned; value != turned + POINTS; value++) {
        value->real >>= WEIGHT_BITS - BIN_BITS;
        value->imaginary >>= WEIGHT_BITS - BIN_BITS;
        energy += mainsight_norm(*value);
    }
    turn_points(turned);
    transform(turned, POINTS);
    for (int order = 1; order <= spectrum->highest_order; order++) {
        spectrum->orders[order] =
            mainsight_norm(bin(turned, order)) + mainsight_norm(bin(turned, POINTS - order));
    }
    return 2 * energy >> (2 * BIN_BITS);
}

/* Adds each harmonic's own bin to `orders`, and returns the energy of all such bins and of DC. */
static uint64_t take_harmonics(mainsight_fold_t *fold, mainsight_spectrum_t *spectrum) {
    const int32_t scale = 1 << (BIN_BITS - 1); /* real_bin() doubles it */
    mainsight_complex_t *const pairs = fold->turned;
    uint64_t energy = 0;
    for (size_t i = 0; i < POINTS / 2; i++) {
        const mainsight_complex_t pair = {fold->sums[2 * i], fold->sums[2 * i + 1]};
        energy += mainsight_norm(pair);
        pairs[i] = (mainsight_complex_t){pair.real * scale, pair.imaginary * scale};
    }
    transform(pairs, POINTS / 2);
    for (int order = 1; order <= spectrum->highest_order; order++) {
        spectrum->orders[order] += mainsight_norm(real_bin(pairs, order));
    }
    return energy;
}

/* Losses depend on the frequency in hertz, so the table is read between its nominal orders. */
static void correct(mainsight_spectrum_t *spectrum, const uint16_t *corrections, uint32_t period) {
    const uint32_t speed = (uint32_t)(((uint64_t)MAINSIGHT_METER_NOMINAL_PERIOD << 12) / period);
    for (uint32_t order = 1; order <= spectrum->highest_order; order++) {
        const uint16_t *const entry = corrections + (order * speed >> 12);
        const uint32_t fraction = order * speed & 4095;
        const uint32_t gain = (entry[0] * (4096 - fraction) + entry[1] * fraction) >> 12;
        spectrum->orders[order] =
            (spectrum->orders[order] >> POWER_SHIFT) * gain >> CORRECTION_BITS;
    }
}

/* A mean square of one work code is POINTS * CYCLES^2 on the spectrum's scale. */
uint32_t mainsight_power_to_pu(const mainsight_meter_t *meter, uint64_t power) {
    const uint64_t rms_q8 = mainsight_root((power << 16) / POINTS / CYCLES / CYCLES);
    const uint64_t rms = (rms_q8 << 16) / meter->level;
    return rms < MAINSIGHT_HIGHEST_PU ? (uint32_t)rms : MAINSIGHT_HIGHEST_PU;
}

int32_t mainsight_fold_finish(mainsight_meter_t *meter, mainsight_meter_window_t *window) {
    mainsight_fold_t *const fold = &meter->fold;
    mainsight_spectrum_t *const spectrum = &window->spectrum;
    const uint32_t period = meter->lock.period;
    mainsight_clear(spectrum, sizeof *spectrum);
    spectrum->highest_order = meter->settings.highest_order;

    /* By Parseval's theorem, the other bins hold what these leave of the energy. */
    uint64_t taken = take_neighbours(fold->turned, spectrum);
    taken += take_harmonics(fold, spectrum);
    const uint64_t all = fold->energy * CYCLES;
    spectrum->remainder = all > taken ? all - taken : 0;
    correct(spectrum, mainsight_corrections[meter->settings.front_end], period);

    const mainsight_complex_t first = real_bin(fold->turned, 1);
    const int64_t crest = mainsight_angle_of(first.real, -first.imaginary);
    /* Wraps: the crest may be before the middle. */
    window->fundamental = (mainsight_phasor_t){
        fold->middle + (uint64_t)(crest * period >> MAINSIGHT_ANGLE_BITS), period,
        mainsight_power_to_pu(meter, mainsight_norm(first) >> POWER_SHIFT)};
    window->end = meter->position;
    window->live = fold->live;
    window->locked = fold->live && (uint32_t)mainsight_abs(fold->slip) <= period * CYCLES >> 10;
    const mainsight_complex_t halves = bin(fold->turned, 0); /* the even points' sum, and the odd */
    return 2 * (halves.real + halves.imaginary) / (CYCLES * POINTS >> (8 - BIN_BITS));
}

void mainsight_distortion_of(const mainsight_spectrum_t *spectrum,
                             mainsight_distortion_t *distortion) {
    const uint64_t fundamental = spectrum->orders[1];
    uint64_t harmonics = 0;
    for (int order = 0; order < MAINSIGHT_ORDERS; order++) {
        const bool measured = order > 0 && order <= spectrum->highest_order;
        distortion->harmonics[order] =
            measured ? mainsight_root_ratio(spectrum->orders[order], fundamental)
                     : MAINSIGHT_UNMEASURED;
        harmonics += order > 1 ? spectrum->orders[order] : 0;
    }
    distortion->thd = mainsight_root_ratio(harmonics, fundamental);
    distortion->interharmonics = mainsight_root_ratio(spectrum->remainder, fundamental);
}
