#include "mainsight_fixed.h"

uint32_t mainsight_long_division(uint32_t value, uint32_t divisor) {
    uint32_t bit = 1;
    for (; divisor <= value >> 3; divisor <<= 3) {
        bit <<= 3;
    }
    for (; divisor <= value >> 1; divisor <<= 1) {
        bit <<= 1;
    }
    uint32_t quotient = 0;
    for (; bit != 0; bit >>= 1, divisor >>= 1) {
        if (MAINSIGHT_RARELY(value >= divisor)) {
            value -= divisor;
            quotient += bit;
        }
    }
    return quotient;
}

int16_t mainsight_ranked(int16_t *values, int count, int rank) {
    for (int16_t *next = values + 1; next != values + count; next++) {
        const int16_t value = *next;
        int16_t *at = next;
        for (; at != values && at[-1] > value; at--) {
            *at = at[-1];
        }
        *at = value;
    }
    return values[rank];
}

int32_t mainsight_sqrt(uint32_t value) {
    uint32_t bit = value >> 16 != 0 ? UINT32_C(1) << 15 : value >> 8 != 0 ? 1 << 7 : 1 << 3;
    while (bit * bit > value) {
        bit >>= 1;
    }
    uint32_t root = 0;
    for (; bit != 0; bit >>= 1) {
        const uint32_t trial = root | bit;
        if (trial * trial <= value) {
            root = trial;
        }
    }
    return (int32_t)root;
}

int32_t mainsight_log2(int32_t value) {
    int32_t octaves = 6;
    for (; value >= 2 * MAINSIGHT_OCTAVE; value >>= 1) {
        octaves++;
    }
    for (; value < MAINSIGHT_OCTAVE; value *= 2) {
        octaves--;
    }
    return octaves * MAINSIGHT_OCTAVE + value;
}
