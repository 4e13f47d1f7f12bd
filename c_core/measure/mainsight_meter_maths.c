/* Angles and roots, to the precision that measuring needs. */
#include "mainsight_meter_stages.h"

#define STEP_BITS 12 /* of an angle, between two entries of the table of sines */
#define HIGHEST_RATIO (256 * MAINSIGHT_METER_ONE)

void mainsight_clear(void *memory, size_t size) {
    unsigned char *const bytes = memory;
    for (size_t i = 0; i < size; i++) {
        bytes[i] = 0;
    }
}

static int32_t between(const int16_t *entry, int32_t fraction) {
    return entry[0] + (((entry[1] - entry[0]) * fraction + (1 << (STEP_BITS - 1))) >> STEP_BITS);
}

mainsight_complex_t mainsight_unit(int32_t angle) {
    const int16_t *const sine = mainsight_sines + ((angle & (MAINSIGHT_TURN - 1)) >> STEP_BITS);
    const int32_t fraction = angle & ((1 << STEP_BITS) - 1);
    return (mainsight_complex_t){between(sine + MAINSIGHT_SINE_STEPS / 4, fraction),
                                 between(sine, fraction)};
}

/* CORDIC: turns the point onto the x axis in ever smaller steps, and adds them up. */
int32_t mainsight_angle_of(int32_t x, int32_t y) {
    int32_t angle = 0;
    if (x < 0) {
        x = -x;
        y = -y;
        angle = MAINSIGHT_TURN / 2;
    }
    for (int i = 0; i < MAINSIGHT_ARCTANGENTS; i++) {
        const int32_t sign = y < 0 ? -1 : 1;
        const int32_t across = x >> i;
        x += sign * (y >> i);
        y -= sign * across;
        angle += sign * mainsight_arctangents[i];
    }
    return mainsight_signed_angle(angle);
}

static MAINSIGHT_NOINLINE uint64_t wide_norm(int32_t real, int32_t imaginary) {
    return (uint64_t)((int64_t)real * real) + (uint64_t)((int64_t)imaginary * imaginary);
}

uint64_t mainsight_norm(mainsight_complex_t value) {
    const int32_t real = value.real;
    const int32_t imaginary = value.imaginary;
    /* Most values are small, and a small core calls a function for a 64-bit product. */
    if (MAINSIGHT_SMALL_CORE && (((real + 32768) | (imaginary + 32768)) >> 16) == 0) {
        return (uint32_t)(real * real) + (uint32_t)(imaginary * imaginary);
    }
    return wide_norm(real, imaginary);
}

uint32_t mainsight_root(uint64_t value) {
    if (value <= UINT32_MAX) {
        return (uint32_t)mainsight_sqrt((uint32_t)value);
    }
    uint64_t bit = UINT64_C(1) << 62;
    while (bit > value) {
        bit >>= 2;
    }
    uint64_t root = 0;
    for (; bit != 0; bit >>= 2) {
        const uint64_t trial = root + bit;
        root >>= 1;
        if (value >= trial) {
            value -= trial;
            root += bit;
        }
    }
    return (uint32_t)root;
}

uint32_t mainsight_root_ratio(uint64_t power, uint64_t base) {
    if (base == 0) {
        return MAINSIGHT_UNMEASURED;
    }
    if (power >> 16 >= base) {
        return HIGHEST_RATIO;
    }
    /* The quotient is Q34. What of that shift `power` has no room for is taken off `base`. */
    int shift = 34;
    for (; shift >= 8 && power >> 56 == 0; shift -= 8) {
        power <<= 8;
    }
    for (; shift > 0 && power >> 63 == 0; shift--) {
        power <<= 1;
    }
    return (mainsight_root(power / (base >> shift)) + 1) >> 1;
}
