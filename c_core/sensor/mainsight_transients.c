/* Asks the transient network about each burst, and counts the repeats that are not new.
 *
 * What comes again within two cycles, at the same phase, is no burst. So each transient begins a
 * train, which counts the later half cycles that have a peak like its own.
 *
 * What comes again in the very next cycle may be the onset of a condition, and the network calls it
 * healthy. Such a train is held back. If it stops before the shape group has made an event of it,
 * it was transients after all. */
#include "mainsight_events.h"

#define GROUP MAINSIGHT_GROUP_TRANSIENT
#define NETWORK (&mainsight_networks[GROUP])
#define FRAME MAINSIGHT_FRAME_SAMPLES
#define LEAST_TRAIN MAINSIGHT_PER_MILLE(140)
#define LARGEST_SEAM MAINSIGHT_PER_MILLE(160)
#define LONGEST_TRAIN 20 /* half cycles, as are the rest */
#define TRAIN_GAP 4

/* A train's spacing. One transient on a zero crossing shows in two half cycles, in either or both.
 */
enum {
    EVERY_HALF = 1,
    EVERY_CYCLE,
    EVERY_SECOND_CYCLE
};

/* A transient at the edge of a level event is part of that event. So is one in the first cycle of
 * data that begins with a steady condition, which the warm-up may not have shown in full. */
static bool is_apart(const mainsight_t *sensor, const mainsight_half_t *half, uint32_t edges) {
    const bool at_onset = sensor->machines[MAINSIGHT_GROUP_SHAPE - 1].state != MAINSIGHT_IDLE &&
                          mainsight_recent(sensor, half->first) - sensor->origin < FRAME;
    return mainsight_is_alive(half - 2, half + 2) && !at_onset && !mainsight_is_misled(sensor) &&
           !mainsight_is_near_edge(sensor, edges);
}

/* Of the shape group's event, which must have begun. */
static uint8_t shape_gauge(const mainsight_t *sensor) {
    const uint16_t label = sensor->machines[MAINSIGHT_GROUP_SHAPE - 1].run.event.label;
    return mainsight_rule_of(&mainsight_networks[MAINSIGHT_GROUP_SHAPE], label).gauge;
}

/* Whether a shape event explains a peak at `time`: it has peaks of its own, or it began there. */
static bool is_explained(const mainsight_t *sensor, uint64_t time) {
    const mainsight_machine_t *const shape = &sensor->machines[MAINSIGHT_GROUP_SHAPE - 1];
    return shape->state >= MAINSIGHT_ACTIVE &&
           (shape->run.event.start + (uint64_t)2 * FRAME >= time ||
            shape_gauge(sensor) != MAINSIGHT_GAUGE_DISTORTION);
}

static int32_t power_of(const mainsight_half_t *half) {
    const int32_t distortion = mainsight_min(half->distortion, 2 * MAINSIGHT_PU_Q12);
    return distortion * distortion;
}

/* Whether what a burst adds to the distortion falls by a third in two cycles. The cycle before it
 * may hold the start of the same gust, so the quieter of two is taken. */
static bool dies_away(const mainsight_half_t *half) {
    const int32_t before = mainsight_min(power_of(half - 2), power_of(half - 6));
    return 9 * (power_of(half + 6) - before) < 4 * (power_of(half + 2) - before);
}

/* Noise adds to the highest of a ring's many peaks, and would make an event of a glitch. A ring
 * must also stand above a tone or a gust that begins with it. If what follows dies away, it is the
 * ring itself, and only the noise before it counts. */
static void require_of_ring(const mainsight_history_t *history, mainsight_vote_t *vote) {
    const mainsight_half_t *const half = &history->halves[MAINSIGHT_JUDGED];
    const bool fades = dies_away(half);
    const int32_t before =
        mainsight_max(history->slow_noise >> 4, mainsight_max(half[-2].noise, half[-3].noise));
    const int32_t noise = fades ? before : mainsight_max(before, history->noise);
    mainsight_vote_require(vote, vote->rule.least_pu_q12 + noise * 3 / 2);
    mainsight_vote_require(vote, fades ? 0 : 2 * mainsight_lasting_unsteadiness(half));
}

/* A recording's warm-up is made of its first cycles, so a tone breaks where they join. In the two
 * cycles that see those seams, a burst must stand above what the later cycles differ by. */
static int32_t size_of_seam(const mainsight_t *sensor, uint64_t time) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    const int32_t later = mainsight_min(mainsight_max(half[3].unsteady, half[4].unsteady),
                                        mainsight_max(half[5].unsteady, half[6].unsteady));
    return time - sensor->origin < (uint64_t)5 * FRAME / 2 ? mainsight_min(3 * later, LARGEST_SEAM)
                                                           : 0;
}

static void read_burst(const mainsight_t *sensor, uint16_t label, mainsight_vote_t *vote) {
    vote->rule = mainsight_rule_of(NETWORK, label);
    if (vote->rule.gauge == MAINSIGHT_GAUGE_RING) {
        require_of_ring(&sensor->history, vote);
    }
    vote->reading = mainsight_read_burst(sensor, (mainsight_gauge_t)vote->rule.gauge);
    mainsight_vote_require(vote, size_of_seam(sensor, vote->reading.start));
}

/* The nearest class with a peak, had the burst come only once. */
static MAINSIGHT_NOINLINE uint16_t class_if_alone(const mainsight_t *sensor) {
    mainsight_half_t halves[MAINSIGHT_WINDOW_HALVES];
    for (int i = 0; i < MAINSIGHT_WINDOW_HALVES; i++) {
        halves[i] = sensor->history.halves[i];
        if (i > MAINSIGHT_JUDGED) {
            halves[i].distortion = halves[MAINSIGHT_JUDGED - 2].distortion;
            halves[i].unsteady = halves[MAINSIGHT_JUDGED - 2].unsteady;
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

static mainsight_vote_t no_vote(const mainsight_t *sensor) {
    return (mainsight_vote_t){
        .time = mainsight_recent(sensor, sensor->history.halves[MAINSIGHT_JUDGED].first),
        .kind = MAINSIGHT_VOTE_NONE,
        .hold = (uint32_t)NETWORK->hold_cycles * FRAME - FRAME / 4,
        .count = 1,
    };
}

/* ---- Trains */

/* A long ring is no repeat of itself, so there must be a quiet cycle between two that far apart. */
static void count_repeat(mainsight_t *sensor, const mainsight_half_t *half) {
    mainsight_train_t *const train = &sensor->train;
    const bool rings_on = train->spacing == EVERY_SECOND_CYCLE && half[-2].peak > train->peak;
    train->age++;
    if (++train->since < train->spacing || half->peak <= train->peak || rings_on) {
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

/* `held` is 1 if the burst itself is in no event yet. */
static void begin_train(mainsight_t *sensor, const mainsight_half_t *half,
                        const mainsight_vote_t *vote, uint8_t spacing, uint8_t held) {
    const mainsight_half_t *at = first_like(half);
    /* One near a zero crossing sways nothing, while those before it are still in the window. */
    const bool follows = mainsight_machine_of(sensor, GROUP)->state != MAINSIGHT_IDLE;
    const int32_t earlier = follows ? sensor->train.sway - sensor->train.sway / 16 : 0;
    sensor->train = (mainsight_train_t){.reading = vote->reading,
                                        .label = vote->rule.label,
                                        .peak = (uint16_t)peak_of_repeat(at),
                                        .sway = (uint16_t)mainsight_max(sway_of(at), earlier),
                                        .spacing = spacing,
                                        .count = held};
    sensor->train.reading.start = mainsight_recent(sensor, at->first);
    while (at != half) {
        count_repeat(sensor, ++at);
    }
}

/* Begins a train if a burst that the network calls healthy is sharp, and comes again at once. */
static void hold_train(mainsight_t *sensor, const mainsight_half_t *half, mainsight_vote_t vote) {
    const mainsight_half_t *const first = first_like(half);
    const int32_t peak = peak_of_repeat(first);
    /* By now the noise is that of a gust which began with this burst. */
    const int32_t least = mainsight_max(LEAST_TRAIN, 5 * (int32_t)sensor->history.noise) +
                          mainsight_rescaled_peak(half);
    const bool sharp = half->novelty >= least && half->novelty / 7 > half->novelty_rms / 4;
    if (sharp && mainsight_max(first[-1].peak, first[0].peak) > peak &&
        mainsight_max(first[2].peak, first[3].peak) > peak) {
        /* Wraps: times are kept in 16 bits. */
        const bool twice = are_alike(first, first + 1) &&
                           (uint16_t)(first[1].last - first->first) > FRAME / 16 * 7;
        read_burst(sensor, class_if_alone(sensor), &vote);
        begin_train(sensor, half, &vote, twice ? EVERY_HALF : EVERY_CYCLE, 1);
    }
}

static void release_train(mainsight_t *sensor) {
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
    count_repeat(sensor, half);
    const bool lasts = train->age - train->since > LONGEST_TRAIN || train->age > 2 * LONGEST_TRAIN;
    const bool stopped = train->since >= TRAIN_GAP && !rising;
    if (lasts || (train->count == 0 && train->since > TRAIN_GAP) ||
        is_explained(sensor, train->reading.start)) {
        train->spacing = train->count = 0;
    } else if (train->count != 0 && (stopped || train->spacing == EVERY_SECOND_CYCLE)) {
        release_train(sensor);
    }
}

/* ---- Bursts */

/* A class of the user's may be a noise that comes in gusts. A burst is one of those if it is near
 * the size of that condition, and within twice what a steady noise of the same power would reach.
 */
static uint16_t size_of_gusts(const mainsight_t *sensor) {
    const mainsight_machine_t *const shape = &sensor->machines[MAINSIGHT_GROUP_SHAPE - 1];
    if (shape->state == MAINSIGHT_IDLE || shape_gauge(sensor) != MAINSIGHT_GAUGE_PEAK) {
        return 0;
    }
    const int32_t size = (int32_t)(shape->run.event.magnitude / MAINSIGHT_Q12_TO_PU);
    return (uint16_t)mainsight_min(size * 3 / 2, (int32_t)sensor->history.noise * 10);
}

/* Only the last bursts of the data can fail this. The edge of a sag is like a spike until the wave
 * is seen to be back, and like a jump until both crests have moved. A ring speaks for itself. */
static bool is_seen_whole(const mainsight_t *sensor, const mainsight_half_t *half,
                          mainsight_gauge_t gauge) {
    /* Wraps: times are kept in 16 bits. */
    const int32_t age = (uint16_t)((uint16_t)sensor->position - half->first);
    const int32_t length = (uint16_t)(half->last - half->first); /* wraps */
    if (gauge == MAINSIGHT_GAUGE_JUMP) {
        return age >= FRAME;
    }
    const int32_t wait = sensor->history.ends_astray
                             ? FRAME
                             : length + mainsight_median(FRAME / 20, FRAME / 4, length);
    return gauge == MAINSIGHT_GAUGE_RING || age >= wait;
}

static void judge_burst(mainsight_t *sensor, const mainsight_half_t *half, uint32_t edges,
                        mainsight_vote_t *vote) {
    const uint16_t label = sensor->verdicts[GROUP].label;
    const bool vacant = sensor->train.count == 0;
    /* Until the tracker has a new frequency, what the fit leaves of the wave is its own error. */
    const bool fitted = !mainsight_changes_speed(half, mainsight_cycles_period(&sensor->cycles));
    mainsight_observe(sensor, GROUP);
    if (!mainsight_raises_events(label)) {
        if (vacant && fitted) {
            hold_train(sensor, half, *vote);
        }
        return;
    }
    read_burst(sensor, label, vote);
    const bool jump = vote->rule.gauge == MAINSIGHT_GAUGE_JUMP;
    const bool gust = half->novelty < size_of_gusts(sensor);
    if (mainsight_vote_is_large(vote) &&
        is_seen_whole(sensor, half, (mainsight_gauge_t)vote->rule.gauge) &&
        (jump ? mainsight_is_new_jump(sensor, edges) : fitted && !gust)) {
        vote->kind = MAINSIGHT_VOTE_FOR;
        if (vacant && !jump) {
            begin_train(sensor, half, vote, EVERY_SECOND_CYCLE, 0);
        }
    }
}

void mainsight_transients_judge(mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    mainsight_train_t *const train = &sensor->train;
    if (NETWORK->input_count == 0) {
        return;
    }
    const bool burst = mainsight_is_burst(half);
    uint32_t swayed = 0;
    if (burst) {
        mainsight_features_of_burst(sensor, half, sensor->features);
        mainsight_classify(sensor, GROUP);
        swayed = mainsight_swayed_edges(sensor);
    }
    const uint32_t edges = sensor->levels.edges & ~swayed;
    mainsight_vote_t vote = no_vote(sensor);
    if ((burst || train->spacing != 0) && is_apart(sensor, half, edges)) {
        if (train->spacing != 0) {
            follow_train(sensor, half);
        }
        if (burst) {
            judge_burst(sensor, half, edges, &vote);
        }
    } else {
        train->spacing = train->count = 0;
    }
    if (swayed != 0 && vote.kind == MAINSIGHT_VOTE_FOR) { /* the jump is the event */
        mainsight_levels_drop_ended(&sensor->levels, swayed);
    }
    mainsight_machine_step(sensor, mainsight_machine_of(sensor, GROUP), &vote);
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
    const bool echoes = train->spacing == EVERY_SECOND_CYCLE;
    return echoes ? (int32_t)(machine->run.event.magnitude / MAINSIGHT_Q12_TO_PU) * 3 / 2 : 0;
}

void mainsight_transients_finish(mainsight_t *sensor) {
    if (sensor->train.count != 0 && sensor->train.since >= 2) {
        release_train(sensor);
    }
}
