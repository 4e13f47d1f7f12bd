/* Fits the codes of a wide ADC to the narrow ones that the arithmetic takes.
 *
 * A signal that fills the ADC only loses its lowest bits. A small one is zoomed in on: the narrow
 * codes then span a half, a quarter or less of the ADC's range, around the signal's own middle. */
#ifndef MAINSIGHT_ZOOM_H
#define MAINSIGHT_ZOOM_H

#include <stddef.h>

#include "mainsight_adc.h"

/* All zeros is the whole range. */
typedef struct {
    uint32_t origin;         /* the ADC's code that is narrow code 0 */
    int32_t lowest, highest; /* of this cycle's codes */
    uint32_t sum;            /* of their quarters, */
    uint16_t counted;        /* which are this many so far */
    uint8_t steps;           /* each halves the span */
    uint8_t patience;        /* cycles that the signal may yet stay off the middle */
} mainsight_zoom_t;

/* Below, `bits` is the width of the narrow codes, which is at most the ADC's. */

/* Suits the span to a level, in ADC codes times 256. Returns whether that changed it. */
bool mainsight_zoom_fit(mainsight_zoom_t *zoom, int bits, uint32_t level);

/* Centres the span on mid-scale, until the next cycle has shown the signal's middle. */
void mainsight_zoom_restart(mainsight_zoom_t *zoom);

/* Centres it on one of the ADC's codes instead. */
void mainsight_zoom_centre(mainsight_zoom_t *zoom, int32_t middle);

/* What lies outside the span comes out as its lowest or highest code. */
void mainsight_zoom_run(mainsight_zoom_t *zoom, int bits, const mainsight_code_t *codes,
                        uint16_t *narrow, size_t count);

/* One narrow code is 2 to this power of the ADC's. */
static inline int mainsight_zoom_shift(const mainsight_zoom_t *zoom, int bits) {
    return bits < MAINSIGHT_ADC_BITS ? MAINSIGHT_ADC_BITS - bits - zoom->steps : 0;
}

/* From a narrow code to the ADC's, both times 256. */
static inline uint32_t mainsight_zoom_out(const mainsight_zoom_t *zoom, int bits, uint32_t code) {
    return (code << mainsight_zoom_shift(zoom, bits)) + (zoom->origin << 8);
}

#endif
