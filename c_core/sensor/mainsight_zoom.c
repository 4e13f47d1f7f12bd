#include "mainsight_zoom.h"

#include "mainsight_fixed.h"

#define MID MAINSIGHT_MID_CODE
#define PATIENCE 10 /* cycles */

/* Levels in 4096ths of the span, times 256. A span is kept while swells to 1.9 pu fit and the peak
 * is over 320 of those. A new one leaves the peak between 400 and 800, so that changes are rare. */
#define LOWEST_KEPT (UINT32_C(226) << 8)
#define HIGHEST_KEPT (UINT32_C(762) << 8)
#define HIGHEST_FRESH (UINT32_C(566) << 8)

static uint64_t share_of_span(uint32_t level, int steps) {
    return (uint64_t)level << (12 + steps) >> MAINSIGHT_ADC_BITS;
}

/* The span stays inside the ADC's range, so a code at a rail is always at one of its ends. */
void mainsight_zoom_centre(mainsight_zoom_t *zoom, int32_t middle) {
    const int32_t half = MID >> zoom->steps;
    zoom->origin = (uint32_t)mainsight_median(0, 2 * (MID - half), middle - half);
}

void mainsight_zoom_restart(mainsight_zoom_t *zoom) {
    *zoom = (mainsight_zoom_t){.steps = zoom->steps};
    mainsight_zoom_centre(zoom, MID);
}

bool mainsight_zoom_fit(mainsight_zoom_t *zoom, int bits, uint32_t level) {
    const uint64_t share = share_of_span(level, zoom->steps);
    int steps = 0;
    while (bits + steps < MAINSIGHT_ADC_BITS && share_of_span(level, steps + 1) <= HIGHEST_FRESH) {
        steps++;
    }
    if (steps == zoom->steps || (share >= LOWEST_KEPT && share <= HIGHEST_KEPT)) {
        return false;
    }
    zoom->steps = (uint8_t)steps;
    mainsight_zoom_restart(zoom);
    return true;
}

/* A bias that drifts is followed by one narrow code a cycle, which the later stages cannot tell
 * from noise. They follow a bias to half the way to each end, so the span jumps only before that. A
 * line that is flat may hold trapped charge, which is not bias, so it must be much further off. */
static void end_cycle(mainsight_zoom_t *zoom, int32_t narrow_code) {
    const int32_t half = MID >> zoom->steps;
    const int32_t middle = (int32_t)zoom->origin + half;
    const int32_t mean = 4 * (int32_t)(zoom->sum / MAINSIGHT_CYCLE_CODES);
    const int32_t distance = mainsight_abs(mean - middle);
    const bool live = zoom->highest - zoom->lowest > half / 16;
    const bool far = distance > half / 16 * (live ? 7 : 12);
    if (zoom->patience == 0 || (far && zoom->patience == 1)) {
        mainsight_zoom_centre(zoom, mean);
    } else if (live && distance > half / 16) {
        mainsight_zoom_centre(zoom, mean > middle ? middle + narrow_code : middle - narrow_code);
    }
    zoom->patience = far && zoom->patience > 1 ? (uint8_t)(zoom->patience - 1) : PATIENCE;
    zoom->sum = zoom->counted = 0;
}

void mainsight_zoom_run(mainsight_zoom_t *zoom, int bits, const mainsight_code_t *codes,
                        uint16_t *narrow, size_t count) {
    const int shift = mainsight_zoom_shift(zoom, bits);
    const int32_t last = MAINSIGHT_TOP_CODE >> zoom->steps;
    for (size_t i = 0; i < count; i++) {
        const uint32_t given = codes[i];
        const int32_t code = given < MAINSIGHT_TOP_CODE ? (int32_t)given : MAINSIGHT_TOP_CODE;
        narrow[i] = (uint16_t)(mainsight_median(0, last, code - (int32_t)zoom->origin) >> shift);
        zoom->sum += (uint32_t)code / 4;
        zoom->lowest = zoom->counted == 0 ? code : mainsight_min(zoom->lowest, code);
        zoom->highest = zoom->counted == 0 ? code : mainsight_max(zoom->highest, code);
        if (++zoom->counted == MAINSIGHT_CYCLE_CODES) {
            end_cycle(zoom, INT32_C(1) << shift);
        }
    }
}
