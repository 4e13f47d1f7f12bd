/* Asks each group of conditions its question, and gives the answer to its state machine. */
#include "mainsight_events.h"

#define FRAME MAINSIGHT_FRAME_SAMPLES
#define FRAMES MAINSIGHT_WINDOW_FRAMES
#define HALVES MAINSIGHT_WINDOW_HALVES

/* The wave is judged from 0.2 pu up, with room for the error of Urms(1/2). */
#define LOWEST_JUDGED MAINSIGHT_PER_MILLE(185)

/* Half cycles after a level event in which the wave is still changing because of it. */
#define WAKE 4

/* Cycles from a change of shape to the end of the first cycle with the new verdict. */
#define SHAPE_LAG (MAINSIGHT_SHAPE_CYCLES / 2 + 2)

/* Of Urms(1/2) in a level event with an overshoot, or a second stage. */
#define MOST_SWINGS_OF_FAULT 3

/* A frequency must be off for this long. The tracker needs part of a second to see it. */
#define FREQUENCY_VOTES (MAINSIGHT_LINE_HZ * 4 / 5)

bool mainsight_is_misled(const mainsight_t *sensor) {
    uint16_t flags = 0;
    for (size_t i = 0; i < FRAMES; i++) {
        flags |= sensor->history.frames[i].flags;
    }
    return sensor->spoiled > 0 || (flags & MAINSIGHT_WRONG_LINE);
}

bool mainsight_is_alive(const mainsight_half_t *first, const mainsight_half_t *last) {
    while (first <= last && first->rms >= LOWEST_JUDGED) {
        first++;
    }
    return first > last;
}

/* ---- Shape and modulation */

/* The shape is a median of five cycles, so it takes three that have mains: the oldest, or the
 * latest and the one that their steady wave comes from. Other features need the whole window. */
static bool has_mains(const mainsight_t *sensor, mainsight_group_t group) {
    const mainsight_half_t *const latest = &sensor->history.halves[MAINSIGHT_LATEST];
    if (group != MAINSIGHT_GROUP_SHAPE || mainsight_networks[group].sees_edges) {
        return mainsight_is_alive(sensor->history.halves, latest);
    }
    return mainsight_is_alive(latest - 10, latest - 4) || mainsight_is_alive(latest - 8, latest);
}

/* The first medians are still those of the warm-up's last cycle. */
static bool is_blind(const mainsight_t *sensor, mainsight_group_t group) {
    const bool early =
        sensor->position - sensor->origin <= (uint64_t)MAINSIGHT_SHAPE_CYCLES / 2 * FRAME;
    return early || !has_mains(sensor, group) || mainsight_is_misled(sensor) ||
           (mainsight_networks[group].sees_edges && sensor->levels.quiet <= HALVES + WAKE);
}

bool mainsight_shape_is_setting_in(const mainsight_t *sensor) {
    if (sensor->machines[MAINSIGHT_GROUP_SHAPE - 1].state != MAINSIGHT_RISING) {
        return false;
    }
    const mainsight_gauge_t gauge = mainsight_gauge_of(sensor, MAINSIGHT_GROUP_SHAPE);
    return gauge == MAINSIGHT_GAUGE_DEPTH || gauge == MAINSIGHT_GAUGE_DISTORTION;
}

/* Chatter leaves no steady wave to judge, and must not end a shape while its train is held back.
 * But a bridge that starts with a ring jitters too. */
static bool is_drowned(const mainsight_t *sensor, mainsight_group_t group,
                       const mainsight_vote_t *vote) {
    const bool running = sensor->machines[group - 1].state >= MAINSIGHT_ACTIVE;
    const bool drowns =
        mainsight_has_rings(sensor, MAINSIGHT_GROUP_TRANSIENT)
            ? running || vote->rule.gauge != MAINSIGHT_GAUGE_DEPTH
            : running && sensor->train.count != 0 && vote->rule.gauge == MAINSIGHT_GAUGE_RING;
    return group == MAINSIGHT_GROUP_SHAPE && drowns && mainsight_chatters(sensor);
}

/* A condition near the border of two classes must stay one event, whichever wins each cycle. So
 * must one that is misnamed while its onset is in view. */
static bool is_rival(const mainsight_t *sensor, mainsight_group_t group,
                     const mainsight_event_t *running) {
    const mainsight_verdict_t *const verdict = &sensor->verdicts[group];
    const bool sees_onset = sensor->position - running->start <= MAINSIGHT_WINDOW_SAMPLES + FRAME;
    return verdict->label != running->label && !sees_onset &&
           mainsight_distance_to_class(sensor->features, group, running->label) / 8 * 7 >
               verdict->distance;
}

/* What the noise alone may read as, in Q12 pu. */
static int32_t size_of_noise(const mainsight_history_t *history, mainsight_gauge_t gauge) {
    const int32_t noise = history->noise;
    switch (gauge) {
    case MAINSIGHT_GAUGE_MODULATION:
        return mainsight_relative(noise * 3 / 8, history->halves[MAINSIGHT_LATEST].rms);
    case MAINSIGHT_GAUGE_DEPTH:
        return 4 * noise;
    case MAINSIGHT_GAUGE_SPIKE:
        return noise * 17 / 4;
    case MAINSIGHT_GAUGE_RING: /* rings that keep no time with the mains are themselves the noise */
        return mainsight_is_clear(history->views.ring) ? 0 : noise * 17 / 4;
    default: /* a class of the user's may be a noise */
        return 0;
    }
}

/* Deep flicker makes edges of its own, so only edges in an uneven window make it rough. */
static uint8_t doubt_of(const mainsight_history_t *history, mainsight_gauge_t gauge, bool edges) {
    if (gauge != MAINSIGHT_GAUGE_MODULATION) {
        return edges ? MAINSIGHT_ROUGH : MAINSIGHT_CLEAN;
    }
    const bool uneven = mainsight_is_uneven(history->halves);
    if ((edges && uneven) || mainsight_swings_once(history)) {
        return MAINSIGHT_ROUGH;
    }
    return edges || uneven ? MAINSIGHT_UNEVEN : MAINSIGHT_CLEAN;
}

/* Completes a vote that has its kind and its rule. */
static void read_condition(const mainsight_t *sensor, mainsight_group_t group,
                           mainsight_vote_t *vote) {
    const bool sees_edges = mainsight_networks[group].sees_edges;
    const mainsight_gauge_t gauge = (mainsight_gauge_t)vote->rule.gauge;
    const bool edges = (sensor->levels.edges & ((UINT32_C(4) << HALVES) - 1)) != 0;
    vote->reading = mainsight_read_window(sensor, gauge, sees_edges);
    vote->doubt = doubt_of(&sensor->history, gauge, edges);
    mainsight_vote_require(vote, size_of_noise(&sensor->history, gauge) +
                                     mainsight_transients_read_as(sensor, gauge));
    if (vote->kind == MAINSIGHT_VOTE_RIVAL && group == MAINSIGHT_GROUP_SHAPE && !sees_edges) {
        /* Its gauge also reads the shape before it, but the verdict lags by little. */
        const uint64_t earliest = sensor->position - (uint64_t)SHAPE_LAG * FRAME;
        vote->reading.start = vote->reading.start > earliest ? vote->reading.start : earliest;
    }
    const mainsight_train_t *const train = &sensor->train;
    if (train->count != 0 && train->label == vote->rule.label &&
        train->reading.start < vote->reading.start) {
        vote->reading.start = train->reading.start; /* its first cycles were held back */
    }
    /* A dip is like one swing of flicker for as long as it is in view. */
    if (group == MAINSIGHT_GROUP_MODULATION && (edges || vote->doubt == MAINSIGHT_ROUGH)) {
        vote->rule.votes = (uint8_t)mainsight_min(2 * vote->rule.votes, UINT8_MAX);
    }
}

/* Returns the class that the group has now, if any. */
static uint16_t judge_condition(mainsight_t *sensor, mainsight_group_t group) {
    const mainsight_network_t *const network = &mainsight_networks[group];
    mainsight_machine_t *const machine = mainsight_machine_of(sensor, group);
    const uint16_t label = sensor->verdicts[group].label;
    const bool running = machine->state >= MAINSIGHT_ACTIVE;
    mainsight_vote_t vote = {.kind = MAINSIGHT_VOTE_NONE, .time = sensor->position};
    vote.hold = (uint32_t)network->hold_cycles * FRAME;
    if (mainsight_raises_events(label)) {
        const bool rival = running && is_rival(sensor, group, &machine->run.event);
        vote.kind = rival ? MAINSIGHT_VOTE_RIVAL : MAINSIGHT_VOTE_FOR;
        vote.rule = mainsight_rule_of(network, label);
        read_condition(sensor, group, &vote);
    }
    const bool named =
        mainsight_raises_events(label) && (running || mainsight_vote_is_large(&vote));
    if (is_blind(sensor, group) || is_drowned(sensor, group, &vote)) {
        vote.kind = MAINSIGHT_VOTE_BLIND;
    } else {
        mainsight_observe(sensor, group);
    }
    mainsight_machine_step(sensor, machine, &vote);
    return named && (vote.kind != MAINSIGHT_VOTE_BLIND || network->sees_edges) ? label
                                                                               : MAINSIGHT_HEALTHY;
}

/* ---- Frequency */

static void judge_frequency(mainsight_t *sensor) {
    const mainsight_cycles_t *const cycles = &sensor->cycles;
    const uint32_t threshold = sensor->settings.thresholds.frequency;
    mainsight_vote_t vote = {.kind = MAINSIGHT_VOTE_NONE, .time = sensor->position};
    vote.hold = MAINSIGHT_WINDOW_SAMPLES;
    const uint32_t gap = (uint32_t)mainsight_abs(cycles->length - MAINSIGHT_NOMINAL_HALF);
    const uint32_t deviation = mainsight_divide(gap << 12, (uint32_t)cycles->length >> 4);
    if (cycles->live == 0 || mainsight_cycles_wrong_line(cycles)) {
        vote.kind = MAINSIGHT_VOTE_BLIND;
    } else if (deviation > threshold - threshold / 8) {
        /* The tracker follows about two cycles behind the supply. */
        const uint64_t seen =
            mainsight_recent(sensor, (uint16_t)(sensor->position - FRAME - FRAME)); /* wraps */
        vote.kind = MAINSIGHT_VOTE_FOR;
        vote.rule = (mainsight_rule_t){
            MAINSIGHT_FREQUENCY, (uint16_t)(threshold / MAINSIGHT_Q12_TO_PU), FREQUENCY_VOTES, 0};
        vote.reading = (mainsight_reading_t){seen, seen, deviation,
                                             mainsight_period_to_mhz((uint32_t)cycles->length >> 1),
                                             MAINSIGHT_NO_JUMP};
    }
    mainsight_machine_step(sensor, mainsight_machine_of(sensor, MAINSIGHT_GROUP_FREQUENCY), &vote);
}

static void ask(mainsight_t *sensor, mainsight_group_t group) {
    if (mainsight_networks[group].input_count != 0) {
        mainsight_classify(sensor, group);
    }
}

/* Brings the features and the verdicts up to date, but for those that rest. */
static void ask_conditions(mainsight_t *sensor) {
    const bool shape_rests = mainsight_shape_rests(sensor);
    const bool modulation_rests = mainsight_modulation_rests(sensor);
    const uint16_t before = sensor->verdicts[MAINSIGHT_GROUP_SHAPE].label;
    if (!shape_rests) {
        mainsight_features_of_window(sensor);
    }
    if (!modulation_rests) {
        mainsight_features_of_swings(sensor);
        ask(sensor, MAINSIGHT_GROUP_MODULATION);
    }
    if (!shape_rests || !modulation_rests) { /* a class of the user's may depend on the swings */
        ask(sensor, MAINSIGHT_GROUP_SHAPE);
    }
    if (sensor->verdicts[MAINSIGHT_GROUP_SHAPE].label != before) {
        mainsight_wake(sensor, MAINSIGHT_SETTLING_FRAMES);
    }
}

void mainsight_groups_judge_frame(mainsight_t *sensor, uint16_t labels[MAINSIGHT_GROUPS]) {
    ask_conditions(sensor);
    if (mainsight_networks[MAINSIGHT_GROUP_LEVEL].input_count != 0) {
        mainsight_classify(sensor, MAINSIGHT_GROUP_LEVEL);
        const uint16_t label = sensor->verdicts[MAINSIGHT_GROUP_LEVEL].label;
        if (mainsight_levels_name(sensor, label)) {
            labels[MAINSIGHT_GROUP_LEVEL] = label > MAINSIGHT_UNKNOWN ? label : MAINSIGHT_HEALTHY;
            mainsight_observe(sensor, MAINSIGHT_GROUP_LEVEL);
        }
    }
    for (int group = MAINSIGHT_GROUP_SHAPE; group <= MAINSIGHT_GROUP_MODULATION; group++) {
        if (mainsight_networks[group].input_count != 0) {
            labels[group] = judge_condition(sensor, (mainsight_group_t)group);
        }
    }
    judge_frequency(sensor);
}

/* ---- The end of the data */

/* A fault that arcs swings too. So a level event is looked past only in a capture that is too short
 * to show anything else. */
bool mainsight_flutters(const mainsight_t *sensor) {
    const mainsight_history_t *const history = &sensor->history;
    if (sensor->levels.edges == 0) {
        return !mainsight_swings_once(history);
    }
    const int32_t least = MAINSIGHT_LEAST_SWING + history->noise / 3;
    return sensor->position - sensor->origin <= MAINSIGHT_WINDOW_SAMPLES + (uint64_t)3 * FRAME &&
           mainsight_count_swings(history->halves, least) > MOST_SWINGS_OF_FAULT;
}

/* A condition that is there as the data or the mains ends gets the votes that it was sure of. The
 * shape's medians lag by two cycles, and a transient stays in a whole window's view. A capture that
 * is little more than a window long has had its only full view of the modulation. */
static bool was_cut_short(const mainsight_t *sensor, mainsight_group_t group, bool flutters) {
    const mainsight_machine_t *const machine = &sensor->machines[group - 1];
    /* Wraps: `heard` is a time in 32 bits. */
    if (group == MAINSIGHT_GROUP_FREQUENCY || machine->heard != (uint32_t)sensor->position) {
        return false;
    }
    const mainsight_network_t *const network = &mainsight_networks[group];
    const mainsight_event_t *const event = &machine->run.event;
    if (group == MAINSIGHT_GROUP_MODULATION) {
        const uint64_t viewed = (uint64_t)(machine->votes + FRAMES) * FRAME;
        const uint64_t whole = sensor->position - sensor->origin;
        /* A shape that comes or goes moves the RMS too. */
        const mainsight_run_t *const shape = &sensor->machines[MAINSIGHT_GROUP_SHAPE - 1].run;
        const bool passing = shape->announced && shape->event.length + FRAME < whole;
        return viewed > whole && !passing && flutters;
    }
    return machine->votes + MAINSIGHT_SHAPE_CYCLES / 2 >=
               mainsight_rule_of(network, event->label).votes ||
           (network->sees_edges && event->length < FRAME);
}

void mainsight_groups_finish(mainsight_t *sensor, bool flutters) {
    if (mainsight_machine_of(sensor, MAINSIGHT_GROUP_SHAPE)->state != MAINSIGHT_RISING ||
        !was_cut_short(sensor, MAINSIGHT_GROUP_SHAPE, flutters)) {
        mainsight_transients_finish(sensor);
    }
    for (int index = MAINSIGHT_GROUP_TRANSIENT; index < MAINSIGHT_GROUPS; index++) {
        const mainsight_group_t group = (mainsight_group_t)index;
        mainsight_machine_t *const machine = mainsight_machine_of(sensor, group);
        mainsight_run_t *const run = &machine->run;
        const bool rising = machine->state == MAINSIGHT_RISING;
        if (machine->state == MAINSIGHT_IDLE ||
            (rising && !was_cut_short(sensor, group, flutters))) {
            machine->state = MAINSIGHT_IDLE;
            continue;
        }
        /* A condition's last reading can stop a little short of the data. */
        const uint32_t slack = group == MAINSIGHT_GROUP_MODULATION ? FRAMES / 2 : 2;
        const bool lasts =
            mainsight_run_stop(run) + (uint64_t)slack * FRAME + FRAME / 2 >= sensor->position;
        if (group != MAINSIGHT_GROUP_TRANSIENT && lasts && run->event.length > FRAME) {
            run->event.flags |= MAINSIGHT_OPEN;
            mainsight_run_extend(run, sensor->position);
        }
        mainsight_run_end(sensor, run);
        machine->state = MAINSIGHT_IDLE;
    }
}
