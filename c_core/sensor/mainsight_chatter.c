/* Keeps rings that come faster than they die in one event.
 *
 * Among such rings none is new enough to be a burst, and the steady wave is no shape. So an event
 * of rings, in either group, lasts for as long as the wave differs from cycle to cycle by much more
 * than it did before. */
#include "mainsight_events.h"

#define FRAME MAINSIGHT_FRAME_SAMPLES
#define LOUDEST_NOISE MAINSIGHT_PER_MILLE(300) /* its peak at 20 dB SNR */

bool mainsight_has_rings(const mainsight_t *sensor, mainsight_group_t group) {
    return sensor->machines[group - 1].state >= MAINSIGHT_ACTIVE &&
           mainsight_gauge_of(sensor, group) == MAINSIGHT_GAUGE_RING;
}

/* Whether the shape group has notches that began too late for `calm` to know how they jitter. */
static bool has_new_notches(const mainsight_t *sensor) {
    const mainsight_machine_t *const shape = &sensor->machines[MAINSIGHT_GROUP_SHAPE - 1];
    const mainsight_machine_t *const transient = &sensor->machines[MAINSIGHT_GROUP_TRANSIENT - 1];
    const uint64_t learnt =
        transient->state == MAINSIGHT_IDLE ? sensor->position : transient->run.event.start;
    return shape->state != MAINSIGHT_IDLE &&
           shape->run.event.start + (uint64_t)2 * MAINSIGHT_WINDOW_SAMPLES > learnt &&
           mainsight_gauge_of(sensor, MAINSIGHT_GROUP_SHAPE) == MAINSIGHT_GAUGE_DEPTH;
}

/* An edge that has moved is no novelty.
 * A peak under twice the RMS is no noise's. It is a tone's, or a slow ring's if it is falling. */
static bool is_restless(const mainsight_t *sensor, const mainsight_half_t *half) {
    const int32_t change = has_new_notches(sensor) ? half->novelty : half->unsteady;
    const int32_t size = mainsight_min(change, half->peak);
    if (size <= mainsight_max(MAINSIGHT_LEAST_TRAIN, (int32_t)sensor->calm * 5 / 2)) {
        return false;
    }
    if (half->peak / 2 < half->distortion) {
        return half->peak < half[-4].peak - half[-4].peak / 8;
    }
    return size > mainsight_min((int32_t)half->noise * 9 / 2, LOUDEST_NOISE);
}

bool mainsight_chatters(const mainsight_t *sensor) {
    int count = 0;
    for (int i = MAINSIGHT_JUDGED - 3; i <= MAINSIGHT_LATEST; i++) {
        count += is_restless(sensor, &sensor->history.halves[i]);
    }
    return count >= 3;
}

/* It looks a cycle behind the bursts, so that each is counted before the event reaches it. It
 * crosses a gap only to what goes on, as the onset of harmonics does not. */
static void prolong(const mainsight_t *sensor, mainsight_machine_t *machine) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED - 2];
    const uint64_t end = mainsight_recent(sensor, half->last) + 1;
    const uint64_t stop = mainsight_run_stop(&machine->run);
    const bool goes_on = mainsight_later_unsteadiness(half + 2) > MAINSIGHT_LEAST_TRAIN;
    if (is_restless(sensor, half) && end > stop + FRAME / 2 &&
        (end < stop + (uint64_t)2 * FRAME || (goes_on && mainsight_chatters(sensor)))) {
        mainsight_run_extend(&machine->run, end);
        machine->heard = (uint32_t)end; /* wraps */
    }
}

void mainsight_chatter_follow(mainsight_t *sensor) {
    mainsight_machine_t *const transient = mainsight_machine_of(sensor, MAINSIGHT_GROUP_TRANSIENT);
    const mainsight_half_t *const oldest = sensor->history.halves;
    if (mainsight_has_rings(sensor, MAINSIGHT_GROUP_SHAPE)) {
        prolong(sensor, mainsight_machine_of(sensor, MAINSIGHT_GROUP_SHAPE));
    } else if (mainsight_has_rings(sensor, MAINSIGHT_GROUP_TRANSIENT)) {
        if (!mainsight_shape_is_setting_in(sensor) &&
            !mainsight_shape_began_with(sensor, transient->run.event.start)) {
            prolong(sensor, transient);
        }
    } else if (sensor->train.count == 0 && mainsight_is_alive(oldest, oldest + 1)) {
        const int32_t unsteady = mainsight_max(oldest[0].unsteady, oldest[1].unsteady);
        /* A drive's edges move in some cycles only, so it rises faster than it falls. */
        const int32_t gap = unsteady - sensor->calm;
        sensor->calm = (uint16_t)(sensor->calm + (gap >> (gap > 0 ? 2 : 4)));
    }
}
