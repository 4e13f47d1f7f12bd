/* Sags, swells and interruptions, from Urms(1/2) and the thresholds alone. A value of Urms(1/2) is
 * timed at the middle of its cycle.
 *
 * They nest. An interruption always lies in a sag, and so may a further step down. A sag that is at
 * most three cycles longer than its interruption is only that interruption's edges, so a sag is
 * not announced until it is known to be more than that. */
#include "mainsight_events.h"

#define FRAME MAINSIGHT_FRAME_SAMPLES
#define SECOND (2 * MAINSIGHT_LINE_HZ) /* in half cycles, as are the next three */
#define EDGE 2                         /* values that an abrupt edge takes to pass through */
#define EDGES_OF_OUTAGE 6
#define LONGEST_SWING (SECOND / 10) /* of flicker to one side, which does not end a plateau */

/* Half cycles after an event in which the wave may still be ringing because of it. */
#define WAKE (EDGES_OF_OUTAGE + 1)

#define LOWEST_PHASE_RMS MAINSIGHT_PER_MILLE(100)
#define MOST_BY_JUMP ((int32_t)MAINSIGHT_PU / 100 * 3)
#define LEAST_CHARGE MAINSIGHT_PER_MILLE(400)

static uint64_t middle_of_cycle(const mainsight_t *sensor) {
    const uint64_t middle = sensor->position - 1 - (uint32_t)(sensor->cycles.length >> 12);
    return middle > sensor->origin ? middle : sensor->origin;
}

/* How much farther from nominal `rms` is than `mark`. */
static int32_t beyond(const mainsight_run_t *run, uint32_t rms, uint32_t mark) {
    const int32_t difference = (int32_t)rms - (int32_t)mark;
    return run->event.type == MAINSIGHT_SWELL ? difference : -difference;
}

static bool is_interruption(const mainsight_run_t *run) {
    return run->event.type == MAINSIGHT_INTERRUPTION;
}

static void release_ended(mainsight_t *sensor) {
    if (sensor->levels.wake != 0) {
        sensor->levels.wake = 0;
        mainsight_run_end(sensor, &sensor->levels.ended);
    }
}

/* The interruption that is, or just was, directly inside open[index]; or NULL. */
static mainsight_run_t *outage_in(mainsight_levels_t *levels, int index) {
    const uint64_t start = levels->open[index].run.event.start;
    mainsight_run_t *inner = levels->wake != 0 ? &levels->ended : NULL;
    inner = index + 1 < levels->depth ? &levels->open[index + 1].run : inner;
    return inner != NULL && is_interruption(inner) && inner->event.start >= start ? inner : NULL;
}

static bool is_more_than_edges(const mainsight_t *sensor, const mainsight_run_t *run,
                               const mainsight_run_t *outage) {
    const uint32_t edges = (uint32_t)sensor->cycles.length * (2 * EDGES_OF_OUTAGE + 1) >> 13;
    return run->event.length > edges + (outage != NULL ? outage->event.length : 0);
}

static int32_t present_jump(const mainsight_t *sensor, const mainsight_run_t *run) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    const bool measurable = sensor->cycles.live > 1 && half[-7].rms > LOWEST_PHASE_RMS &&
                            half[-13].rms > LOWEST_PHASE_RMS && !is_interruption(run);
    return measurable ? mainsight_phase_jump(half, mainsight_cycles_period(&sensor->cycles))
                      : MAINSIGHT_NO_JUMP;
}

/* The jump is that of the event's first whole cycle, or of the deepest part of a shorter one. A
 * jump can make a brief event all by itself, and then it shows in full only as that ends. */
static void measure_jump(const mainsight_t *sensor, mainsight_run_t *run, uint32_t rms) {
    if (run->event.length >= 7 * FRAME / 4) {
        return;
    }
    const int32_t jump = present_jump(sensor, run);
    const bool deepest = beyond(run, run->event.magnitude, rms) < MAINSIGHT_PU / 50;
    const bool grows =
        jump != MAINSIGHT_NO_JUMP && mainsight_abs(jump) > mainsight_abs(run->event.jump);
    run->event.jump = (int16_t)(deepest || grows ? jump : run->event.jump);
}

static void pop(mainsight_t *sensor) {
    mainsight_levels_t *const levels = &sensor->levels;
    const int index = --levels->depth;
    const mainsight_run_t *const run = &levels->open[index].run;
    mainsight_run_t *const outage = is_interruption(run) ? NULL : outage_in(levels, index);
    levels->skipped = EDGE;
    if (outage == NULL || run->announced || is_more_than_edges(sensor, run, outage)) {
        release_ended(sensor);
        levels->ended = *run;
    } else if (index == 0) { /* a plain outage lasts as long as its sag */
        outage->event.start = run->event.start;
        outage->event.length = run->event.length;
        outage->event.flags |= run->event.flags;
    }
    levels->wake = WAKE;
}

static void push(mainsight_t *sensor, uint16_t type, uint32_t threshold, uint32_t rms) {
    mainsight_levels_t *const levels = &sensor->levels;
    mainsight_excursion_t *const inner = &levels->open[levels->depth++];
    if (levels->depth > 1) { /* the last values were on their way into this one */
        inner[-1].run.event.magnitude = levels->earlier[EDGE - 1];
    }
    *inner = (mainsight_excursion_t){.threshold = threshold, .plateau = rms};
    mainsight_run_begin(sensor, &inner->run, type, middle_of_cycle(sensor));
    inner->run.margin = FRAME;
    inner->run.event.magnitude = levels->earlier[0] = levels->earlier[1] = threshold;
    levels->skipped = 0;
    levels->edges |= 1;
}

/* Returns whether it is over. Many supplies live within the hysteresis of a limit, so a second
 * inside the threshold itself ends it too, as of the crossing. */
static bool follow(mainsight_t *sensor, mainsight_excursion_t *excursion, uint32_t rms) {
    mainsight_run_t *const run = &excursion->run;
    const int32_t hysteresis = (int32_t)sensor->settings.thresholds.hysteresis;
    const int32_t excess = beyond(run, rms, excursion->threshold);
    const bool recovered = excess <= -hysteresis;
    const uint32_t before =
        (uint32_t)sensor->history.halves[MAINSIGHT_LATEST - 3].rms * MAINSIGHT_Q12_TO_PU;
    const bool crossed_back = excess <= 0 && excursion->inside == 0;
    if (recovered || (crossed_back && beyond(run, before, rms) > 2 * hysteresis)) {
        sensor->levels.edges |= 1;
    }
    if (excess > 0 || crossed_back || recovered) {
        mainsight_run_extend(run, middle_of_cycle(sensor));
    }
    excursion->inside = (uint8_t)(excess > 0 ? 0 : excursion->inside + 1);
    return recovered || excursion->inside >= SECOND;
}

/* Returns whether `rms` is a further step from a level that has held for a second. */
static bool has_stepped(mainsight_excursion_t *excursion, uint32_t rms, int32_t step) {
    const int32_t away = beyond(&excursion->run, rms, excursion->plateau);
    const bool settled = excursion->held == SECOND - 2 * EDGES_OF_OUTAGE;
    if (mainsight_abs(away) <= step / 2) {
        const int32_t error = (int32_t)rms - (int32_t)excursion->plateau;
        excursion->plateau = (uint32_t)((int32_t)excursion->plateau + error / (settled ? 64 : 8));
        excursion->held = (uint8_t)(excursion->held + !settled);
        excursion->strayed = 0;
    } else if (++excursion->strayed > (settled ? SECOND / 4 : LONGEST_SWING)) {
        excursion->plateau = rms;
        excursion->held = settled ? 0 : LONGEST_SWING;
        excursion->strayed = 0;
    }
    return settled && away > step;
}

static void begin_events(mainsight_t *sensor, uint32_t rms) {
    const mainsight_thresholds_t *const thresholds = &sensor->settings.thresholds;
    mainsight_levels_t *const levels = &sensor->levels;
    if (levels->depth == 0 && rms < thresholds->sag) {
        push(sensor, MAINSIGHT_SAG, thresholds->sag, rms);
    } else if (levels->depth == 0 && rms > thresholds->swell) {
        push(sensor, MAINSIGHT_SWELL, thresholds->swell, rms);
    }
    if (levels->depth == 0 || is_interruption(&levels->open[levels->depth - 1].run)) {
        return;
    }
    /* A step of just the stated size must count, whatever the rounding. */
    const uint32_t step = thresholds->step - thresholds->step / 32;
    mainsight_excursion_t *const outer = &levels->open[levels->depth - 1];
    const uint16_t type = outer->run.event.type;
    const uint32_t plateau = outer->plateau;
    const uint32_t earlier =
        (uint32_t)sensor->history.halves[MAINSIGHT_LATEST - 10].rms * MAINSIGHT_Q12_TO_PU;
    /* A level that only drifts ends up far from its plateau too. */
    const bool sudden = beyond(&outer->run, rms, earlier) > (int32_t)step / 2;
    if (has_stepped(outer, rms, (int32_t)step) && sudden && levels->depth < MAINSIGHT_NESTING - 1) {
        push(sensor, type, type == MAINSIGHT_SWELL ? plateau + step : plateau - step, rms);
    }
    if (rms < thresholds->interruption) {
        push(sensor, MAINSIGHT_INTERRUPTION, thresholds->interruption, rms);
    }
}

static void deepen(mainsight_t *sensor, mainsight_run_t *run, uint32_t rms) {
    mainsight_levels_t *const levels = &sensor->levels;
    if (levels->skipped != 0) {
        levels->skipped--;
        levels->earlier[0] = run->event.magnitude;
    }
    levels->earlier[1] = levels->earlier[0];
    levels->earlier[0] = run->event.magnitude;
    if (levels->skipped == 0 && beyond(run, rms, run->event.magnitude) > 0) {
        run->event.magnitude = rms;
    }
    measure_jump(sensor, run, rms);
}

static void announce_events(mainsight_t *sensor) {
    mainsight_levels_t *const levels = &sensor->levels;
    for (int i = 0; i < levels->depth; i++) {
        mainsight_run_t *const run = &levels->open[i].run;
        const bool known =
            is_interruption(run) || is_more_than_edges(sensor, run, outage_in(levels, i));
        if (known && !run->announced) {
            /* An outage that may prove plain is announced from where its sag began. */
            const uint64_t start = run->event.start;
            release_ended(sensor);
            run->event.start =
                i == 1 && !levels->open[0].run.announced ? levels->open[0].run.event.start : start;
            mainsight_run_announce(sensor, run);
            run->event.start = start;
        }
    }
}

/* Charge that is trapped on a dead line sways Urms(1/2) either way as it comes and goes, and that
 * is part of the outage. Returns whether `rms` is such a value after it. */
static bool follows_charge(mainsight_t *sensor, uint32_t rms) {
    mainsight_levels_t *const levels = &sensor->levels;
    if (rms >= sensor->settings.thresholds.interruption) {
        levels->charged = (uint8_t)mainsight_max(levels->charged - 1, 0);
        return levels->charged != 0;
    }
    const int32_t held =
        mainsight_abs((sensor->cycles.fit[0].mean >> 8) - (sensor->cycles.bias >> 12));
    if (mainsight_level_pu_q12(&sensor->settings.level, held, 0) > LEAST_CHARGE) {
        const mainsight_event_t *const before = &levels->ended.event;
        levels->charged = EDGE + 2;
        levels->wake =
            before->type == MAINSIGHT_SWELL && before->length < 5 * FRAME / 4 ? 0 : levels->wake;
    }
    return false;
}

void mainsight_levels_judge(mainsight_t *sensor, uint32_t rms) {
    mainsight_levels_t *const levels = &sensor->levels;
    levels->edges <<= 1; /* wraps */
    if (levels->wake == 1) {
        release_ended(sensor);
    } else if (levels->wake != 0) {
        levels->wake--;
    }
    int staying = levels->depth;
    for (int i = levels->depth - 1; i >= 0; i--) {
        staying = follow(sensor, &levels->open[i], rms) ? i : staying;
    }
    while (levels->depth > staying) {
        measure_jump(sensor, &levels->open[levels->depth - 1].run, rms);
        pop(sensor);
    }
    if (!follows_charge(sensor, rms)) {
        begin_events(sensor, rms);
    }
    if (levels->depth != 0) {
        deepen(sensor, &levels->open[levels->depth - 1].run, rms);
        announce_events(sensor);
    }
    levels->quiet = (uint8_t)(levels->depth != 0 ? 0 : mainsight_min(levels->quiet + 1, UINT8_MAX));
}

bool mainsight_levels_name(mainsight_t *sensor, uint16_t label) {
    mainsight_levels_t *const levels = &sensor->levels;
    if (levels->depth == 0 && levels->wake <= WAKE - 2 * EDGE) {
        return false;
    }
    /* A window may hold a neighbouring event of another type as well, and be named after that. */
    mainsight_run_t *const run =
        levels->depth != 0 ? &levels->open[levels->depth - 1].run : &levels->ended;
    if (label == run->event.type || label == MAINSIGHT_HEALTHY || label > MAINSIGHT_SWELL) {
        /* Every kind looks alike while only its first edge is in view. */
        const uint64_t length = run->event.length;
        const uint32_t seen =
            length < MAINSIGHT_WINDOW_SAMPLES ? (uint32_t)length : MAINSIGHT_WINDOW_SAMPLES;
        mainsight_run_vote(run, label, 1 + seen / (FRAME / 4));
    }
    return true;
}

uint32_t mainsight_levels_faint_edges(const mainsight_t *sensor) {
    const mainsight_levels_t *const levels = &sensor->levels;
    const mainsight_thresholds_t *const thresholds = &sensor->settings.thresholds;
    const mainsight_run_t *const run = &levels->ended;
    const uint32_t threshold =
        run->event.type == MAINSIGHT_SWELL ? thresholds->swell : thresholds->sag;
    const bool faint = levels->wake != 0 && levels->depth == 0 &&
                       run->event.length <= 5 * FRAME / 4 &&
                       beyond(run, run->event.magnitude, threshold) <= MOST_BY_JUMP;
    return faint ? levels->edges & UINT32_C(7) << (WAKE - levels->wake) : 0;
}

void mainsight_levels_drop_ended(mainsight_levels_t *levels, uint32_t edges) {
    levels->edges &= ~edges;
    levels->wake = 0;
}

void mainsight_levels_retract(mainsight_levels_t *levels) {
    if (levels->depth == 1 && !levels->open[0].run.announced) {
        levels->depth = 0;
    }
}

void mainsight_levels_finish(mainsight_t *sensor) {
    mainsight_levels_t *const levels = &sensor->levels;
    while (levels->depth != 0) {
        mainsight_excursion_t *const excursion = &levels->open[levels->depth - 1];
        if (excursion->inside == 0) {
            excursion->run.event.flags |= MAINSIGHT_OPEN;
            levels->edges |= 1;
            mainsight_run_extend(&excursion->run, sensor->position);
        }
        pop(sensor);
    }
    release_ended(sensor);
}
