/* Drives the event logic with random runs of votes, RMS values and gaps, which no signal need be
 * able to make. Prints how many events there were, or the first promise that was broken. */
#include <stdio.h>
#include <stdlib.h>

#include "mainsight_events.h"

#define TRIALS 5000
#define HALF (MAINSIGHT_FRAME_SAMPLES / 2)

static mainsight_t sensor;
static uint32_t open_ids[MAINSIGHT_OPEN_EVENTS];
static size_t open_count;
static uint32_t started;
static uint32_t random_state;
static int trial;

static uint32_t below(uint32_t limit) {
    random_state = random_state * 1664525 + 1013904223;
    return (random_state >> 8) % limit;
}

static void require(bool holds, const char *promise) {
    if (!holds) {
        printf("trial %d: %s\n", trial, promise);
        exit(1);
    }
}

static void on_start(void *context, const mainsight_event_t *event) {
    (void)context;
    require(event->id == started++, "ids count up");
    require(open_count < MAINSIGHT_OPEN_EVENTS, "no more than the stated number are open");
    open_ids[open_count++] = event->id;
}

static void on_end(void *context, const mainsight_event_t *event) {
    (void)context;
    size_t i = 0;
    while (i < open_count && open_ids[i] != event->id) {
        i++;
    }
    require(i < open_count, "only an open event ends");
    open_ids[i] = open_ids[--open_count];
    require(event->type != MAINSIGHT_HEALTHY, "healthy raises no event");
    require(event->start >= sensor.origin && event->length <= sensor.position - event->start,
            "an event lies inside the data");
}

static void play_half(uint32_t rms) {
    mainsight_half_t *const halves = sensor.history.halves;
    for (int i = 1; i < MAINSIGHT_WINDOW_HALVES; i++) {
        halves[i - 1] = halves[i];
    }
    halves[MAINSIGHT_LATEST] = (mainsight_half_t){
        .rms = (uint16_t)(rms / MAINSIGHT_Q12_TO_PU),
        .first = (uint16_t)sensor.position,
        .last = (uint16_t)(sensor.position + HALF - 1),
    };
    sensor.position += HALF;
    mainsight_levels_judge(&sensor, rms);
}

static mainsight_vote_t draw_vote(mainsight_group_t group) {
    const mainsight_network_t *const network =
        &mainsight_networks[group < MAINSIGHT_GROUP_FREQUENCY ? group : MAINSIGHT_GROUP_SHAPE];
    return (mainsight_vote_t){
        .kind = (mainsight_vote_kind_t)below(4),
        .hold = (1 + below(12)) * MAINSIGHT_FRAME_SAMPLES,
        .rule = network->rules[below(2)],
        .reading = {.size = below(MAINSIGHT_PU / 2)},
        .doubt = (uint8_t)(below(2) == 0 ? below(3) : MAINSIGHT_CLEAN),
        .count = group == MAINSIGHT_GROUP_TRANSIENT,
    };
}

static void play_run(void) {
    static const uint32_t percents[] = {100, 100, 100, 100, 91, 85, 70, 50, 30, 0, 115, 130, 150};
    const uint32_t rms = percents[below(13)] * MAINSIGHT_PU / 100;
    mainsight_vote_t votes[MAINSIGHT_GROUPS];
    for (int group = 1; group < MAINSIGHT_GROUPS; group++) {
        votes[group] = draw_vote((mainsight_group_t)group);
    }
    for (uint32_t halves = 1 + below(below(50) ? 50 : 600); halves > 0; halves--) {
        play_half(rms);
        for (int group = 1; group < MAINSIGHT_GROUPS; group++) {
            mainsight_vote_t *const vote = &votes[group];
            const uint32_t age = 1 + below(MAINSIGHT_WINDOW_SAMPLES);
            vote->time = sensor.position;
            vote->reading.start = mainsight_recent(&sensor, (uint16_t)(sensor.position - age));
            vote->reading.end = mainsight_recent(&sensor, (uint16_t)(sensor.position - below(age)));
            mainsight_machine_step(&sensor, &sensor.machines[group - 1], vote);
        }
    }
}

int main(void) {
    static const mainsight_listener_t listener = {NULL, NULL, on_start, on_end};
    mainsight_init(&sensor);
    mainsight_listen(&sensor, &listener, NULL);
    for (trial = 0; trial < TRIALS; trial++) {
        mainsight_resume(&sensor, sensor.position);
        sensor.position = sensor.origin;
        for (int i = 0; i < MAINSIGHT_WINDOW_HALVES; i++) {
            sensor.history.halves[i].first = (uint16_t)(sensor.position - 1);
            sensor.history.halves[i].last = (uint16_t)(sensor.position - 1);
        }
        sensor.sensing = true;
        for (uint32_t runs = below(10); runs > 0; runs--) {
            play_run();
        }
        mainsight_finish(&sensor);
        require(open_count == 0, "every event that was announced has ended");
    }
    printf("%lu\n", (unsigned long)started);
    return 0;
}
