/* Drills make the calls that no signal does: with settings at their limits, with values that sit
 * exactly on a threshold, and for hours on end. They are seeded. Each block is one round, which
 * gives a checksum. verification/drills.py is the other side. */
#ifndef REPLAY_DRILLS_H
#define REPLAY_DRILLS_H

#include "replay_state.h"

/* The state of a drill's replay. */
typedef struct {
    union {
        mainsight_t sensor;
        mainsight_meter_t meter;
        mainsight_supply_t supply;
    } of; /* first, where the replay's own subjects look for it */
    const mainsight_meter_listener_t *meter_listener;
    uint32_t kind;
    uint64_t random;
    replay_sum_t sum; /* of this round */
} replay_drill_t;

/* The job's first setting is the kind of drill. */
extern const mainsight_subject_t replay_drill_subject;

/* Under `count`, or else 0. It is Marsaglia's multiply-with-carry. */
static inline uint32_t below(replay_drill_t *drill, uint64_t count) {
    drill->random = (drill->random & UINT32_MAX) * UINT32_C(4294957665) + (drill->random >> 32);
    return (uint32_t)((drill->random & UINT32_MAX) * count >> 32);
}

/* Of up to so many bits, each width as often. So zeros, ones and equal pairs are common. */
static inline uint32_t any_size(replay_drill_t *drill, uint32_t bits) {
    return below(drill, UINT64_C(1) << below(drill, bits + 1));
}

static inline int32_t any_signed(replay_drill_t *drill, uint32_t bits) {
    const int32_t size = (int32_t)any_size(drill, bits);
    return below(drill, 2) ? size : -size;
}

/* `value`, or one to either side of it. */
static inline uint32_t about(replay_drill_t *drill, uint32_t value) {
    return value + below(drill, 3) - (value != 0);
}

#define ONE_OF(drill, array) (array)[below(drill, COUNT_OF(array))]

/* A round of each kind in replay_stage_drills.c. */
void replay_drill_arithmetic(replay_drill_t *drill);
void replay_drill_level(replay_drill_t *drill);
void replay_drill_zoom(replay_drill_t *drill);
void replay_drill_tally(replay_drill_t *drill);
void replay_drill_balance(replay_drill_t *drill);

/* And that of replay_limit_drills.c. */
void replay_drill_limits(replay_drill_t *drill);

/* Trials on copies of the sensor that is playing. */
void replay_drill_events(replay_drill_t *drill);

#endif
