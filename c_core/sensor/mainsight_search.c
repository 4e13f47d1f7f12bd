#include "mainsight_search.h"

#include "mainsight_fixed.h"

#define CYCLE MAINSIGHT_CYCLE_CODES
#define DROPPED_BITS MAINSIGHT_SEARCH_DROPPED_BITS

/* A sine's RMS is 1.111 times its mean size. This is that over the cycle's length, in Q24. */
#define SPREAD_TO_RMS (UINT32_C(18634795) / CYCLE << DROPPED_BITS)

/* No ADC has more than 20 bits above its noise at these rates, so a wave in the rest is hum. */
#define NOISE_BITS (MAINSIGHT_ADC_BITS > 20 ? MAINSIGHT_ADC_BITS - 20 : 0)

static uint64_t square(int32_t value) {
    return (uint64_t)((int64_t)value * value);
}

/* The squares of `opposites` add up to half that of `spread` for a sine of any phase, and to at
 * least a quarter for a square wave. Noise and a drifting bias give far less. */
static void end_cycle(mainsight_search_t *search) {
    const uint64_t at_line = square(search->opposites[0]) + square(search->opposites[1]);
    const uint64_t rms = (uint64_t)search->spread * SPREAD_TO_RMS >> 16;
    /* The eighth allows for the error in that RMS, so that the lowest level is found too. */
    const bool mains = 5 * at_line > square(search->spread) && rms <= UINT32_MAX / 2 &&
                       mainsight_can_serve((uint32_t)(rms + rms / 8) >> NOISE_BITS);
    const uint32_t level = mains ? (uint32_t)rms : 0;
    /* Far from the line frequency, a cycle is not one whole wave, so its RMS sways. */
    const bool same = level + level / 4 > search->level && level - level / 4 < search->level;
    *search = (mainsight_search_t){
        .middle = search->middle + search->sum / CYCLE,
        .level = level,
        .steady = (uint8_t)(same ? mainsight_min(search->steady + 1, UINT8_MAX) : mains)};
}

void mainsight_search_run(mainsight_search_t *search, const mainsight_code_t *codes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t given = codes[i];
        const int32_t code = given < MAINSIGHT_TOP_CODE ? (int32_t)given : MAINSIGHT_TOP_CODE;
        const int32_t deviation = (code >> DROPPED_BITS) - search->middle;
        const bool late = search->counted >= CYCLE / 2;
        const int in_half = (int)search->counted - (late ? CYCLE / 2 : 0);
        search->sum += deviation;
        search->spread += mainsight_abs(deviation);
        search->opposites[in_half >= CYCLE / 4] += late ? -deviation : deviation;
        if (++search->counted == CYCLE) {
            end_cycle(search);
        }
    }
}
