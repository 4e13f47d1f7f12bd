/* Looks for mains in the ADC's own codes, where the tracker cannot: in a signal that is too small
 * for the zoom and the level in use, or too large. Size alone does not tell mains from a wide ADC's
 * noise, so a cycle counts only if most of it is at the line frequency. */
#ifndef MAINSIGHT_SEARCH_H
#define MAINSIGHT_SEARCH_H

#include <stddef.h>

#include "mainsight_adc.h"

/* Codes lose these, so that the sums of a cycle fit in 31 bits. */
#define MAINSIGHT_SEARCH_DROPPED_BITS (MAINSIGHT_ADC_BITS > 21 ? MAINSIGHT_ADC_BITS - 21 : 0)

/* All zeros is a fresh start. */
typedef struct {
    int32_t middle;       /* the mean of the cycle before; deviations are from this */
    int32_t sum;          /* of this cycle's deviations, */
    int32_t spread;       /* and of their sizes */
    int32_t opposites[2]; /* their sum in quarter 1 less that in 3; and 2 less 4 */
    uint32_t level;       /* the last cycle's RMS if it was mains, in ADC codes times 256; or 0 */
    uint16_t counted;     /* codes of this cycle */
    uint8_t steady;       /* cycles in a row that were mains of about that level */
} mainsight_search_t;

void mainsight_search_run(mainsight_search_t *search, const mainsight_code_t *codes, size_t count);

#endif
