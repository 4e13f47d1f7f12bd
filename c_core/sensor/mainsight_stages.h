/* How the numeric stages call each other, in the order that a sample meets them. */
#ifndef MAINSIGHT_STAGES_H
#define MAINSIGHT_STAGES_H

#include "mainsight.h"
#include "mainsight_fixed.h"

#define MAINSIGHT_FILTER_MID (INT32_C(1) << (MAINSIGHT_FILTER_BITS - 1))
#define MAINSIGHT_ZOOMS (MAINSIGHT_ADC_BITS > MAINSIGHT_FILTER_BITS)
#define MAINSIGHT_WORK_BITS 12
#define MAINSIGHT_WORK_MID (INT32_C(1) << (MAINSIGHT_WORK_BITS - 1))
#define MAINSIGHT_TIME_BITS 12 /* times within a cycle are Q12 samples */
#define MAINSIGHT_PU_Q12 INT32_C(4096)
#define MAINSIGHT_Q12_TO_PU (MAINSIGHT_PU / MAINSIGHT_PU_Q12)
#define MAINSIGHT_PER_MILLE(n) ((n) * MAINSIGHT_PU_Q12 / 1000) /* as Q12 pu */

/* A level or bias in Q16 work codes is this many bits finer than in Q8 of the filter's codes. */
#define MAINSIGHT_LEVEL_SHIFT (8 + MAINSIGHT_WORK_BITS - MAINSIGHT_FILTER_BITS)

/* Size alone does not tell a lower RMS, in work codes, from a dead line. */
#define MAINSIGHT_FAINT 64

/* In the history: the latest half cycle, and the one whose transient is judged now. */
#define MAINSIGHT_LATEST (MAINSIGHT_WINDOW_HALVES - 1)
#define MAINSIGHT_JUDGED (MAINSIGHT_LATEST - MAINSIGHT_HINDSIGHT)

#define MAINSIGHT_REMAINDER_LIMIT INT32_C(4095) /* work codes */

/* The most values in a view of a half cycle. */
#define MAINSIGHT_VIEW_CAPACITY (MAINSIGHT_VIEW_WINDOW + MAINSIGHT_MOST_SAMPLES)

/* ---- Every sample. `count` is at least 1. */

void mainsight_biquad_run(mainsight_biquad_t *filter, const uint16_t *codes, int32_t *residual,
                          size_t count);

void mainsight_cumulant_run(mainsight_cumulant_t *cumulant, const int32_t *residual, size_t count);
mainsight_extremes_t mainsight_cumulant_extremes(const mainsight_cumulant_t *cumulant);

/* The residual's RMS for a sum of its squares, in Q4 work codes. */
int32_t mainsight_cumulant_rms(uint32_t power);

/* Forgets the extremes, but not the samples. */
void mainsight_cumulant_restart(mainsight_cumulant_t *cumulant);

#define MAINSIGHT_NO_EXTREMES ((mainsight_extremes_t){INT16_MIN, INT16_MAX})

static inline void mainsight_widen(mainsight_extremes_t *extremes, mainsight_extremes_t other) {
    extremes->max = (int16_t)mainsight_max(extremes->max, other.max);
    extremes->min = (int16_t)mainsight_min(extremes->min, other.min);
}

/* A residual under the variance floor has a kurtosis of 0. */
static inline mainsight_extremes_t mainsight_or_zero(mainsight_extremes_t extremes) {
    return extremes.min > extremes.max ? (mainsight_extremes_t){0, 0} : extremes;
}

/* ---- Every half cycle */

void mainsight_cycles_init(mainsight_cycles_t *cycles);

/* How many more samples complete the half cycle. */
static inline size_t mainsight_cycles_wanted(const mainsight_cycles_t *cycles) {
    return (size_t)(((cycles->start + cycles->length) >> MAINSIGHT_TIME_BITS) + 1 - cycles->filled);
}

/* Fits the fundamental to the complete half cycle, and updates the bias and the RMS. */
void mainsight_cycles_fit(mainsight_cycles_t *cycles);

/* Follows phase and frequency, and makes room for the next half cycle. `level` is Q16. */
void mainsight_cycles_advance(mainsight_cycles_t *cycles, uint32_t level);

/* The `crest` of mainsight_half_t. `now` is the low 16 bits of the next sample's position. */
uint16_t mainsight_cycles_crest(const mainsight_cycles_t *cycles, uint16_t now);

/* The length of a cycle, in Q4 samples. */
static inline int32_t mainsight_cycles_period(const mainsight_cycles_t *cycles) {
    return cycles->length >> 7;
}

/* When the fundamental last peaked above zero, as of `half`. */
static inline uint16_t mainsight_positive_crest(const mainsight_half_t *half, int32_t period) {
    return (uint16_t)(half->crest - (half->negative ? period / 2 : 0)); /* wraps */
}

bool mainsight_cycles_wrong_line(const mainsight_cycles_t *cycles);

/* Roughly the peak of the even harmonics, in work codes. */
int32_t mainsight_cycles_even_size(const mainsight_cycles_t *cycles);

/* The mean frequency since the last call, or 0. */
uint32_t mainsight_cycles_take_frequency_mhz(mainsight_cycles_t *cycles);

/* `period` is Q10 samples. */
uint32_t mainsight_period_to_mhz(uint32_t period);

/* As mainsight_set_level(), for a level that is known to fit. */
void mainsight_adopt_level(mainsight_t *sensor, uint32_t level, bool calibrated);

/* Frames go on where they were, because the phases of a supply share them. */
void mainsight_warm_up_again(mainsight_t *sensor, uint8_t zoom_steps);

/* An uncalibrated sensor calls the first for all its codes, and the second after each frame. */
void mainsight_own_level_take(mainsight_t *sensor, const mainsight_code_t *codes, size_t count);
void mainsight_own_level_review(mainsight_t *sensor);

/* `value` is Q16 work codes. */
void mainsight_level_set(mainsight_level_t *level, uint32_t value);

/* Lets an uncalibrated level settle. `rms` is Q4 work codes. Returns whether the level went back
 * to what it was before a long swell. */
bool mainsight_level_follow(mainsight_level_t *level, int32_t rms, bool in_event);

/* Whether an uncalibrated level is measured, and too large to be the hum on a dead line. */
bool mainsight_level_is_sure(const mainsight_level_t *level);

/* Q4 work codes of RMS, as Q16 pu. */
static inline uint32_t mainsight_level_pu(const mainsight_level_t *level, int32_t rms) {
    return (uint32_t)((uint64_t)rms * level->rms_gain >> 14);
}

/* Q`bits` work codes, under 2^16, as Q12 pu of the nominal peak. */
uint16_t mainsight_level_pu_q12(const mainsight_level_t *level, int32_t codes, int bits);

/* Of values in work codes. Each square in `energy` is shifted down by MAINSIGHT_ENERGY_SHIFT. */
typedef struct {
    uint32_t energy;
    int32_t largest_square;
} mainsight_totals_t;

mainsight_totals_t mainsight_totals(const int16_t *values, int count);

/* Moves on by the half cycle that has just been fitted, and returns its totals. */
mainsight_totals_t mainsight_remainder_add(mainsight_remainder_t *remainder,
                                           const mainsight_cycles_t *cycles);

/* Fills the half cycle that the data ends in with the wave of a cycle before. It takes over where
 * the data last crossed that wave, or came within `near` work codes of it, since a departure that
 * has not come back could be the edge of a sag. Returns how many of the data's samples that
 * replaces. */
int mainsight_remainder_complete(const mainsight_remainder_t *remainder, mainsight_cycles_t *cycles,
                                 int32_t near);

static inline const int16_t *mainsight_remainder_latest(const mainsight_remainder_t *remainder) {
    return remainder->samples + MAINSIGHT_PAST_SAMPLES + remainder->odd;
}

static inline int32_t mainsight_peak_of(const mainsight_moments_t *view) {
    return mainsight_max(view->up, view->down);
}

/* How far values go above zero, and below it. */
typedef struct {
    int32_t up, down;
} mainsight_peaks_t;

mainsight_peaks_t mainsight_peaks(const int16_t *values, int count);

/* Between two values at the same place in each. */
int32_t mainsight_largest_gap(const int16_t *one, const int16_t *other, int count);

/* From a sum of `count` squares of work codes, each shifted down by MAINSIGHT_ENERGY_SHIFT. */
uint16_t mainsight_rms_pu_q12(const mainsight_level_t *level, uint32_t energy, uint32_t count);

/* The cumulants of `count` values, each within 2^13 of 0. Sizes are in the values' own unit, and
 * `rms` and `quiet` are Q2. */
mainsight_moments_t mainsight_moments(const int16_t *values, int count);

/* The same where the sliding variance of a view in work codes is highest, with sizes in Q12 pu. */
mainsight_moments_t mainsight_moments_at_peak(const int16_t *view, int count,
                                              const mainsight_level_t *level);

/* The same of half the view's change from one sample to the next, which overwrites it. */
mainsight_moments_t mainsight_moments_of_slope(int16_t *view, int count,
                                               const mainsight_level_t *level);

/* Makes room in the history for a half cycle, which begins as a copy of `like`. */
mainsight_half_t *mainsight_add_half(mainsight_history_t *history, mainsight_half_t like);

/* A half cycle as it would be `cycles` later, or earlier, if nothing changed. */
mainsight_half_t mainsight_repeated(const mainsight_t *sensor, mainsight_half_t half,
                                    int32_t cycles);

/* Adds the half cycle that has just been fitted to the history. `rms` is Urms(1/2) in pu. */
void mainsight_measure_half(mainsight_t *sensor, uint32_t rms);

/* Measures the latest half cycle's shape, and fills in the sizes of its record that come of it.
 * Returns the peak of what differs from the steady wave, or while it rests a bound on that, in Q12
 * pu. */
uint16_t mainsight_shape_measure(mainsight_t *sensor);

/* The latest half cycle of the remainder from a window before its start, and the same part of the
 * two cycles before. */
typedef struct {
    const int16_t *wave, *one, *two;
    int count;
    int32_t noise; /* the deviation of what differs between them by chance, Q12 pu */
} mainsight_overlay_t;

/* If they carry a weak tone, makes them alike in it. The wave is then a copy in `buffer`. */
void mainsight_match_tone(mainsight_overlay_t *overlay, const mainsight_t *sensor,
                          int16_t buffer[MAINSIGHT_VIEW_CAPACITY]);

/* Looks for something new in the latest half cycle, and completes its record. */
void mainsight_burst_measure(mainsight_t *sensor, uint16_t unsteady_peak);

/* Whether the transient network judges this half cycle. A burst that spans two has the stronger. */
static inline bool mainsight_is_burst(const mainsight_half_t *half) {
    return half->strength > half[-1].strength && half->strength >= half[1].strength;
}

/* ---- Ringing. Values are within 2^13 of 0. */

/* Of the first that is farthest from 0. */
int mainsight_index_of_peak(const int16_t *values, int count);

/* Noise hardly ever mirrors half of itself. */
static inline bool mainsight_is_clear(mainsight_ring_t ring) {
    return ring.rebound > 75; /* log2(1.5), Q7 */
}

/* Both are of the ringing that begins with a peak at values[0]. */
uint16_t mainsight_ring_period(const int16_t *values, int count);
mainsight_ring_t mainsight_ring(const int16_t *values, int count);

/* ---- Phase */

/* The step in the phasor, in Q12 pu, that both of the last two cycles show. It is 0 under 3.5
 * degrees, or if the noise could explain it. */
int32_t mainsight_phase_slip(const mainsight_t *sensor);

/* How far the phase has gone ahead in the three cycles up to `half`, beyond what it did in the
 * three before, in 0.01 degree. */
int32_t mainsight_phase_jump(const mainsight_half_t *half, int32_t period);

/* Whether the three cycles after `half` are over 3 % longer, or shorter, than those six before. */
bool mainsight_changes_speed(const mainsight_half_t *half, int32_t period);

/* Whether each of the last three cycles was over 5 % longer, or shorter, than the tracker's. */
bool mainsight_is_slipping(const mainsight_t *sensor);

typedef struct {
    int32_t size; /* 0.01 degree */
    int32_t sure; /* how much of that no sway, and no change of frequency, could have made */
    int32_t rise; /* of Urms(1/2) across it, Q12 pu */
} mainsight_jump_t;

/* The step in the phase at the judged `half`. Another may lie just over a cycle to one side. */
mainsight_jump_t mainsight_sudden_jump(const mainsight_half_t *half, int32_t period);

/* ---- Rest */

bool mainsight_shape_rests(const mainsight_t *sensor);
bool mainsight_modulation_rests(const mainsight_t *sensor);

/* The shape does not rest until this many frames have ended. */
void mainsight_wake(mainsight_t *sensor, int frames);

/* Both are one RMS of a half cycle, in Q12: when it was last measured in full, and now. */
void mainsight_wake_on_drift(mainsight_t *sensor, int32_t measured, int32_t now);

/* `peak` is of what differs from the cycles before, in Q12 pu. */
void mainsight_wake_on_change(mainsight_t *sensor, int32_t peak);

/* ---- Features, which are generated for the model */

/* Adds the latest cycle's to the history, and takes the medians. */
void mainsight_features_of_cycle(mainsight_t *sensor);
void mainsight_features_of_swings(mainsight_t *sensor);
void mainsight_features_of_window(mainsight_t *sensor);
void mainsight_features_of_burst(const mainsight_t *sensor, const mainsight_half_t *half,
                                 int16_t *features);

/* ---- Networks, which are generated too */

/* What the size of a class's events measures. docs/model-file.md describes each. */
typedef enum {
    MAINSIGHT_GAUGE_PEAK,
    MAINSIGHT_GAUGE_SPIKE,
    MAINSIGHT_GAUGE_RING,
    MAINSIGHT_GAUGE_DEPTH,
    MAINSIGHT_GAUGE_DISTORTION,
    MAINSIGHT_GAUGE_MODULATION,
    MAINSIGHT_GAUGE_JUMP
} mainsight_gauge_t;

typedef struct {
    uint16_t label;
    uint16_t least_pu_q12; /* the size from which it begins an event, */
    uint8_t votes;         /* once this many verdicts have named it */
    uint8_t gauge;
} mainsight_rule_t;

typedef struct {
    uint16_t feature;
    int16_t offset, gain;
} mainsight_input_t;

typedef struct {
    const mainsight_input_t *inputs;
    const uint16_t *neurons; /* mainsight_classifier.c gives the layout */
    const mainsight_rule_t *rules;
    uint16_t neuron_count;
    uint8_t input_count; /* even; 0 if the model has no such network */
    uint8_t hold_cycles; /* an event ends when its class has been absent so long */
    bool sees_edges;     /* its features span the window, so a level event's edges sway them */
} mainsight_network_t;

extern const mainsight_network_t mainsight_networks[MAINSIGHT_GROUPS - 1];

void mainsight_classify(mainsight_t *sensor, mainsight_group_t group);

/* From the features to the nearest neuron of one class, squared. */
uint32_t mainsight_distance_to_class(const int16_t *features, mainsight_group_t group,
                                     uint16_t label);

#endif
