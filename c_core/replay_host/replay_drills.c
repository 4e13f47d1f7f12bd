/* The course of a drill, and those that meddle with a sensor, a meter or a supply while it plays.
 *
 * C leaves open the order of a call's arguments and of an initialiser's, so in every drill each
 * draw has a statement of its own. */
#include "replay_drills.h"

#include "mainsight_stages.h"

#define PU(percent) ((uint32_t)MAINSIGHT_PU * (percent) / 100)
#define CALM_ROUNDS 12 /* for each kind of call, between two of them on average */

enum {
    SENSOR,
    METER,
    SUPPLY,
    CONSTANTS,
    STAGES
};

/* The lowest level that is served, or the highest. */
static uint32_t last_served(bool highest) {
    uint32_t level = MAINSIGHT_NOMINAL_LEVEL;
    for (uint32_t step = UINT32_C(1) << 31; step != 0; step >>= 1) {
        const uint64_t next = highest ? (uint64_t)level + step : level > step ? level - step : 0;
        level = next <= UINT32_MAX && mainsight_can_serve((uint32_t)next) ? (uint32_t)next : level;
    }
    return level;
}

static uint32_t any_level(replay_drill_t *drill) {
    const uint32_t usual = MAINSIGHT_NOMINAL_LEVEL;
    const uint32_t levels[] = {
        0, last_served(false), last_served(true), usual / 5, usual / 8 * 7, usual, usual, usual};
    return about(drill, ONE_OF(drill, levels));
}

/* Where it can, it puts a threshold or the end of its hysteresis on the latest Urms(1/2). */
static mainsight_thresholds_t any_thresholds(replay_drill_t *drill, const mainsight_t *sensor) {
    mainsight_thresholds_t chosen = {PU(90), PU(10), PU(110), 0, 0, 0, 0};
    chosen.hysteresis = below(drill, 3) * PU(1);
    chosen.step = below(drill, 3) * PU(6);
    chosen.frequency = below(drill, 3) * PU(1);
    chosen.unbalance = below(drill, 3) * PU(1);
    const uint32_t rms =
        about(drill, mainsight_level_pu(&sensor->settings.level, sensor->cycles.rms));
    const uint32_t hysteresis = below(drill, 2) * chosen.hysteresis;
    if (rms > PU(3) && rms < PU(30)) {
        chosen.interruption = rms - hysteresis;
    } else if (rms >= PU(30) && rms < PU(97)) {
        chosen.sag = rms - hysteresis;
    } else if (rms > PU(103) && rms < PU(300)) {
        chosen.swell = rms + hysteresis;
    }
    return chosen;
}

static const mainsight_listener_t *any_listener(replay_drill_t *drill) {
    static const mainsight_listener_t deaf = {NULL, NULL, NULL, NULL};
    const uint32_t choice = below(drill, 8);
    return choice == 0 ? NULL : choice == 1 ? &deaf : &mainsight_replay_listener;
}

static void meddle_with_sensor(replay_drill_t *drill, mainsight_replay_t *replay) {
    mainsight_t *const sensor = &drill->of.sensor;
    replay_sum_t *const sum = &drill->sum;
    const uint32_t choice = below(drill, UINT64_C(8) * CALM_ROUNDS);
    if (choice == 0) {
        ADD(mainsight_set_level(sensor, any_level(drill)));
    } else if (choice == 1) {
        mainsight_listen(sensor, any_listener(drill), replay->channels);
    } else if (choice < CALM_ROUNDS) {
        const mainsight_thresholds_t thresholds = any_thresholds(drill, sensor);
        mainsight_set_thresholds(sensor, &thresholds);
    }
    ADD(mainsight_level(sensor));
    replay_drill_events(drill);
    mainsight_t ending = *sensor; /* the data could end anywhere */
    mainsight_finish(&ending);
    replay_add_sensor(sum, &ending);
}

static void configure(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    mainsight_meter_settings_t settings = MAINSIGHT_METER_USUAL_SETTINGS;
    settings.level = any_level(drill);
    settings.change = any_size(drill, 20);
    settings.lamp = (uint8_t)below(drill, 3);
    settings.highest_order = (uint8_t)any_size(drill, 7);
    settings.front_end = below(drill, 2);
    ADD(mainsight_meter_configure(&drill->of.meter, &settings));
}

static void meddle_with_meter(replay_drill_t *drill, mainsight_replay_t *replay) {
    static const mainsight_meter_listener_t deaf = {NULL, NULL, NULL, NULL};
    mainsight_meter_t *const meter = &drill->of.meter;
    const uint32_t choice = below(drill, UINT64_C(12) * CALM_ROUNDS);
    const uint32_t size = any_size(drill, 32);
    if (choice < 2) {
        configure(drill);
    } else if (choice == 2) {
        const mainsight_meter_listener_t *const own = drill->meter_listener;
        const mainsight_meter_listener_t *const listeners[] = {NULL, &deaf, own, own, own};
        mainsight_meter_listen(meter, ONE_OF(drill, listeners), replay);
    } else if (choice < 6) {
        /* The second call takes it back before a short length has given thousands of intervals. */
        mainsight_meter_schedule(meter, (uint64_t)size << 8,
                                 (uint64_t)any_size(drill, 32) << (size & 7));
        replay_add_meter(&drill->sum, meter);
        mainsight_meter_schedule(meter, meter->position + size,
                                 about(drill, MAINSIGHT_METER_RATE_HZ));
    } else if (choice == 6) {
        mainsight_meter_skip(meter, 1 + size % MAINSIGHT_METER_RATE_HZ);
    } else if (choice == 7) {
        mainsight_meter_expect(meter, size);
    } else if (choice == 8) {
        mainsight_meter_finish(meter);
        mainsight_meter_finish(meter);
    }
    replay_add_meter(&drill->sum, meter);
}

static void meddle_with_supply(replay_drill_t *drill, mainsight_replay_t *replay) {
    mainsight_supply_t *const supply = &drill->of.supply;
    const uint32_t choice = below(drill, UINT64_C(8) * CALM_ROUNDS);
    if (choice < 3) {
        const uint32_t level = MAINSIGHT_NOMINAL_LEVEL / 64 * (62 + below(drill, 4));
        mainsight_set_level(&supply->phases[choice], below(drill, 4) ? level : 0);
    } else if (choice == 3) {
        mainsight_supply_listen(supply, any_listener(drill), replay->contexts);
    } else if (choice < CALM_ROUNDS) {
        const mainsight_thresholds_t thresholds = any_thresholds(drill, supply->phases);
        mainsight_supply_set_thresholds(supply, &thresholds);
    }
    mainsight_supply_t ending = *supply;
    mainsight_supply_finish(&ending);
    replay_add_supply(&drill->sum, &ending);
}

static const struct {
    const mainsight_subject_t *subject;
    void (*meddle)(replay_drill_t *drill, mainsight_replay_t *replay);
} players[] = {{&mainsight_sensor_subject, meddle_with_sensor},
               {&mainsight_meter_subject, meddle_with_meter},
               {&mainsight_supply_subject, meddle_with_supply}};

static void start(mainsight_replay_t *replay, const uint32_t *job) {
    replay_drill_t *const drill = replay->state;
    const uint32_t usual[MAINSIGHT_JOB_WORDS] = {job[MAINSIGHT_JOB_LEVEL]};
    drill->kind = job[MAINSIGHT_JOB_SETTINGS];
    drill->random = UINT64_C(0x123456789ABCDEF) + job[MAINSIGHT_JOB_SETTINGS + 1];
    players[drill->kind < CONSTANTS ? drill->kind : METER].subject->start(replay, usual);
    drill->meter_listener = drill->kind == METER ? drill->of.meter.listener : NULL;
    if (drill->kind == SUPPLY) {
        const mainsight_thresholds_t thresholds = any_thresholds(drill, drill->of.supply.phases);
        mainsight_supply_set_thresholds(&drill->of.supply, &thresholds);
    }
}

static void play_round(mainsight_replay_t *replay, const mainsight_code_t *codes, size_t stride,
                       size_t count) {
    static void (*const stages[])(replay_drill_t *) = {
        replay_drill_arithmetic, replay_drill_level,   replay_drill_zoom,
        replay_drill_tally,      replay_drill_balance, replay_drill_limits};
    replay_drill_t *const drill = replay->state;
    drill->sum = (replay_sum_t){0, 0};
    if (drill->kind < CONSTANTS) {
        /* Calls come in the middle of a frame too. */
        const size_t first = below(drill, 2) ? below(drill, count) : 0;
        if (first > 0) {
            players[drill->kind].subject->process(replay, codes, stride, first);
        }
        players[drill->kind].meddle(drill, replay);
        players[drill->kind].subject->process(replay, codes + first, stride, count - first);
    } else if (drill->kind == CONSTANTS) {
        replay_add_constants(&drill->sum);
    } else {
        stages[drill->kind - STAGES](drill);
    }
    replay_put_state(replay, &drill->sum);
}

const mainsight_subject_t replay_drill_subject = {3, start, play_round, NULL, NULL};
