/* Asks the transient network about each burst, and gives the answer to its state machine. */
#include "mainsight_events.h"

#define GROUP MAINSIGHT_GROUP_TRANSIENT
#define NETWORK (&mainsight_networks[GROUP])
#define FRAME MAINSIGHT_FRAME_SAMPLES
#define LARGEST_SEAM MAINSIGHT_PER_MILLE(160)                /* where a healthy tone breaks */
#define SLOWEST_RING (MAINSIGHT_RATE_HZ * INT32_C(16) / 240) /* Q4 samples */

/* A transient at the edge of a level event is part of that event. So is one in the first cycle of
 * data that begins with a steady condition, which the warm-up may not have shown in full. */
static bool is_apart(const mainsight_t *sensor, const mainsight_half_t *half, uint32_t edges) {
    const bool at_onset = sensor->machines[MAINSIGHT_GROUP_SHAPE - 1].state != MAINSIGHT_IDLE &&
                          mainsight_recent(sensor, half->first) - sensor->origin < FRAME;
    return mainsight_is_alive(half - 2, half + 2) && !at_onset && !mainsight_is_misled(sensor) &&
           !mainsight_is_near_edge(sensor, edges);
}

static int32_t power_of(const mainsight_half_t *half) {
    const int32_t distortion = mainsight_min(half->distortion, 2 * MAINSIGHT_PU_Q12);
    return distortion * distortion;
}

/* Whether what a burst adds to the distortion falls by a third in two cycles. An eighth will do if
 * its RMS is still near half of its peak, which no gust's is. The cycle before it may hold the
 * start of the same gust, so the quieter of two is taken. */
static bool dies_away(const mainsight_half_t *half) {
    const int32_t before = mainsight_min(power_of(half - 2), power_of(half - 6));
    const int32_t added = power_of(half + 2) - before;
    const int32_t peak = mainsight_min(half->novelty, 2 * MAINSIGHT_PU_Q12);
    return 9 * (power_of(half + 6) - before) < (5 * added > peak * peak ? 7 : 4) * added;
}

/* Noise adds to the highest of a ring's many peaks, and would make an event of a glitch. If what
 * follows dies away, it is the ring itself, and only the noise before it counts. What is too slow
 * for a ring may be a tone. */
static void require_of_ring(const mainsight_history_t *history, mainsight_vote_t *vote) {
    const mainsight_half_t *const half = &history->halves[MAINSIGHT_JUDGED];
    const int32_t before =
        mainsight_max(history->slow_noise >> 4, mainsight_max(half[-2].noise, half[-3].noise));
    const int32_t noise = dies_away(half) ? before : mainsight_max(before, history->noise);
    mainsight_vote_require(vote, vote->rule.least_pu_q12 + noise * 3 / 2);
    mainsight_vote_require(vote, history->bursts[0].ring.period > SLOWEST_RING ? LARGEST_SEAM : 0);
}

static bool is_clear_ring(const mainsight_t *sensor) {
    const mainsight_ring_t ring = sensor->history.bursts[0].ring;
    return mainsight_is_clear(ring) && ring.period <= SLOWEST_RING;
}

/* Whether a ring fails to stand above a tone, a gust or more rings that begin with it. Those add
 * to the distortion, and edges that move do not. */
static bool rings_on(const mainsight_half_t *half) {
    const int32_t peak = mainsight_min(half->novelty, 2 * MAINSIGHT_PU_Q12);
    const int32_t added = mainsight_max(power_of(half + 5), power_of(half + 6)) -
                          mainsight_min(power_of(half - 3), power_of(half - 6));
    return !dies_away(half) && half->novelty < 2 * mainsight_lasting_unsteadiness(half) &&
           added > peak * peak / 100;
}

/* A recording's warm-up is made of its first cycles, so a tone breaks where they join. In the two
 * cycles that see those seams, a burst must stand above what the later cycles differ by, and above
 * a tone that the warm-up copied as a part of the distortion. */
static int32_t size_of_seam(const mainsight_t *sensor, uint64_t time) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    const int32_t later = mainsight_min(mainsight_max(half[3].unsteady, half[4].unsteady),
                                        mainsight_max(half[5].unsteady, half[6].unsteady));
    const int32_t seam = mainsight_max(3 * later, (int32_t)half[-2].distortion * 9 / 2);
    return time - sensor->origin < (uint64_t)5 * FRAME / 2 ? mainsight_min(seam, LARGEST_SEAM) : 0;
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

mainsight_vote_t mainsight_no_transient(const mainsight_t *sensor) {
    const uint64_t now = mainsight_recent(sensor, sensor->history.halves[MAINSIGHT_JUDGED].first);
    return (mainsight_vote_t){
        .time = sensor->train.count != 0 ? sensor->train.reading.start : now,
        .kind = MAINSIGHT_VOTE_NONE,
        .hold = (uint32_t)NETWORK->hold_cycles * FRAME - FRAME / 4,
        .count = 1,
    };
}

/* Begins a train if a burst that the network calls healthy is sharp or rings, and comes again at
 * once. */
static void hold_train(mainsight_t *sensor, const mainsight_half_t *half, mainsight_vote_t vote) {
    const bool rings = is_clear_ring(sensor);
    const bool sharp = half->novelty / 7 > half->novelty_rms / 4;
    /* By now the noise is that of a gust which began with this burst. */
    const int32_t gust = rings ? 0 : 5 * (int32_t)sensor->history.noise;
    const int32_t least =
        mainsight_max(MAINSIGHT_LEAST_TRAIN, gust) + mainsight_rescaled_peak(half);
    const mainsight_spacing_t spacing = mainsight_spacing_of(half);
    if ((rings || sharp) && half->novelty >= least && spacing != MAINSIGHT_NO_REPEAT) {
        read_burst(sensor, class_if_alone(sensor), &vote);
        mainsight_train_begin(sensor, &vote, spacing);
    }
}

/* Whether a burst is one more of the rings that the shape group has an event of. Those that keep
 * time with the mains raise none. */
static bool is_one_of_many(const mainsight_t *sensor, const mainsight_half_t *half,
                           const mainsight_reading_t *burst) {
    const mainsight_event_t *const rings = &sensor->machines[MAINSIGHT_GROUP_SHAPE - 1].run.event;
    const uint32_t mhz = rings->frequency_mhz;
    const bool in_tune =
        burst->frequency_mhz > mhz - mhz / 8 && burst->frequency_mhz < mhz + mhz / 8;
    return mainsight_has_rings(sensor, MAINSIGHT_GROUP_SHAPE) &&
           burst->size / 3 < rings->magnitude &&
           (in_tune ? half->novelty < 2 * mainsight_unsteadiness_elsewhere(half)
                    : mainsight_chatters(sensor));
}

/* One more ring of a train that is held back must not begin an event in its middle. But if the
 * wave is steady around it, that train was a condition's onset. */
static bool is_repeat(const mainsight_train_t *train, const mainsight_half_t *half,
                      const mainsight_vote_t *vote) {
    const int32_t around = mainsight_max(mainsight_max(half[-2].unsteady, half[-3].unsteady),
                                         mainsight_later_unsteadiness(half));
    return train->count != 0 && train->label == vote->rule.label &&
           vote->reading.size < 2 * train->reading.size && half->novelty <= 2 * around;
}

/* Rings, or a class of the user's, may be a noise that comes in gusts. A burst is one of those if
 * it is near the size of that condition, and within twice what a steady noise of the same power
 * would reach. But to the shape group, a slow ring is at first like a tone. */
static bool is_gust(const mainsight_t *sensor, const mainsight_half_t *half) {
    const mainsight_machine_t *const shape = &sensor->machines[MAINSIGHT_GROUP_SHAPE - 1];
    if (shape->state == MAINSIGHT_IDLE ||
        (shape->state == MAINSIGHT_RISING && is_clear_ring(sensor) && dies_away(half))) {
        return false;
    }
    const int32_t size = (int32_t)(shape->run.event.magnitude / MAINSIGHT_Q12_TO_PU);
    return (mainsight_has_rings(sensor, MAINSIGHT_GROUP_SHAPE) ||
            mainsight_gauge_of(sensor, MAINSIGHT_GROUP_SHAPE) == MAINSIGHT_GAUGE_PEAK) &&
           half->novelty < mainsight_min(size * 3 / 2, (int32_t)sensor->history.noise * 10);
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
    const bool gust = is_gust(sensor, half) || is_one_of_many(sensor, half, &vote->reading);
    if (!mainsight_vote_is_large(vote) ||
        !is_seen_whole(sensor, half, (mainsight_gauge_t)vote->rule.gauge) ||
        !(jump ? mainsight_is_new_jump(sensor, edges) : fitted && !gust)) {
        return;
    }
    if (vote->rule.gauge != MAINSIGHT_GAUGE_RING ||
        !(is_repeat(&sensor->train, half, vote) || rings_on(half))) {
        vote->kind = MAINSIGHT_VOTE_FOR;
        if (vacant && !jump) {
            mainsight_train_begin(sensor, vote, MAINSIGHT_EVERY_SECOND_CYCLE);
        }
    } else if (vacant && half->novelty >= MAINSIGHT_LEAST_TRAIN && is_clear_ring(sensor)) {
        mainsight_train_begin(sensor, vote, MAINSIGHT_EVERY_HALF);
    }
}

void mainsight_transients_judge(mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_JUDGED];
    const bool expected = sensor->train.spacing != MAINSIGHT_NO_REPEAT;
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
    mainsight_vote_t vote = mainsight_no_transient(sensor);
    if ((burst || expected) && is_apart(sensor, half, edges)) {
        if (expected) {
            mainsight_train_follow(sensor);
        }
        if (burst) {
            judge_burst(sensor, half, edges, &vote);
        }
    } else if (expected) {
        mainsight_train_break(sensor);
    }
    if (swayed != 0 && vote.kind == MAINSIGHT_VOTE_FOR) { /* the jump is the event */
        mainsight_levels_drop_ended(&sensor->levels, swayed);
    }
    mainsight_machine_step(sensor, mainsight_machine_of(sensor, GROUP), &vote);
    mainsight_chatter_follow(sensor);
}
