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

uint64_t mainsight_norm(mainsight_complex_t value) {
    return mainsight_square(value.real) + mainsight_square(value.imaginary);
}

uint32_t mainsight_root(uint64_t value) {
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
    for (; shift > 0 && power >> 63 == 0; shift--) {
        power <<= 1;
    }
    return (mainsight_root(power / (base >> shift)) + 1) >> 1;
}
