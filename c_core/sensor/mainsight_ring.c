/* Tells how fast a view of the wave rings after its peak, and how surely. */
#include "mainsight_features.h"

/* The analyser cannot see that a view is never empty.
 * NOLINTBEGIN(clang-analyzer-core.*,clang-analyzer-security.ArrayBound) */

int mainsight_index_of_peak(const int16_t *values, int count) {
    int peak = 0;
    int32_t highest = 0;
    for (int i = 0; i < count; i++) {
        const int32_t square = (int32_t)values[i] * values[i];
        if (MAINSIGHT_RARELY(square > highest)) {
            highest = square;
            peak = i;
        }
    }
    return peak;
}

/* Times the zero crossings between lobes that reach a quarter of the peak. */
uint16_t mainsight_ring_period(const int16_t *values, int count) {
    const int32_t lobe = mainsight_abs(values[0]) / 4;
    int32_t sign = values[0] < 0 ? -1 : 1;
    int32_t crossings = 0;
    int32_t crossing = 0; /* Q4 samples from the peak, as are the next two */
    int32_t first = 0;
    int32_t last = 0;
    for (int i = 1; i < count && i - last / 16 < MAINSIGHT_FRAME_SAMPLES / 6; i++) {
        const int32_t before = sign * values[i - 1];
        const int32_t now = sign * values[i];
        if (before >= 0 && now < 0) {
            crossing = INT32_C(16) * (i - 1) +
                       (int32_t)mainsight_divide((uint32_t)(16 * before), (uint32_t)(before - now));
        }
        if (now < -lobe) {
            /* A lobe that comes twice as late as it should is something else, such as a notch. */
            if (crossings > 1 && (crossing - last) * (crossings - 1) > 2 * (last - first)) {
                break;
            }
            sign = -sign;
            first = crossings++ == 0 ? crossing : first;
            last = crossing;
        }
    }
    return (uint16_t)(crossings < 2 ? 4 * first
                                    : (int32_t)mainsight_divide((uint32_t)(2 * (last - first)),
                                                                (uint32_t)crossings - 1));
}

/* A window of these adds up to under 2^30. */
static int32_t product(int32_t one, int32_t other) {
    return one * other >> (MAINSIGHT_ENERGY_SHIFT + 2);
}

/* Half a period on, a ring is its own mirror image. A pulse with an overshoot is much less so. */
mainsight_ring_t mainsight_ring(const int16_t *values, int count) {
    const uint16_t period = mainsight_ring_period(values, count);
    const int lag = (int)((period + 16U) >> 5);
    int32_t mirrored = 0;
    int32_t energy = 1;
    for (int i = 0; i < mainsight_min(count - lag, MAINSIGHT_VIEW_WINDOW); i++) {
        mirrored -= product(values[i], values[i + lag]);
        energy += product(values[i], values[i]);
    }
    const int32_t share = mainsight_median(0, energy, mirrored);
    return (mainsight_ring_t){period, (int16_t)mainsight_log2_ratio(share, 0, energy)};
}

/* NOLINTEND(clang-analyzer-core.*,clang-analyzer-security.ArrayBound) */
