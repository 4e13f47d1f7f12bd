/* How verdicts and levels become events and windows. None of this sways a numeric stage. */
#ifndef MAINSIGHT_EVENTS_H
#define MAINSIGHT_EVENTS_H

#include "mainsight_features.h"

/* ---- Gauges */

/* Of the transient in the half cycle that is judged now. */
mainsight_reading_t mainsight_read_burst(const mainsight_t *sensor, mainsight_gauge_t gauge);

/* Of a condition in the window. With `once`, it may also have come and gone. */
mainsight_reading_t mainsight_read_window(const mainsight_t *sensor, mainsight_gauge_t gauge,
                                          bool once);

/* Whether Urms(1/2) moves much less in one half of the window than in the whole, as with a step. */
bool mainsight_is_uneven(const mainsight_half_t *halves);

/* Whether Urms(1/2) makes just one brief swing in the window, as in a dip. */
bool mainsight_swings_once(const mainsight_history_t *history);

/* The position of a sample in the recent past, from its low 16 bits. */
uint64_t mainsight_recent(const mainsight_t *sensor, uint16_t low_bits);

/* ---- Events in the making */

void mainsight_run_begin(const mainsight_t *sensor, mainsight_run_t *run, uint16_t type,
                         uint64_t start);

static inline uint64_t mainsight_run_stop(const mainsight_run_t *run) {
    return run->event.start + run->event.length;
}

/* Makes it last until `end`, unless it does already. */
void mainsight_run_extend(mainsight_run_t *run, uint64_t end);

/* Returns whether `label` took the lead with this vote. */
bool mainsight_run_vote(mainsight_run_t *run, uint16_t label, uint32_t weight);

/* Call it before the oldest frame leaves the history. */
void mainsight_run_keep_frame(const mainsight_t *sensor, mainsight_run_t *run);

void mainsight_run_announce(mainsight_t *sensor, mainsight_run_t *run);

/* Reports the event as complete, announcing it first if need be. */
void mainsight_run_end(mainsight_t *sensor, mainsight_run_t *run);

/* Moves the frame into the history. What an event needs of the oldest one goes with the event. */
void mainsight_keep_frame(mainsight_t *sensor);

/* What the frame that is being filled has so far. */
mainsight_frame_t mainsight_present_frame(const mainsight_t *sensor);

/* ---- The state machine */

typedef enum {
    MAINSIGHT_VOTE_BLIND, /* the group cannot be judged now */
    MAINSIGHT_VOTE_NONE,  /* it has nothing wrong */
    MAINSIGHT_VOTE_FOR,   /* it has a disturbance */
    MAINSIGHT_VOTE_RIVAL  /* it has one that is clearly not the running event's */
} mainsight_vote_kind_t;

/* How far a reading may have been swollen. */
enum {
    MAINSIGHT_CLEAN,
    MAINSIGHT_UNEVEN, /* perhaps by a step */
    MAINSIGHT_ROUGH   /* by a level event's edge, or a lone dip */
};

typedef struct {
    uint64_t time; /* up to which the group has now been judged */
    mainsight_reading_t reading;
    mainsight_vote_kind_t kind;
    uint32_t hold; /* samples without its class, after which an event ends */
    mainsight_rule_t rule;
    uint8_t doubt;
    uint8_t count; /* of the transients that it stands for; 0 for a condition */
} mainsight_vote_t;

/* Raises the size from which it begins an event. */
static inline void mainsight_vote_require(mainsight_vote_t *vote, int32_t least_pu_q12) {
    vote->rule.least_pu_q12 =
        (uint16_t)mainsight_median(vote->rule.least_pu_q12, UINT16_MAX, least_pu_q12);
}

static inline bool mainsight_vote_is_large(const mainsight_vote_t *vote) {
    return vote->reading.size >= (uint32_t)vote->rule.least_pu_q12 * MAINSIGHT_Q12_TO_PU;
}

void mainsight_machine_step(mainsight_t *sensor, mainsight_machine_t *machine,
                            const mainsight_vote_t *vote);

static inline mainsight_machine_t *mainsight_machine_of(mainsight_t *sensor,
                                                        mainsight_group_t group) {
    return &sensor->machines[group - 1];
}

/* ---- Groups */

/* After each half cycle. `rms` is Urms(1/2) in pu. */
void mainsight_levels_judge(mainsight_t *sensor, uint32_t rms);

/* Gives the level network's verdict to the event that it is about. Returns whether there is one. */
bool mainsight_levels_name(mainsight_t *sensor, uint16_t label);

/* The `edges` of the level event that has just ended, if it was so brief and so slight that a phase
 * jump alone could have made it; else 0. */
uint32_t mainsight_levels_faint_edges(const mainsight_t *sensor);

/* Forgets that event and its edges. */
void mainsight_levels_drop_ended(mainsight_levels_t *levels, uint32_t edges);

/* Forgets a sag that has just begun, because it was the level that was wrong. */
void mainsight_levels_retract(mainsight_levels_t *levels);

void mainsight_levels_finish(mainsight_t *sensor);

/* Whether the burst that is judged begins within a cycle of one of the level's `edges`. */
bool mainsight_is_near_edge(const mainsight_t *sensor, uint32_t edges);

/* Whether one of them is in its half cycle, or in the two cycles before. */
bool mainsight_follows_edge(uint32_t edges);

/* Whether a jump in that half cycle is an event of its own. */
bool mainsight_is_new_jump(const mainsight_t *sensor, uint32_t edges);

/* If its verdict is a large jump, the faint edges that this could have made; else 0. */
uint32_t mainsight_swayed_edges(const mainsight_t *sensor);

/* After each half cycle. */
void mainsight_transients_judge(mainsight_t *sensor);

/* The transient group's vote if it has nothing. A train that is held back is not judged yet. */
mainsight_vote_t mainsight_no_transient(const mainsight_t *sensor);

/* Gives the label of each group of conditions. */
void mainsight_groups_judge_frame(mainsight_t *sensor, uint16_t labels[MAINSIGHT_GROUPS]);

/* Whether Urms(1/2) swings more often in the window than a dip, or a level event in it, explains.
 */
bool mainsight_flutters(const mainsight_t *sensor);

/* `flutters` is that of the data's last window. */
void mainsight_groups_finish(mainsight_t *sensor, bool flutters);

/* Whether the window is spoiled by a clipped fundamental, or by a frequency that is not tracked. */
bool mainsight_is_misled(const mainsight_t *sensor);

/* Whether there is enough of the wave to judge, in all of these half cycles. */
bool mainsight_is_alive(const mainsight_half_t *first, const mainsight_half_t *last);

static inline void mainsight_observe(const mainsight_t *sensor, mainsight_group_t group) {
    if (sensor->settings.observer != NULL) {
        sensor->settings.observer(sensor, group);
    }
}

/* Healthy and the classes that only thresholds may give have no rule. */
static inline bool mainsight_raises_events(uint16_t label) {
    return label >= MAINSIGHT_UNKNOWN;
}

static inline mainsight_rule_t mainsight_rule_of(const mainsight_network_t *network,
                                                 uint16_t label) {
    const mainsight_rule_t *rule = network->rules;
    while (rule->label != label) {
        rule++;
    }
    return *rule;
}

/* Of the group's event, which must have begun. */
static inline mainsight_gauge_t mainsight_gauge_of(const mainsight_t *sensor,
                                                   mainsight_group_t group) {
    const uint16_t label = sensor->machines[group - 1].run.event.label;
    return (mainsight_gauge_t)mainsight_rule_of(&mainsight_networks[group], label).gauge;
}

/* Whether the shape group has an event that began at most two cycles before `time`, or since. */
static inline bool mainsight_shape_began_with(const mainsight_t *sensor, uint64_t time) {
    const mainsight_machine_t *const shape = &sensor->machines[MAINSIGHT_GROUP_SHAPE - 1];
    return shape->state >= MAINSIGHT_ACTIVE &&
           shape->run.event.start + (uint64_t)2 * MAINSIGHT_FRAME_SAMPLES >= time;
}

/* Whether the shape group has begun to vote for notches or harmonics. */
bool mainsight_shape_is_setting_in(const mainsight_t *sensor);

/* ---- Trains of transients */

#define MAINSIGHT_LEAST_TRAIN MAINSIGHT_PER_MILLE(140)

/* One transient on a zero crossing shows in two half cycles, in either or both. */
typedef enum {
    MAINSIGHT_NO_REPEAT,
    MAINSIGHT_EVERY_HALF,
    MAINSIGHT_EVERY_CYCLE,
    MAINSIGHT_EVERY_SECOND_CYCLE
} mainsight_spacing_t;

/* How soon the burst in `half` comes again, if it does in the very next cycle. */
mainsight_spacing_t mainsight_spacing_of(const mainsight_half_t *half);

/* With the burst that is judged. That is held back too, unless the vote is for it. */
void mainsight_train_begin(mainsight_t *sensor, const mainsight_vote_t *vote,
                           mainsight_spacing_t spacing);

/* After each half cycle, while a repeat is expected. */
void mainsight_train_follow(mainsight_t *sensor);

/* In place of that, where transients cannot be judged. Only chatter is then sure to be no onset. */
void mainsight_train_break(mainsight_t *sensor);

/* What transients that keep coming may read as, on the gauge of a condition, in Q12 pu. */
int32_t mainsight_transients_read_as(const mainsight_t *sensor, mainsight_gauge_t gauge);

void mainsight_transients_finish(mainsight_t *sensor);

/* ---- Chatter */

/* Whether the group has an event, and it is of rings. */
bool mainsight_has_rings(const mainsight_t *sensor, mainsight_group_t group);

/* Whether the last five cycles are much less steady than the wave was before any such event. */
bool mainsight_chatters(const mainsight_t *sensor);

/* After each half cycle. */
void mainsight_chatter_follow(mainsight_t *sensor);

/* ---- Windows */

#define MAINSIGHT_WINDOW_DELAY_FRAMES (MAINSIGHT_HINDSIGHT / 2 + 1)

/* Takes the window that has just ended, with the labels of its last frame. */
void mainsight_window_hold(mainsight_t *sensor, const uint16_t labels[MAINSIGHT_GROUPS]);

/* Adds the events that have since been found in it, and reports it. */
void mainsight_window_release(mainsight_t *sensor);

#endif
