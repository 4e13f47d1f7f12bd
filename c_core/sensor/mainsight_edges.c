/* Tells how near the burst that is judged lies to the start or end of a level event.
 *
 * An event is timed by a value of Urms(1/2), which can be most of a cycle later than the step in
 * the wave. A burst within a cycle of either time is part of the event. */
#include "mainsight_events.h"

#define HALF INT32_C(64) /* times here are Q6 half cycles */
#define CYCLE (2 * HALF)

/* A step near a zero crossing is timed only roughly. */
#define NEAR_STEP (CYCLE + CYCLE / 16)

/* A burst with nothing new in its wave has the start of its half cycle, give or take a sample. */
#define NEAR_CROSSING (CYCLE - CYCLE / 32)

/* From the start of `edge`, the half cycle in which Urms(1/2) crossed. A step changes three values
 * of Urms(1/2) squared, and lies a quarter of a cycle before the middle of those changes. */
static int32_t time_of_step(const mainsight_half_t *edge) {
    const int32_t sign = edge->rms > edge[-2].rms ? 1 : -1;
    uint32_t total = 1;
    uint32_t moment = 0;
    for (int i = -2; i <= 2; i++) {
        const int32_t rise = (int32_t)edge[i].rms - edge[i - 1].rms;
        const uint32_t mean = ((uint32_t)edge[i].rms + edge[i - 1].rms) >> 1;
        const uint32_t change = (uint32_t)mainsight_max(sign * rise, 0) * mean >> 12;
        total += change;
        moment += change * (uint32_t)(i + 2);
    }
    return (int32_t)mainsight_divide(moment * HALF, total) - 2 * HALF - HALF / 2;
}

/* From the start of its half cycle, which is a quarter of a cycle before the crest. */
static int32_t time_of_burst(const mainsight_half_t *half, uint32_t period) {
    /* Wraps: crests are kept in 16 bits. A cycle is added, so that this is not negative. */
    const uint16_t since_crest = (uint16_t)(half->first * 16U - half->crest + period);
    return (int32_t)mainsight_divide((uint32_t)since_crest * CYCLE, period) - CYCLE + HALF / 2;
}

bool mainsight_is_near_edge(const mainsight_t *sensor, uint32_t edges) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    const int32_t time = time_of_burst(half, (uint32_t)mainsight_cycles_period(&sensor->cycles));
    for (int i = -3; i <= 4; i++) {
        const int32_t since_edge = time - i * HALF;
        if ((edges >> (MAINSIGHT_HINDSIGHT - i) & 1) != 0 &&
            (mainsight_abs(since_edge) < NEAR_CROSSING ||
             mainsight_abs(since_edge - time_of_step(half + i)) < NEAR_STEP)) {
            return true;
        }
    }
    return false;
}

bool mainsight_follows_edge(uint32_t edges) {
    return (edges >> MAINSIGHT_HINDSIGHT & 0x1F) != 0;
}
