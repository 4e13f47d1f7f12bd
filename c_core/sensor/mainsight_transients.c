/* Asks the transient network about each burst, and counts the repeats that are not new.
 *
 * What comes again in the next cycle may be the onset of a condition, and the network calls it
 * healthy. If it stops before the shape group has made an event of it, it was a train of
 * transients after all. */
#include "mainsight_events.h"

#define GROUP MAINSIGHT_GROUP_TRANSIENT
#define NETWORK (&mainsight_networks[GROUP])
#define FRAME MAINSIGHT_FRAME_SAMPLES
#define LEAST_TRAIN MAINSIGHT_PER_MILLE(140)
#define LONGEST_TRAIN 20 /* half cycles, as is the next */
#define TRAIN_GAP 4

/* A transient at the edge of a level event is part of that event. So is one in the first cycle of
 * data that begins with a steady condition, which the warm-up may not have shown in full. */
static bool is_apart(const mainsight_t *sensor, const mainsight_half_t *half) {
    const bool began_earlier = (uint16_t)(half[-1].last - half->first) < MAINSIGHT_HALF_CAPACITY;
    const bool at_onset = sensor->machines[MAINSIGHT_GROUP_SHAPE - 1].state != MAINSIGHT_IDLE &&
                          mainsight_recent(sensor, half->first) - sensor->origin < FRAME;
    return mainsight_is_alive(half - 2, half + 2) && !at_onset && !mainsight_is_misled(sensor) &&
           !mainsight_levels_near_edge(&sensor->levels, MAINSIGHT_HINDSIGHT + began_earlier);
}

/* Whether a shape event explains a peak at `time`: it has peaks of its own, or it began there. */
static bool is_explained(const mainsight_t *sensor, uint64_t time) {
    const mainsight_machine_t *const shape = &sensor->machines[MAINSIGHT_GROUP_SHAPE - 1];
    const mainsight_event_t *const event = &shape->run.event;
    return shape->state >= MAINSIGHT_ACTIVE &&
           (event->start + (uint64_t)2 * FRAME >= time ||
            mainsight_rule_of(&mainsight_networks[MAINSIGHT_GROUP_SHAPE], event->label).gauge !=
                MAINSIGHT_GAUGE_DISTORTION);
}

/* The peak of a half cycle that has something of this size, where the cycle before had not. */
static int32_t peak_with(const mainsight_half_t *half, int32_t size) {
    return half[-2].peak + size * 5 / 8;
}

static void read_burst(const mainsight_t *sensor, uint16_t label, mainsight_vote_t *vote) {
    vote->rule = mainsight_rule_of(NETWORK, label);
    vote->reading = mainsight_read_burst(sensor, (mainsight_gauge_t)vote->rule.gauge);
}

/* The nearest class with a peak, had the burst come only once. */
static MAINSIGHT_NOINLINE uint16_t class_if_alone(const mainsight_t *sensor) {
    mainsight_half_t halves[MAINSIGHT_WINDOW_HALVES];
    for (int i = 0; i < MAINSIGHT_WINDOW_HALVES; i++) {
        halves[i] = sensor->history.halves[i];
        if (i > MAINSIGHT_JUDGED) {
            halves[i].distortion = halves[MAINSIGHT_JUDGED - 2].distortion;
            halves[i].passed = halves[MAINSIGHT_JUDGED].novelty_rms;
            halves[i].novelty_rms = 0;
        }
    }
    int16_t features[MAINSIGHT_FEATURE_COUNT];
    mainsight_features_of_burst(sensor, halves + MAINSIGHT_JUDGED, features);
    uint16_t nearest = MAINSIGHT_UNKNOWN;
    uint32_t least = UINT32_MAX;
    for (uint16_t label = MAINSIGHT_UNKNOWN + 1; label < MAINSIGHT_CLASS_COUNT; label++) {
        const uint32_t distance = mainsight_distance_to_class(features, GROUP, label);
        if (distance < least && mainsight_rule_of(NETWORK, label).gauge != MAINSIGHT_GAUGE_JUMP) {
            least = distance;
            nearest = label;
        }
    }
    return nearest;
}

/* A burst may have begun in the half cycle before its own. */
static int32_t peak_up_to(const mainsight_half_t *half) {
    return mainsight_max(half[-1].peak, half->peak);
}

static void begin_train(mainsight_t *sensor, const mainsight_half_t *half, mainsight_vote_t vote) {
    const int32_t peak = peak_with(half, half->novelty);
    const bool sharp = half->novelty >= LEAST_TRAIN && half->novelty / 7 > half->novelty_rms / 4;
    if (sharp && peak_up_to(half) > peak && peak_up_to(half + 2) > peak &&
        sensor->train.count == 0) {
        read_burst(sensor, class_if_alone(sensor), &vote);
        sensor->train = (mainsight_train_t){
            .reading = vote.reading, .label = vote.rule.label, .peak = (uint16_t)peak, .count = 1};
    }
}

static void judge_burst(mainsight_t *sensor, const mainsight_half_t *half, mainsight_vote_t *vote) {
    mainsight_features_of_burst(sensor, half, sensor->features);
    mainsight_classify(sensor, GROUP);
    if (!is_apart(sensor, half)) {
        return;
    }
    mainsight_observe(sensor, GROUP);
    if (!mainsight_raises_events(sensor->verdicts[GROUP].label)) {
        begin_train(sensor, half, *vote);
        return;
    }
    read_burst(sensor, sensor->verdicts[GROUP].label, vote);
    /* A jump is from the phase before it, which at the very start is only the warm-up's. */
    const bool founded =
        vote->rule.gauge != MAINSIGHT_GAUGE_JUMP || vote->time - sensor->origin >= FRAME / 2;
    if (founded && mainsight_vote_is_large(vote)) {
        vote->kind = MAINSIGHT_VOTE_FOR;
    }
}

static mainsight_vote_t no_vote(const mainsight_t *sensor) {
    return (mainsight_vote_t){
        .time = mainsight_recent(sensor, sensor->history.halves[MAINSIGHT_JUDGED].first),
        .kind = MAINSIGHT_VOTE_NONE,
        .hold = (uint32_t)NETWORK->hold_cycles * FRAME - FRAME / 4,
        .count = 1,
    };
}

static void end_train(mainsight_t *sensor) {
    mainsight_train_t *const train = &sensor->train;
    mainsight_vote_t vote = no_vote(sensor);
    vote.time = train->reading.start;
    vote.reading = train->reading;
    vote.kind = MAINSIGHT_VOTE_FOR;
    vote.rule = mainsight_rule_of(NETWORK, train->label);
    vote.count = train->count;
    train->count = 0;
    mainsight_machine_step(sensor, mainsight_machine_of(sensor, GROUP), &vote);
}

static void follow_train(mainsight_t *sensor, const mainsight_half_t *half) {
    mainsight_train_t *const train = &sensor->train;
    const bool rising =
        mainsight_machine_of(sensor, MAINSIGHT_GROUP_SHAPE)->state == MAINSIGHT_RISING;
    train->age++;
    if (half->peak > train->peak) {
        train->count++;
        train->last = train->age;
        train->reading.end = mainsight_recent(sensor, half->last) + 1;
    }
    const bool lasts = train->last > LONGEST_TRAIN || train->age > 2 * LONGEST_TRAIN;
    if (lasts || !is_apart(sensor, half) || is_explained(sensor, train->reading.start)) {
        train->count = 0;
    } else if (train->age - train->last >= TRAIN_GAP && !rising) {
        end_train(sensor);
    }
}

/* What comes again after just two cycles is not new either, but it adds to the running event. */
static void find_echo(mainsight_t *sensor, const mainsight_half_t *half, mainsight_vote_t *vote) {
    const mainsight_machine_t *const machine = mainsight_machine_of(sensor, GROUP);
    const mainsight_event_t *const event = &machine->run.event;
    const int32_t peak = peak_with(half, (int32_t)(event->magnitude / MAINSIGHT_Q12_TO_PU));
    if (machine->state >= MAINSIGHT_ACTIVE && half->peak > peak && half[-4].peak > peak &&
        is_apart(sensor, half) && !is_explained(sensor, vote->time)) {
        read_burst(sensor, event->label, vote);
        vote->reading.end = mainsight_recent(sensor, half->last) + 1;
        vote->kind = MAINSIGHT_VOTE_FOR;
    }
}

void mainsight_transients_judge(mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    if (NETWORK->input_count == 0) {
        return;
    }
    if (sensor->train.count != 0) {
        follow_train(sensor, half);
    }
    mainsight_vote_t vote = no_vote(sensor);
    if (mainsight_is_burst(half)) {
        judge_burst(sensor, half, &vote);
    }
    if (vote.kind == MAINSIGHT_VOTE_NONE) {
        find_echo(sensor, half, &vote);
    }
    mainsight_machine_step(sensor, mainsight_machine_of(sensor, GROUP), &vote);
}

void mainsight_transients_finish(mainsight_t *sensor) {
    if (sensor->train.count != 0 && sensor->train.age - sensor->train.last >= 2) {
        end_train(sensor);
    }
}
