/* Unbalance events, from the fundamentals that the phases' trackers fit. They are found by the
 * groups' state machine, of which the first line has one to spare. */
#include "mainsight_meter_stages.h"
#include "mainsight_supply_stages.h"

#define FRAME MAINSIGHT_FRAME_SAMPLES
#define CYCLES MAINSIGHT_BALANCE_CYCLES
#define RATIO_TO_PU 4                    /* from Q14 */
#define LOWEST_JUDGED (MAINSIGHT_PU / 5) /* of the positive sequence, and of a phase's tracker */
#define VOTES (MAINSIGHT_LINE_HZ - 2)    /* a second, less the cycle at each edge */
#define HOLD (MAINSIGHT_RATE_HZ / 2)     /* samples */
#define ANY_TIME (UINT64_C(1) << 40)     /* only the differences between crests matter */

mainsight_phasor_t mainsight_phasor_of(const mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    const mainsight_fit_t *const fit = sensor->cycles.fit;
    /* The tracker keeps its period while the supply falls, so the last cycle's own is taken. */
    const int32_t tracked = mainsight_cycles_period(&sensor->cycles);
    const uint16_t crest = mainsight_positive_crest(half, tracked);
    /* Wraps: crests are kept in 16 bits. */
    const int32_t period =
        tracked +
        mainsight_wrap((int16_t)(crest - mainsight_positive_crest(half - 2, tracked)), tracked);
    /* Even harmonics push the two halves opposite ways, so both are used. */
    /* Wraps: crests are kept in 16 bits. */
    const int32_t age =
        (int16_t)((uint16_t)sensor->position * 16U - crest) +
        mainsight_wrap((int16_t)(crest - mainsight_positive_crest(half - 1, tracked)), period) / 2;
    const int32_t sine = (fit[0].sine - fit[1].sine) >> 3; /* Q2 work codes, under 2^15 */
    const int32_t cosine = (fit[0].cosine - fit[1].cosine) >> 3;
    const int32_t peak = mainsight_sqrt((uint32_t)(sine * sine) + (uint32_t)(cosine * cosine));
    const int32_t rms = peak * 11585 >> 12; /* Q4; the factor is the root of one half, in Q14 */
    /* Wraps: the age may be negative. */
    return (mainsight_phasor_t){ANY_TIME - (uint64_t)((int64_t)age * 4096), (uint32_t)period << 12,
                                mainsight_level_pu(&sensor->settings.level, rms)};
}

int16_t mainsight_unbalance_measure(mainsight_supply_t *supply) {
    mainsight_phasor_t phasors[3];
    bool misled = false;
    for (size_t i = 0; i < 3; i++) {
        phasors[i] = mainsight_phasor_of(&supply->phases[i]);
        misled |= phasors[i].rms > LOWEST_JUDGED && mainsight_is_misled(&supply->phases[i]);
    }
    mainsight_sequences_t sums = {0, 0, 0, 0};
    mainsight_sequences_add(&sums, &supply->wiring, phasors);
    const bool forward = sums.forward > sums.backward;
    const uint64_t positive = forward ? sums.forward : sums.backward;
    const uint64_t negative = forward ? sums.backward : sums.forward;
    if (misled || positive < UINT64_C(9) * LOWEST_JUDGED * LOWEST_JUDGED) {
        return MAINSIGHT_UNJUDGED;
    }
    return (int16_t)(mainsight_root_ratio(negative, positive) / RATIO_TO_PU);
}

/* ---- The event */

static mainsight_machine_t *machine_of(mainsight_supply_t *supply) {
    return mainsight_machine_of(&supply->lines[0], MAINSIGHT_GROUP_SHAPE);
}

/* Its peak and its flags are the phases', and not those of the line that carries it. */
static void report(const mainsight_supply_t *supply, const mainsight_event_t *carried,
                   void (*to)(void *context, const mainsight_event_t *event)) {
    mainsight_event_t event = *carried;
    event.peak = (uint32_t)supply->seen.peak * MAINSIGHT_Q12_TO_PU;
    event.flags |= supply->seen.flags & (MAINSIGHT_CLIPPED | MAINSIGHT_UNCALIBRATED);
    if (to != NULL) {
        to(supply->contexts[MAINSIGHT_ALL_PHASES], &event);
    }
}

static void report_start(void *context, const mainsight_event_t *event) {
    const mainsight_supply_t *const supply = context;
    report(supply, event, supply->listener->on_event_start);
}

static void report_end(void *context, const mainsight_event_t *event) {
    const mainsight_supply_t *const supply = context;
    report(supply, event, supply->listener->on_event_end);
}

static void step(mainsight_supply_t *supply, const mainsight_vote_t *vote) {
    static const mainsight_listener_t relay = {NULL, NULL, report_start, report_end};
    mainsight_t *const carrier = &supply->lines[0];
    void *const context = carrier->settings.context;
    mainsight_listen(carrier, supply->listener != NULL ? &relay : NULL, supply);
    mainsight_machine_step(carrier, machine_of(supply), vote);
    mainsight_listen(carrier, supply->listener, context);
}

/* Fast flicker pushes the ratio up in one cycle and down in the next, so the median is of the means
 * of neighbours. The first cycle stands in for those before it. */
static int16_t median_with(mainsight_supply_t *supply, int16_t ratio) {
    const mainsight_t *const carrier = &supply->lines[0];
    const bool first = carrier->position == carrier->origin + FRAME;
    int16_t sorted[CYCLES];
    for (int i = CYCLES - 1; i >= 0; i--) {
        const int32_t older = first ? ratio : supply->ratios[i];
        const int32_t newer = first || i == 0 ? ratio : supply->ratios[i - 1];
        supply->ratios[i] = (int16_t)newer;
        sorted[i] = (int16_t)(older < 0 || newer < 0 ? newer : (older + newer) / 2);
    }
    return mainsight_ranked(sorted, CYCLES, CYCLES / 2);
}

static void note_phases(mainsight_supply_t *supply) {
    mainsight_frame_t *const seen = &supply->seen;
    if (machine_of(supply)->state == MAINSIGHT_IDLE) {
        seen->peak = seen->flags = 0;
    }
    for (size_t i = 0; i < 3; i++) {
        const mainsight_frame_t *const frame =
            &supply->phases[i].history.frames[MAINSIGHT_WINDOW_FRAMES - 1 - CYCLES / 2];
        seen->peak = (uint16_t)mainsight_max(seen->peak, frame->peak);
        seen->flags |= frame->flags;
    }
}

/* Whether the median's cycles hold a sag or swell that has not lasted a second, or its edge. */
static bool is_passing(const mainsight_t *sensor) {
    const mainsight_levels_t *const levels = &sensor->levels;
    return (levels->edges & ((UINT32_C(4) << 2 * CYCLES) - 1)) != 0 ||
           (levels->depth > 0 &&
            levels->open[levels->depth - 1].run.event.length < MAINSIGHT_RATE_HZ);
}

void mainsight_unbalance_judge(mainsight_supply_t *supply, int16_t ratio) {
    const mainsight_t *const carrier = &supply->lines[0];
    const int32_t threshold = (int32_t)carrier->settings.thresholds.unbalance;
    supply->median = median_with(supply, ratio);
    const int32_t size = (int32_t)supply->median * RATIO_TO_PU;
    mainsight_vote_t vote = {.kind = MAINSIGHT_VOTE_NONE, .time = carrier->position, .hold = HOLD};
    if (size < 0) {
        vote.kind = MAINSIGHT_VOTE_BLIND;
    } else if (size > threshold - threshold / 8) {
        /* Wraps: times are kept in 16 bits. */
        const uint64_t middle = mainsight_recent(
            carrier, (uint16_t)((uint32_t)carrier->position - (CYCLES / 2 + 1) * FRAME));
        vote.kind = MAINSIGHT_VOTE_FOR;
        vote.rule =
            (mainsight_rule_t){.label = MAINSIGHT_UNBALANCE,
                               .least_pu_q12 = (uint16_t)(threshold / MAINSIGHT_Q12_TO_PU + 1),
                               .votes = VOTES};
        vote.reading =
            (mainsight_reading_t){middle, middle + FRAME, (uint32_t)size, 0, MAINSIGHT_NO_JUMP};
        /* A dip is an event of its own, and does not give its size to an unbalance around it. */
        for (size_t i = 0; i < 3 && machine_of(supply)->state >= MAINSIGHT_ACTIVE; i++) {
            if (is_passing(&supply->phases[i]) || is_passing(&supply->lines[i])) {
                vote.doubt = MAINSIGHT_ROUGH;
            }
        }
        note_phases(supply);
    }
    step(supply, &vote);
}

void mainsight_unbalance_finish(mainsight_supply_t *supply) {
    mainsight_machine_t *const machine = machine_of(supply);
    const uint64_t now = supply->lines[0].position;
    if (machine->state == MAINSIGHT_ACTIVE) {
        machine->run.event.flags |= MAINSIGHT_OPEN;
        mainsight_run_extend(&machine->run, now);
    }
    const mainsight_vote_t silence = {.kind = MAINSIGHT_VOTE_NONE, .time = now};
    step(supply, &silence);
    machine->state = MAINSIGHT_IDLE;
}
