/* Drills that put a value exactly on one of the meter's or the supply's limits, and to each side.
 */
#include "mainsight_meter_stages.h"
#include "mainsight_supply_stages.h"
#include "replay_drills.h"

#define ONE MAINSIGHT_METER_ONE

/* While the crest stays where it was, a cycle measures the mean of the last two periods. */
static void drill_period(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    const uint32_t ends[] = {MAINSIGHT_METER_SHORTEST, MAINSIGHT_METER_LONGEST};
    const uint32_t period = ONE_OF(drill, ends) - 100 + below(drill, 200);
    mainsight_lock_t lock = {.cosine = INT32_C(1) << 20};
    mainsight_lock_set(&lock, period);
    mainsight_lock_follow(&lock, 1);
    const uint32_t limits[] = {lock.period - lock.period / 64, lock.period + lock.period / 64,
                               ends[0], ends[1]};
    lock.last_period = 2 * about(drill, ONE_OF(drill, limits)) - lock.period;
    lock.cosine = INT32_C(1) << 20;
    ADD(mainsight_lock_follow(&lock, 1));
    replay_add_lock(sum, &lock);
}

/* An empty window, in which the mains has slipped as far as a locked one may. */
static void drill_slip(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    mainsight_meter_t *const meter = &drill->of.meter;
    mainsight_meter_window_t window;
    mainsight_meter_init(meter);
    ADD(meter->listener != NULL); /* nobody has listened yet, and the meter calls it unchecked */
    meter->fold.slip =
        (int32_t)about(drill, meter->lock.period * MAINSIGHT_METER_WINDOW_CYCLES >> 10);
    mainsight_fold_finish(meter, &window);
    ADD(window.locked);
}

/* Phasors without a period all point one way. With the third reversed, they leave about 1/3 pu. */
static void drill_sound_sum(replay_drill_t *drill) {
    const uint32_t rms = ONE * 3 / 4 + below(drill, 3);
    const uint32_t left = about(drill, ONE / 3);
    const mainsight_phasor_t phases[3] = {{0, 0, rms}, {0, 0, rms}, {0, 0, 2 * rms - left}};
    mainsight_sequences_t sums = {0, 0, 0, 0};
    mainsight_wiring_t wiring = {MAINSIGHT_WIRING_UNKNOWN, 0, false, 0};
    mainsight_sequences_add(&sums, &wiring, phases);
    replay_add_wiring(&drill->sum, &wiring);
}

/* Sums at the least positive sequence that is measured, and at the ratio that hides the rotation.
 */
static void drill_sequences(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    const uint64_t least = about(drill, UINT32_C(9) * 3277 * 3277);
    const uint64_t ratio = about(drill, ONE / 4 * 3);
    const mainsight_sequences_t faint = {least, 0, 0, 1};
    const mainsight_sequences_t unbalanced = {(uint64_t)ONE * ONE, ratio * ratio, 0, 1};
    ADD(mainsight_balance_of(&faint).negative);
    ADD(mainsight_balance_of(&unbalanced).rotation);
}

/* One channel has an edge some half cycles ago, or a sag that has lasted about a second. */
static void disturb(replay_drill_t *drill, mainsight_levels_t *levels) {
    if (below(drill, 2)) {
        levels->edges = UINT32_C(1) << below(drill, 32);
    } else {
        levels->depth = (uint8_t)(1 + below(drill, 2));
        levels->open[levels->depth - 1].run.event.length = about(drill, MAINSIGHT_RATE_HZ);
    }
}

/* A ratio that starts on a threshold and then grows, so that each cycle could give the magnitude.
 */
static void drill_unbalance(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    mainsight_supply_t *const supply = &drill->of.supply;
    mainsight_t *const carrier = supply->lines;
    const mainsight_machine_t *const machine = mainsight_machine_of(carrier, MAINSIGHT_GROUP_SHAPE);
    mainsight_supply_init(supply);
    const uint32_t threshold = carrier->settings.thresholds.unbalance = 640 + below(drill, 64);
    const uint32_t marks[] = {threshold, threshold - threshold / 8, threshold + 16, 0};
    uint32_t ratio = 0;
    carrier->position = carrier->origin;
    for (int cycle = 0; cycle < 4 * MAINSIGHT_LINE_HZ; cycle++) {
        mainsight_t *const sensors = below(drill, 2) ? supply->phases : supply->lines;
        mainsight_levels_t *const levels = &sensors[below(drill, 3)].levels;
        const uint32_t mark = about(drill, ONE_OF(drill, marks) / 4);
        const bool growing = cycle >= MAINSIGHT_LINE_HZ / 2 && cycle < 3 * MAINSIGHT_LINE_HZ;
        ratio = growing ? threshold + (uint32_t)cycle : cycle % 5 == 0 ? mark : ratio;
        carrier->position += MAINSIGHT_FRAME_SAMPLES;
        disturb(drill, levels);
        mainsight_unbalance_judge(supply, (int16_t)ratio);
        levels->edges = levels->depth = 0;
        ADD(machine->state);
        ADD(machine->votes);
        ADD(machine->run.event.magnitude);
    }
}

void replay_drill_limits(replay_drill_t *drill) {
    drill_period(drill);
    drill_slip(drill);
    drill_sound_sum(drill);
    drill_sequences(drill);
    drill_unbalance(drill);
}
