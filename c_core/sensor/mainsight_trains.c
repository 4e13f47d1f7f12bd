/* Counts the repeats of a transient, which are not new.
 *
 * What comes again within two cycles, at the same phase, is no burst. So each transient begins a
 * train, which counts the later half cycles that have a peak like its own.
 *
 * What comes again in the very next cycle may be the onset of a condition, and the network calls it
 * healthy. Such a train is held back, as is a ring that goes on. If it stops, or stays unsteady,
 * and the shape group has made no event of it, it was transients after all. */
#include "mainsight_events.h"

#define GROUP MAINSIGHT_GROUP_TRANSIENT
#define FRAME MAINSIGHT_FRAME_SAMPLES
#define LONGEST_TRAIN 20 /* half cycles, as is the next */
#define TRAIN_GAP 4

/* Whether a shape event explains the train: it began there, or it has such peaks of its own. Those
 * of a notch are steady. */
static bool is_explained(const mainsight_t *sensor) {
    if (sensor->machines[MAINSIGHT_GROUP_SHAPE - 1].state < MAINSIGHT_ACTIVE) {
        return false;
    }
    const mainsight_gauge_t gauge = mainsight_gauge_of(sensor, MAINSIGHT_GROUP_SHAPE);
    return mainsight_shape_began_with(sensor, sensor->train.reading.start) ||
           (gauge == MAINSIGHT_GAUGE_DEPTH ? !mainsight_chatters(sensor)
                                           : gauge != MAINSIGHT_GAUGE_DISTORTION);
}

/* A long ring is no repeat of itself, so there must be a quiet cycle between two that far apart. */
static void count_repeat(mainsight_t *sensor, const mainsight_half_t *half) {
    mainsight_train_t *const train = &sensor->train;
    const bool unbroken =
        train->spacing == MAINSIGHT_EVERY_SECOND_CYCLE && half[-2].peak > train->peak;
    train->age++;
    if (++train->since < train->spacing || half->peak <= train->peak || unbroken) {
        return;
    }
    if (train->count++ == 0) {
        train->reading.start = mainsight_recent(sensor, half->first);
        train->age = 0;
    }
    train->reading.end = mainsight_recent(sensor, half->last) + 1;
    train->since = 0;
}

static bool are_alike(const mainsight_half_t *one, const mainsight_half_t *other) {
    return 8 * mainsight_min(one->novelty, other->novelty) >
           5 * mainsight_max(one->novelty, other->novelty);
}

/* The strongest view of a burst may be the next half cycle's, or of the second of two. */
static const mainsight_half_t *first_like(const mainsight_half_t *half) {
    return !are_alike(half - 1, half) ? half : are_alike(half - 2, half) ? half - 2 : half - 1;
}

/* The peak of a half cycle that has this one's burst again. */
static int32_t peak_of_repeat(const mainsight_half_t *half) {
    return mainsight_min(half[-2].peak + (int32_t)half->novelty * 5 / 8, UINT16_MAX);
}

/* A transient is in two values of Urms(1/2), and not in their neighbours. */
static uint16_t sway_of(const mainsight_half_t *half) {
    const int32_t inside = (int32_t)half[0].rms + half[1].rms;
    return (uint16_t)(mainsight_abs(inside - half[-1].rms - half[2].rms) / 2);
}

mainsight_spacing_t mainsight_spacing_of(const mainsight_half_t *half) {
    const mainsight_half_t *const first = first_like(half);
    const int32_t peak = peak_of_repeat(first);
    if (mainsight_max(first[-1].peak, first[0].peak) <= peak ||
        mainsight_max(first[2].peak, first[3].peak) <= peak) {
        return MAINSIGHT_NO_REPEAT;
    }
    /* Wraps: times are kept in 16 bits. */
    const bool twice =
        are_alike(first, first + 1) && (uint16_t)(first[1].last - first->first) > FRAME / 16 * 7;
    return twice ? MAINSIGHT_EVERY_HALF : MAINSIGHT_EVERY_CYCLE;
}

void mainsight_train_begin(mainsight_t *sensor, const mainsight_vote_t *vote,
                           mainsight_spacing_t spacing) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    const mainsight_half_t *at = first_like(half);
    /* One near a zero crossing sways nothing, while those before it are still in the window. */
    const bool follows = mainsight_machine_of(sensor, GROUP)->state != MAINSIGHT_IDLE;
    const int32_t earlier = follows ? sensor->train.sway - sensor->train.sway / 16 : 0;
    sensor->train = (mainsight_train_t){.reading = vote->reading,
                                        .label = vote->rule.label,
                                        .peak = (uint16_t)peak_of_repeat(at),
                                        .sway = (uint16_t)mainsight_max(sway_of(at), earlier),
                                        .spacing = (uint8_t)spacing,
                                        .count = vote->kind != MAINSIGHT_VOTE_FOR};
    sensor->train.reading.start = mainsight_recent(sensor, at->first);
    while (at != half) {
        count_repeat(sensor, ++at);
    }
}

static void release_train(mainsight_t *sensor) {
    mainsight_train_t *const train = &sensor->train;
    mainsight_vote_t vote = mainsight_no_transient(sensor);
    vote.reading = train->reading;
    vote.kind = MAINSIGHT_VOTE_FOR;
    vote.rule = mainsight_rule_of(&mainsight_networks[GROUP], train->label);
    vote.count = train->count;
    train->count = 0;
    mainsight_machine_step(sensor, mainsight_machine_of(sensor, GROUP), &vote);
}

void mainsight_train_follow(mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    mainsight_train_t *const train = &sensor->train;
    const bool rising =
        mainsight_machine_of(sensor, MAINSIGHT_GROUP_SHAPE)->state == MAINSIGHT_RISING;
    count_repeat(sensor, half);
    const bool lasts = train->age - train->since > LONGEST_TRAIN;
    const bool stopped = train->since >= TRAIN_GAP && !rising;
    /* What still differs from cycle to cycle will never be a steady shape. */
    const bool steady = train->since == 0 &&
                        mainsight_max(half[-1].unsteady, half[0].unsteady) < MAINSIGHT_LEAST_TRAIN;
    if ((lasts && steady) || train->age > 2 * LONGEST_TRAIN ||
        (train->count == 0 && train->since > TRAIN_GAP) || is_explained(sensor)) {
        train->spacing = train->count = 0;
    } else if (train->count != 0 &&
               (stopped || (lasts && !rising) || train->spacing == MAINSIGHT_EVERY_SECOND_CYCLE)) {
        release_train(sensor);
    }
}

/* An onset with a level event's edge behind it is as restless as chatter. */
static bool is_chatter(const mainsight_t *sensor) {
    const mainsight_train_t *const train = &sensor->train;
    return train->count >= 3 && mainsight_chatters(sensor) &&
           !mainsight_shape_is_setting_in(sensor) &&
           mainsight_rule_of(&mainsight_networks[GROUP], train->label).gauge ==
               MAINSIGHT_GAUGE_RING;
}

void mainsight_train_break(mainsight_t *sensor) {
    mainsight_train_t *const train = &sensor->train;
    if (is_chatter(sensor) && !is_explained(sensor)) {
        release_train(sensor);
    }
    train->spacing = train->count = 0;
}

/* The steady wave cannot leave out what comes in every second cycle. */
int32_t mainsight_transients_read_as(const mainsight_t *sensor, mainsight_gauge_t gauge) {
    const mainsight_machine_t *const machine = &sensor->machines[GROUP - 1];
    const mainsight_train_t *const train = &sensor->train;
    if (machine->state == MAINSIGHT_IDLE || machine->run.event.count < 2 ||
        gauge == MAINSIGHT_GAUGE_DISTORTION) {
        return 0;
    }
    if (gauge == MAINSIGHT_GAUGE_MODULATION) {
        return mainsight_relative((int32_t)train->sway * 5 / 4,
                                  sensor->history.halves[MAINSIGHT_LATEST].rms);
    }
    const bool echoes = train->spacing == MAINSIGHT_EVERY_SECOND_CYCLE;
    return echoes ? (int32_t)(machine->run.event.magnitude / MAINSIGHT_Q12_TO_PU) * 3 / 2 : 0;
}

void mainsight_transients_finish(mainsight_t *sensor) {
    if (sensor->train.count != 0 && sensor->train.since >= 2) {
        release_train(sensor);
    }
}
