/* The state machine that turns one group's votes into events. Each group but the level has one.
 *
 *              a class, at its least size          as many votes as the class needs: announce
 *      IDLE ---------------------------> RISING -------------------------------> ACTIVE
 *       ^ ^                                |                                      |  ^
 *       | +--------------------------------+                   nothing, or a rival |  | its class
 *       |    as many votes against, or blind for the hold                          v  |
 *       +------------------------------------------------------------------------ FADING
 *                               not heard for the network's hold: end
 *
 * Only a vote that begins an event needs the least size, so an event near that size does not
 * chatter. While the group is blind an event neither grows nor ends. When an event ends for a
 * rival, the rival's begins at once. A rival that began about when the event did renames it. */
#include "mainsight_events.h"

#define SHORTEST_CONDITION ((uint64_t)(MAINSIGHT_SHAPE_CYCLES - 1) * MAINSIGHT_FRAME_SAMPLES)

/* The event takes the class with the most weight behind it, and the largest of that class's
 * cleanest readings. */
static void take(mainsight_machine_t *machine, const mainsight_vote_t *vote) {
    mainsight_run_t *const run = &machine->run;
    mainsight_event_t *const event = &run->event;
    const mainsight_reading_t *const reading = &vote->reading;
    const uint16_t label = vote->rule.label;
    const bool first = event->length == 0;
    if (vote->count != 0) {
        const bool overlaps = first || reading->start < mainsight_run_stop(run);
        event->count =
            (uint16_t)mainsight_min((int32_t)event->count + vote->count - overlaps, UINT16_MAX);
    }
    const bool takes_lead = mainsight_run_vote(run, label, vote->count != 0 ? reading->size : 1);
    const uint8_t doubt = vote->doubt;
    const bool larger =
        doubt == machine->doubt && doubt != MAINSIGHT_ROUGH && reading->size > event->magnitude;
    if (first || takes_lead || (label == event->label && (larger || doubt < machine->doubt))) {
        event->type = label;
        event->magnitude = reading->size;
        event->frequency_mhz = reading->frequency_mhz;
        event->jump = reading->jump;
        machine->doubt = doubt;
    }
    mainsight_run_extend(run, reading->end > event->start ? reading->end : event->start + 1);
    /* Wraps: `heard` is a time in 32 bits. */
    machine->heard = (uint32_t)(vote->count != 0 ? mainsight_run_stop(run) : vote->time);
}

/* The first cycles of a shape may have been announced as a transient of the same class. Then that
 * event goes on as the shape's. */
static bool takes_over(mainsight_t *sensor, mainsight_machine_t *machine) {
    mainsight_machine_t *const transient = mainsight_machine_of(sensor, MAINSIGHT_GROUP_TRANSIENT);
    mainsight_run_t *const run = &machine->run;
    if (machine != mainsight_machine_of(sensor, MAINSIGHT_GROUP_SHAPE) ||
        transient->state < MAINSIGHT_ACTIVE || transient->run.event.label != run->event.label ||
        run->event.start > mainsight_run_stop(&transient->run) + SHORTEST_CONDITION / 2) {
        return false;
    }
    mainsight_run_extend(&transient->run, mainsight_run_stop(run));
    transient->state = MAINSIGHT_IDLE;
    transient->run.lead = run->lead;
    *run = transient->run;
    run->event.count = 1;
    return true;
}

static mainsight_state_t rise(mainsight_t *sensor, mainsight_machine_t *machine,
                              const mainsight_vote_t *vote) {
    take(machine, vote);
    if (++machine->votes < vote->rule.votes) {
        return MAINSIGHT_RISING;
    }
    if (!takes_over(sensor, machine)) {
        mainsight_run_announce(sensor, &machine->run);
    }
    return MAINSIGHT_ACTIVE;
}

/* Events of one group do not overlap, so it starts no earlier than the last one stopped. */
static mainsight_state_t begin(mainsight_t *sensor, mainsight_machine_t *machine,
                               const mainsight_vote_t *vote, uint64_t start) {
    const uint64_t earliest = machine->run.announced ? mainsight_run_stop(&machine->run) : 0;
    mainsight_run_begin(sensor, &machine->run, vote->rule.label,
                        start > earliest ? start : earliest);
    machine->votes = 0;
    return rise(sensor, machine, vote);
}

/* A verdict lags the wave, so a rival may have begun before the event was last heard. */
static void yield_to(mainsight_run_t *run, uint64_t start) {
    if (start > run->event.start && start < mainsight_run_stop(run)) {
        run->event.length = start - run->event.start;
    }
}

static bool is_strong(const mainsight_vote_t *vote) {
    return vote->kind >= MAINSIGHT_VOTE_FOR && mainsight_vote_is_large(vote);
}

static mainsight_state_t next_state(mainsight_t *sensor, mainsight_machine_t *machine,
                                    const mainsight_vote_t *vote) {
    const mainsight_state_t state = (mainsight_state_t)machine->state;
    if (state == MAINSIGHT_IDLE) {
        return is_strong(vote) ? begin(sensor, machine, vote, vote->reading.start) : state;
    }
    if (vote->kind == MAINSIGHT_VOTE_BLIND) {
        machine->heard = (uint32_t)vote->time; /* wraps */
        const bool stale = vote->time >= mainsight_run_stop(&machine->run) + vote->hold;
        return state == MAINSIGHT_RISING && stale ? MAINSIGHT_IDLE : state;
    }
    if (state == MAINSIGHT_RISING) {
        if (is_strong(vote)) {
            return rise(sensor, machine, vote);
        }
        return --machine->votes == 0 ? MAINSIGHT_IDLE : state;
    }
    /* Wraps: `heard` is a time in 32 bits. */
    const bool overdue = (int32_t)((uint32_t)vote->time - machine->heard) >= (int32_t)vote->hold;
    const bool renames = vote->kind == MAINSIGHT_VOTE_RIVAL && state == MAINSIGHT_ACTIVE &&
                         vote->reading.start < machine->run.event.start + SHORTEST_CONDITION;
    machine->run.lead = renames ? 0 : machine->run.lead;
    if ((vote->kind == MAINSIGHT_VOTE_FOR || renames) && !(overdue && vote->count != 0)) {
        take(machine, vote);
        return MAINSIGHT_ACTIVE;
    }
    if (state == MAINSIGHT_ACTIVE && vote->kind == MAINSIGHT_VOTE_RIVAL) {
        yield_to(&machine->run, vote->reading.start);
    }
    if (!overdue) {
        return MAINSIGHT_FADING;
    }
    mainsight_run_end(sensor, &machine->run);
    const uint64_t start = vote->kind == MAINSIGHT_VOTE_RIVAL ? 0 : vote->reading.start;
    return is_strong(vote) ? begin(sensor, machine, vote, start) : MAINSIGHT_IDLE;
}

void mainsight_machine_step(mainsight_t *sensor, mainsight_machine_t *machine,
                            const mainsight_vote_t *vote) {
    machine->state = (uint8_t)next_state(sensor, machine, vote);
}
