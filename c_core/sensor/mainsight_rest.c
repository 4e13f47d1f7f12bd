/* Lets the sensor skip work that would only find again what it knows.
 *
 * The shape rests while each half cycle repeats the one a cycle before, and its class has held for
 * as long as any event takes to begin or end. Its measurements and its verdict then stand. A half
 * cycle that differs by enough to be a transient is measured in full at once, so none is missed.
 *
 * The modulation rests while it is healthy, and Urms(1/2) moves too little for any of its events.
 *
 * Neither rests in the last frame of a window. That follows a slow drift, and keeps the features
 * that the window reports fresh. */
#include "mainsight_features.h"

/* An RMS has drifted if it is off by this fraction of itself, and this much more. */
#define DRIFT_DIVISOR 32
#define DRIFT_FLOOR MAINSIGHT_PER_MILLE(2)

/* Training must see every cycle measured. */
static bool may_rest(const mainsight_t *sensor) {
    return sensor->window_left > 1 && sensor->settings.observer == NULL;
}

bool mainsight_shape_rests(const mainsight_t *sensor) {
    return MAINSIGHT_REST_CHANGE != 0 && sensor->awake == 0 && may_rest(sensor);
}

void mainsight_wake(mainsight_t *sensor, int frames) {
    sensor->awake = (uint8_t)mainsight_max(sensor->awake, frames);
}

void mainsight_wake_on_drift(mainsight_t *sensor, int32_t measured, int32_t now) {
    if (mainsight_abs(now - measured) > measured / DRIFT_DIVISOR + DRIFT_FLOOR) {
        mainsight_wake(sensor, MAINSIGHT_SHAPE_CYCLES);
    }
}

void mainsight_wake_on_change(mainsight_t *sensor, int32_t peak) {
    if (peak > MAINSIGHT_REST_CHANGE) {
        mainsight_wake(sensor, MAINSIGHT_SHAPE_CYCLES);
    }
}

bool mainsight_modulation_rests(const mainsight_t *sensor) {
    if (sensor->verdicts[MAINSIGHT_GROUP_MODULATION].label != MAINSIGHT_HEALTHY ||
        !may_rest(sensor)) {
        return false;
    }
    int32_t lowest = UINT16_MAX;
    int32_t highest = 0;
    for (size_t i = 0; i < MAINSIGHT_WINDOW_HALVES; i++) {
        lowest = mainsight_min(lowest, sensor->history.halves[i].rms);
        highest = mainsight_max(highest, sensor->history.halves[i].rms);
    }
    return (highest - lowest) * MAINSIGHT_PU_Q12 < lowest * MAINSIGHT_REST_SPAN;
}
