/* Decides whether what the transient network calls a phase jump is an event of its own, or belongs
 * to a level event; and whether a slight level event belongs to the jump. */
#include "mainsight_events.h"

#define GROUP MAINSIGHT_GROUP_TRANSIENT
#define FRAME MAINSIGHT_FRAME_SAMPLES
#define LEAST_SWAYING_JUMP 2000 /* 0.01 degree, as are the next */
#define LEAST_CLEAN_JUMP 700
#define TRACKERS_JUMP 1200 /* the most that crests seem to move as it locks to a new frequency */

/* A fault has jumps of its own, where it spreads or clears and the level steps too. And the phase
 * swings for some cycles after an edge, or a step in the frequency. */
static bool is_side_effect(const mainsight_t *sensor, const mainsight_half_t *half,
                           uint32_t edges) {
    const int32_t period = mainsight_cycles_period(&sensor->cycles);
    const mainsight_jump_t jump = mainsight_sudden_jump(half, period);
    const int32_t rise = mainsight_lesser(jump.rise, (int32_t)half[5].rms - half[-4].rms);
    if (sensor->levels.quiet <= MAINSIGHT_HINDSIGHT &&
        (uint32_t)mainsight_abs(rise) * MAINSIGHT_Q12_TO_PU > sensor->settings.thresholds.step) {
        return true;
    }
    const int32_t sure = jump.sure > mainsight_abs(jump.size) * 2 / 3 ? jump.sure : 0;
    return (sure <= LEAST_CLEAN_JUMP && mainsight_follows_edge(edges)) ||
           (sure <= TRACKERS_JUMP && mainsight_changes_speed(half, period));
}

/* A jump is from the phase before it, which at the very start is only the warm-up's. And where it
 * moves strong harmonics, one jump can give a second burst a cycle later. */
bool mainsight_is_new_jump(const mainsight_t *sensor, uint32_t edges) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    const mainsight_machine_t *const machine = &sensor->machines[GROUP - 1];
    const uint64_t time = mainsight_recent(sensor, half->first);
    const bool again = machine->state != MAINSIGHT_IDLE &&
                       machine->run.event.jump != MAINSIGHT_NO_JUMP &&
                       time < mainsight_run_stop(&machine->run) + (uint64_t)3 * FRAME / 2;
    return time - sensor->origin >= FRAME / 2 && !again && !is_side_effect(sensor, half, edges);
}

/* A jump skips or repeats a part of the wave, which sways a cycle's RMS by up to a tenth. */
uint32_t mainsight_swayed_edges(const mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    const uint32_t faint = mainsight_levels_faint_edges(sensor);
    const uint16_t label = sensor->verdicts[GROUP].label;
    if (!mainsight_is_near_edge(sensor, faint) || !mainsight_raises_events(label) ||
        mainsight_rule_of(&mainsight_networks[GROUP], label).gauge != MAINSIGHT_GAUGE_JUMP) {
        return 0;
    }
    const int32_t lasting =
        mainsight_phase_jump(half + 4, mainsight_cycles_period(&sensor->cycles));
    return mainsight_abs(lasting) > LEAST_SWAYING_JUMP ? faint : 0;
}
