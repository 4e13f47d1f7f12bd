/* Asks what a playing sensor would decide if its state were a little different. Each trial takes a
 * copy, moves some of its sizes and times, and lets one stage judge. So rare branches run often,
 * and values land exactly on their limits. */
#include "mainsight_events.h"
#include "replay_drills.h"

#define FRAME MAINSIGHT_FRAME_SAMPLES
#define HALVES MAINSIGHT_WINDOW_HALVES
#define TRIALS_OF_BURST 48 /* as few cycles have one */

/* Q12 pu: as it was, near that, or anywhere among the small sizes where the limits lie. */
static uint16_t moved(replay_drill_t *drill, uint16_t size) {
    const int32_t near = mainsight_median(0, UINT16_MAX, size + any_signed(drill, 10));
    const uint32_t small = below(drill, 1024);
    const uint32_t sizes[] = {size, (uint32_t)near, small, any_size(drill, 13)};
    return (uint16_t)ONE_OF(drill, sizes);
}

/* Some quarters of a cycle, give or take a sample. */
static uint32_t any_length(replay_drill_t *drill) {
    const uint32_t quarters = below(drill, 4) ? below(drill, 12) : below(drill, 64);
    return about(drill, quarters * FRAME / 4);
}

/* That long before now, or before the transient that is judged. */
static uint64_t any_time(replay_drill_t *drill, const mainsight_t *sensor) {
    const uint64_t marks[] = {sensor->position, sensor->train.reading.start,
                              sensor->history.halves[MAINSIGHT_JUDGED].first};
    const uint64_t mark = ONE_OF(drill, marks);
    return mainsight_recent(sensor, (uint16_t)(mark - any_length(drill)));
}

static void move_half(replay_drill_t *drill, mainsight_half_t *half) {
    uint16_t *const sizes[] = {&half->rms,         &half->distortion, &half->peak,
                               &half->noise,       &half->depth,      &half->novelty,
                               &half->novelty_rms, &half->passed,     &half->unsteady};
    uint16_t *const size = ONE_OF(drill, sizes);
    *size = moved(drill, *size);
}

/* With few different sizes, their sums often stand in just the ratio that a gauge asks for. */
static void coarsen(replay_drill_t *drill, mainsight_half_t *halves) {
    const uint32_t unit = any_size(drill, 9);
    for (int i = 0; i < HALVES; i++) {
        halves[i].rms = (uint16_t)(MAINSIGHT_PU_Q12 + below(drill, 3));
        halves[i].novelty = (uint16_t)(unit * any_size(drill, 2));
    }
}

static void move_history(replay_drill_t *drill, mainsight_history_t *history) {
    mainsight_half_t *const halves = history->halves;
    mainsight_half_t *const judged = halves + MAINSIGHT_JUDGED;
    if (below(drill, 8) == 0) {
        coarsen(drill, halves);
    }
    for (uint32_t left = any_size(drill, 6); left > 0; left--) {
        move_half(drill,
                  below(drill, 2) ? judged - 2 + below(drill, 5) : &ONE_OF(drill, history->halves));
    }
    for (uint32_t jumps = below(drill, 3); jumps > 0; jumps--) {
        const int32_t jump = any_signed(drill, 12);
        const int32_t drift = below(drill, 4) ? 0 : any_signed(drill, 8);
        for (int32_t i = (int32_t)below(drill, (uint64_t)HALVES); i < HALVES; i++) {
            halves[i].crest = (uint16_t)(halves[i].crest + jump + i * drift);
        }
    }
    if (below(drill, 4) == 0) { /* the burst comes again, in the next half cycle and after */
        judged[1].novelty = moved(drill, judged->novelty);
        judged[1].last = (uint16_t)(judged->first + below(drill, FRAME / 2));
        judged[2].peak = judged->peak;
        judged->novelty_rms = (uint16_t)about(drill, judged->novelty * below(drill, 8) / 7);
    }
    history->noise = moved(drill, history->noise) % 4096;
    history->hiss = moved(drill, history->hiss) % 4096 + 1;
    history->unsteady = moved(drill, history->unsteady) % 4096;
    history->jitter_left = (uint8_t)(below(drill, 8) - 4); /* wraps */
}

static void move_run(replay_drill_t *drill, const mainsight_t *sensor, mainsight_run_t *run) {
    const uint32_t leads[] = {run->lead, any_size(drill, 3), UINT32_MAX / 2};
    run->lead = about(drill, ONE_OF(drill, leads));
    run->event.start = any_time(drill, sensor);
    const uint64_t stop = any_time(drill, sensor);
    run->event.length = stop > run->event.start ? stop - run->event.start : 1;
}

static uint16_t any_class(replay_drill_t *drill, const mainsight_network_t *network) {
    const uint16_t label = replay_label_of(network, below(drill, network->neuron_count));
    return mainsight_raises_events(label) ? label : MAINSIGHT_UNKNOWN;
}

static void move_machine(replay_drill_t *drill, mainsight_t *sensor, mainsight_group_t group) {
    const mainsight_network_t *const network = &mainsight_networks[group];
    mainsight_machine_t *const machine = mainsight_machine_of(sensor, group);
    if (network->input_count == 0 || below(drill, 2)) {
        return;
    }
    mainsight_run_begin(sensor, &machine->run, any_class(drill, network), 0);
    move_run(drill, sensor, &machine->run);
    machine->run.event.magnitude = any_size(drill, 12) * MAINSIGHT_Q12_TO_PU;
    machine->run.event.count = (uint16_t)(1 + any_size(drill, 3));
    machine->run.event.jump = below(drill, 2) ? MAINSIGHT_NO_JUMP : 0;
    machine->heard = (uint32_t)any_time(drill, sensor);
    machine->votes = (uint16_t)(1 + any_size(drill, 4));
    machine->state = (uint8_t)below(drill, MAINSIGHT_FADING + 1);
    machine->run.announced = machine->state != MAINSIGHT_RISING;
}

static void move_train(replay_drill_t *drill, mainsight_t *sensor) {
    mainsight_train_t *const train = &sensor->train;
    const mainsight_network_t *const network = &mainsight_networks[MAINSIGHT_GROUP_TRANSIENT];
    if (network->input_count == 0 || below(drill, 2)) {
        train->spacing = train->count = 0;
        return;
    }
    train->label = any_class(drill, network);
    train->reading.start = any_time(drill, sensor);
    train->reading.end = train->reading.start + 1;
    train->spacing = (uint8_t)(1 + below(drill, 3));
    train->count = (uint8_t)below(drill, 3);
    train->age = (uint8_t)below(drill, 48);
    train->since = (uint8_t)any_size(drill, 5);
    train->peak = (uint16_t)about(drill, ONE_OF(drill, sensor->history.halves).peak);
}

/* Returns an Urms(1/2) that is on one of the limits of the innermost event. */
static uint32_t move_levels(replay_drill_t *drill, mainsight_t *sensor) {
    const mainsight_thresholds_t *const thresholds = &sensor->settings.thresholds;
    mainsight_levels_t *const levels = &sensor->levels;
    mainsight_excursion_t *const inner = &levels->open[mainsight_max(levels->depth - 1, 0)];
    if (below(drill, 4) == 0) {
        levels->edges = UINT32_C(1) << below(drill, 32);
        levels->quiet = (uint8_t)any_size(drill, 6);
    }
    if (levels->depth != 0 && below(drill, 2)) {
        move_run(drill, sensor, &inner->run);
        inner->strayed = (uint8_t)below(drill, MAINSIGHT_LINE_HZ);
    }
    const uint32_t step = thresholds->step - thresholds->step / 32;
    const uint32_t marks[] = {inner->threshold, inner->plateau, inner->run.event.magnitude,
                              (uint32_t)ONE_OF(drill, sensor->history.halves).rms *
                                  MAINSIGHT_Q12_TO_PU};
    const uint32_t gaps[] = {0,        thresholds->hysteresis, 2 * thresholds->hysteresis, step,
                             step / 2, MAINSIGHT_PU / 50};
    const uint32_t mark = ONE_OF(drill, marks);
    const uint32_t gap = ONE_OF(drill, gaps);
    return about(drill, below(drill, 2) || gap > mark ? mark + gap : mark - gap);
}

static void add_gauges(replay_drill_t *drill, const mainsight_t *sensor) {
    replay_sum_t *const sum = &drill->sum;
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    const mainsight_gauge_t gauge = (mainsight_gauge_t)below(drill, MAINSIGHT_GAUGE_JUMP + 1);
    const mainsight_reading_t readings[] = {mainsight_read_burst(sensor, MAINSIGHT_GAUGE_JUMP),
                                            mainsight_read_burst(sensor, gauge),
                                            mainsight_read_window(sensor, gauge, below(drill, 2))};
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        ADD(readings[i].start);
        ADD(readings[i].end);
        ADD(readings[i].size);
        ADD(readings[i].frequency_mhz);
        ADD(readings[i].jump);
    }
    ADD(mainsight_transients_read_as(sensor, gauge));
    ADD(mainsight_changes_speed(half, mainsight_cycles_period(&sensor->cycles)));
    ADD(mainsight_sudden_jump(half, mainsight_cycles_period(&sensor->cycles)).sure);
    ADD(mainsight_unsteadiness_elsewhere(half));
    ADD(mainsight_is_near_edge(sensor, UINT32_C(1) << below(drill, 12)));
    ADD(mainsight_lasting_unsteadiness(half));
    ADD(mainsight_is_slipping(sensor));
    ADD(mainsight_modulation_rests(sensor));
    ADD(mainsight_cycles_wrong_line(&sensor->cycles));
    ADD(mainsight_cycles_even_size(&sensor->cycles));
}

static void try_once(replay_drill_t *drill, bool burst) {
    mainsight_t sensor = drill->of.sensor;
    uint16_t labels[MAINSIGHT_GROUPS] = {MAINSIGHT_HEALTHY};
    replay_sum_t *const sum = &drill->sum;
    mainsight_listen(&sensor, NULL, NULL);
    if (below(drill, 8) == 0) {
        sensor.origin = any_time(drill, &sensor);
    }
    if (below(drill, 8) == 0) {
        const uint32_t percent = 81 + below(drill, 42);
        sensor.cycles.length = (int32_t)about(drill, MAINSIGHT_NOMINAL_HALF / 100 * percent);
    }
    sensor.cycles.even_cosine += any_signed(drill, 17);
    move_history(drill, &sensor.history);
    move_train(drill, &sensor);
    for (int group = MAINSIGHT_GROUP_TRANSIENT; group <= MAINSIGHT_GROUP_MODULATION; group++) {
        move_machine(drill, &sensor, (mainsight_group_t)group);
    }
    const uint32_t rms = move_levels(drill, &sensor);
    add_gauges(drill, &sensor);

    const uint32_t stage = burst ? 0 : below(drill, 4);
    if (stage == 0) {
        mainsight_transients_judge(&sensor);
    } else if (stage == 1) {
        mainsight_groups_judge_frame(&sensor, labels);
    } else if (stage == 2) {
        mainsight_burst_measure(&sensor, moved(drill, sensor.history.noise));
        mainsight_levels_retract(&sensor.levels);
    } else {
        mainsight_groups_finish(&sensor, mainsight_flutters(&sensor));
    }
    mainsight_levels_judge(&sensor, rms);
    ADD_ALL(labels)
    replay_add_sensor(sum, &sensor);
}

void replay_drill_events(replay_drill_t *drill) {
    const mainsight_t *const sensor = &drill->of.sensor;
    if (!sensor->sensing) {
        return;
    }
    try_once(drill, false);
    if (mainsight_is_burst(&sensor->history.halves[MAINSIGHT_JUDGED])) {
        for (int trial = 0; trial < TRIALS_OF_BURST; trial++) {
            try_once(drill, true);
        }
    }
}
