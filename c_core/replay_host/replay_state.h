/* Checksums of all that the C keeps, in which a last digit shows before it is rounded away. They
 * go field by field, so padding, pointers and the processor make no difference. */
#ifndef REPLAY_STATE_H
#define REPLAY_STATE_H

#include "mainsight_replay.h"
#include "mainsight_stages.h"
#include "mainsight_supply.h"

/* Fletcher's. `weighted` does not wrap within 50,000 values. */
typedef struct {
    uint64_t plain, weighted;
} replay_sum_t;

void replay_add(replay_sum_t *sum, uint64_t value);

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* These add to the `sum` that is in scope. */
#define ADD(value) replay_add(sum, (uint64_t)(value))
#define ADD_ALL(array)                                                                             \
    for (size_t at = 0; at < COUNT_OF(array); at++) {                                              \
        ADD((array)[at]);                                                                          \
    }
#define ADD_EACH(function, array)                                                                  \
    for (size_t at = 0; at < COUNT_OF(array); at++) {                                              \
        function(sum, &(array)[at]);                                                               \
    }

void replay_add_zoom(replay_sum_t *sum, const mainsight_zoom_t *zoom);
void replay_add_level(replay_sum_t *sum, const mainsight_level_t *level);
void replay_add_moments(replay_sum_t *sum, const mainsight_moments_t *moments);
void replay_add_lock(replay_sum_t *sum, const mainsight_lock_t *lock);
void replay_add_wiring(replay_sum_t *sum, const mainsight_wiring_t *wiring);

void replay_add_sensor(replay_sum_t *sum, const mainsight_t *sensor);
void replay_add_meter(replay_sum_t *sum, const mainsight_meter_t *meter);
void replay_add_supply(replay_sum_t *sum, const mainsight_supply_t *supply);

uint16_t replay_label_of(const mainsight_network_t *network, size_t neuron);

/* The long tables, and the numbers that only a caller uses. */
void replay_add_constants(replay_sum_t *sum);

/* A row of the kind after the replay's last. */
void replay_put_state(mainsight_replay_t *replay, const replay_sum_t *sum);

#endif
