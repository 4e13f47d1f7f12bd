/* The second, third and fourth cumulants of a view of the wave.
 *
 * The variance slides over the view, gaining one square and losing another. Where it peaks lies
 * what matters most, be it a notch, a spike or a ring, and the higher cumulants are taken there. */
#include "mainsight_stages.h"

#define WINDOW MAINSIGHT_VIEW_WINDOW

/* Values are scaled until their peak has this many bits, so that fourth powers fit. */
#define SCALED_BITS 10

typedef struct {
    int32_t second, fourth; /* the fourth powers are shifted down by 2 SCALED_BITS, */
    int32_t third;          /* and the third by SCALED_BITS */
} sums_t;

static MAINSIGHT_INLINE void add_powers(sums_t *sums, int32_t value) {
    const int32_t square = value * value;
    const int32_t shifted = square >> SCALED_BITS;
    sums->second = MAINSIGHT_AS_WRITTEN(sums->second + square);
    sums->third = MAINSIGHT_AS_WRITTEN(sums->third + shifted * value);
    sums->fourth = MAINSIGHT_AS_WRITTEN(sums->fourth + shifted * shifted);
}

static MAINSIGHT_NOINLINE sums_t sum_powers(const int16_t *at, const int16_t *end, int32_t gain) {
    sums_t sums = {0, 0, 0};
    MAINSIGHT_SWEEP(at, end, add_powers(&sums, *at++ * gain >> 3));
    return sums;
}

/* Where one sample is taken at a time, a branch that is rarely taken beats a choice of values. */
static MAINSIGHT_INLINE int32_t higher(int32_t highest, int32_t value) {
    return MAINSIGHT_RARELY(value > highest) ? MAINSIGHT_AS_WRITTEN(value) : highest;
}

static MAINSIGHT_INLINE int32_t lower(int32_t lowest, int32_t value) {
    return MAINSIGHT_RARELY(value < lowest) ? MAINSIGHT_AS_WRITTEN(value) : lowest;
}

mainsight_peaks_t mainsight_peaks(const int16_t *values, int count) {
    const int16_t *const end = values + count;
    int32_t highest = 0;
    int32_t lowest = 0;
    MAINSIGHT_SWEEP(
        values, end,
        (highest = higher(highest, *values), lowest = lower(lowest, *values), values++));
    return (mainsight_peaks_t){highest, -lowest};
}

static MAINSIGHT_INLINE uint32_t square(int32_t value) {
    return (uint32_t)(value * value) >> MAINSIGHT_ENERGY_SHIFT;
}

static MAINSIGHT_INLINE void add_square(mainsight_totals_t *totals, int32_t value) {
    totals->energy += square(value); /* wraps, if the values have yet to be limited */
    totals->largest_square = higher(totals->largest_square, value * value);
}

mainsight_totals_t mainsight_totals(const int16_t *values, int count) {
    const int16_t *const end = values + count;
    mainsight_totals_t totals = {0, 0};
    MAINSIGHT_SWEEP(values, end, add_square(&totals, *values++));
    return totals;
}

static MAINSIGHT_INLINE int32_t squared_gap(int32_t one, int32_t other) {
    return (one - other) * (one - other);
}

int32_t mainsight_largest_gap(const int16_t *one, const int16_t *other, int count) {
    const int16_t *const end = one + count;
    int32_t largest = 0;
    MAINSIGHT_SWEEP(one, end, largest = higher(largest, squared_gap(*one++, *other++)));
    return mainsight_sqrt((uint32_t)largest);
}

uint16_t mainsight_rms_pu_q12(const mainsight_level_t *level, uint32_t energy, uint32_t count) {
    const uint32_t power = mainsight_divide(energy, count) << MAINSIGHT_ENERGY_SHIFT;
    return mainsight_level_pu_q12(level, mainsight_sqrt(power << 4), 2);
}

mainsight_moments_t mainsight_moments(const int16_t *values, int count) {
    const mainsight_peaks_t peaks = mainsight_peaks(values, count);
    const int32_t peak = mainsight_max(peaks.up, peaks.down);
    if (peak == 0) {
        return (mainsight_moments_t){0, 0, 0, 0, 0, 0};
    }
    int bits = 0; /* the scale is 2^bits / 8 */
    while (peak << bits < 4 << SCALED_BITS) {
        bits++;
    }
    const sums_t sums = sum_powers(values, values + count, INT32_C(1) << bits);
    const uint32_t power = (uint32_t)sums.second >> SCALED_BITS; /* at least 256 */
    const uint32_t rms_q4 =
        (uint32_t)mainsight_sqrt(mainsight_divide((uint32_t)sums.second, (uint32_t)count) << 8);
    const uint32_t third = mainsight_divide((uint32_t)mainsight_abs(sums.third) * 8, power);
    const int32_t skewness = (int32_t)mainsight_divide(third * 256, rms_q4);
    const uint32_t fourth = mainsight_divide((uint32_t)sums.fourth * 8, power);
    const uint16_t rms = (uint16_t)(rms_q4 * 2 >> bits);
    return (mainsight_moments_t){
        .up = (uint16_t)peaks.up,
        .down = (uint16_t)peaks.down,
        .rms = rms,
        .quiet = rms,
        .skewness = (int16_t)(sums.third < 0 ? -skewness : skewness),
        .kurtosis = (uint16_t)mainsight_divide(fourth * 16 * (uint32_t)count, power),
    };
}

/* Sums of a window's squares, each shifted down by MAINSIGHT_ENERGY_SHIFT. */
typedef struct {
    uint32_t now, highest, lowest;
    const int16_t *peak_end;
} variance_t;

static MAINSIGHT_INLINE void slide(variance_t *variance, const int16_t *at, int32_t leaving) {
    variance->now += square(*at) - square(leaving); /* wraps */
    if (MAINSIGHT_RARELY(variance->now > variance->highest)) {
        variance->highest = variance->now;
        variance->peak_end = at + 1;
    } else if (MAINSIGHT_RARELY(variance->now < variance->lowest)) {
        variance->lowest = (uint32_t)MAINSIGHT_AS_WRITTEN((int32_t)variance->now);
    }
}

static MAINSIGHT_NOINLINE variance_t find_peak(const int16_t *oldest, const int16_t *full,
                                               const int16_t *end) {
    const int16_t *at = oldest;
    uint32_t first = 0;
    MAINSIGHT_SWEEP(at, full, first += square(*at++));
    variance_t variance = {first, first, first, full};
    MAINSIGHT_SWEEP(at, end, slide(&variance, at++, *oldest++));
    return variance;
}

mainsight_moments_t mainsight_moments_at_peak(const int16_t *view, int count,
                                              const mainsight_level_t *level) {
    const variance_t variance = find_peak(view, view + WINDOW, view + count);
    mainsight_moments_t moments = mainsight_moments(variance.peak_end - WINDOW, WINDOW);
    moments.up = mainsight_level_pu_q12(level, moments.up, 0);
    moments.down = mainsight_level_pu_q12(level, moments.down, 0);
    moments.rms = mainsight_level_pu_q12(level, moments.rms, 2);
    moments.quiet = mainsight_rms_pu_q12(level, variance.lowest, WINDOW);
    return moments;
}

mainsight_moments_t mainsight_moments_of_slope(int16_t *view, int count,
                                               const mainsight_level_t *level) {
    for (int i = count - 1; i > 0; i--) {
        view[i] = (int16_t)((view[i] - view[i - 1]) >> 1);
    }
    view[0] = 0;
    return mainsight_moments_at_peak(view, count, level);
}
