/* What a meter remembers. It is in a header only so that you can allocate it.
 *
 * "Work codes" are ADC codes scaled or zoomed to 14 bits. A cycle of the mains is resampled to 128
 * "points", which are handled in 16 "slices". The flickermeter runs on "ticks" of a fixed number of
 * samples.
 */
#ifndef MAINSIGHT_METER_STATE_H
#define MAINSIGHT_METER_STATE_H

#include "mainsight_loops.h"
#include "mainsight_meter_results.h"
#include "mainsight_zoom.h"

#define MAINSIGHT_METER_WARMUP_CYCLES 12
#define MAINSIGHT_POINTS 128
#define MAINSIGHT_SLICES 16
#define MAINSIGHT_PINST_CLASSES 608 /* 32 to an octave from 1/16 to 16,384, and 32 below those */
#define MAINSIGHT_PLT_INTERVALS 12
#define MAINSIGHT_STEADY_READINGS (2 * MAINSIGHT_METER_LINE_HZ)

/* Holds 16 bits of a sample or a tap. A small core loads a word quicker than a signed halfword. */
#if MAINSIGHT_SMALL_CORE
typedef int32_t mainsight_tap_t;
#else
typedef int16_t mainsight_tap_t;
#endif

/* Follows the frequency. Periods are Q16 samples, and angles Q20 turns. */
typedef struct {
    int32_t cosine, sine;         /* the running cycle's correlation with each */
    int32_t crest;                /* the angle of the last cycle's crest from its first slice */
    uint32_t period, last_period; /* of the resampling, in this cycle and the last */
    uint32_t mains_period;        /* what the last cycle showed; without mains, `last_period` */
    uint32_t measured[MAINSIGHT_METER_WINDOW_CYCLES]; /* the latest periods, as a ring */
    uint8_t next;                                     /* the oldest of them */
    uint8_t acquiring; /* cycles left in which each measurement is taken whole */
    uint8_t outliers;  /* measurements in a row that were not believed */
    bool live;         /* the last cycle had mains */
} mainsight_lock_t;

typedef struct {
    int32_t real, imaginary;
} mainsight_complex_t;

/* The running window's cycles, laid over each other. */
typedef struct {
    int32_t sums[MAINSIGHT_POINTS];               /* work codes */
    mainsight_complex_t turned[MAINSIGHT_POINTS]; /* weighted by one turn a window; Q12 */
    uint64_t energy;                              /* of every point */
    uint64_t middle;                              /* when the second half began, Q16 samples */
    int32_t slip;  /* how much longer the mains' cycles were than the window's, Q16 samples */
    uint8_t cycle; /* whole ones so far */
    bool live;
    bool stale; /* the next cycle begins a new window */
} mainsight_fold_t;

typedef struct {
    int32_t low, band;
} mainsight_resonator_t;

/* The flickermeter's filters. Their unit is the same as `level`'s. */
typedef struct {
    uint32_t last_integral, last_difference;
    int32_t inputs[2];
    mainsight_resonator_t low_pass[3], eye;
    int32_t drift, lag, weighted;
    int32_t level;     /* the mean square, over about a minute */
    int32_t level_sum; /* of this block of ticks */
    uint64_t energy;   /* of `weighted`, in this block */
    int32_t pinst;
    uint8_t ticks;   /* in this block */
    uint8_t settled; /* blocks since the start, until there have been enough */
} mainsight_flicker_t;

/* How long Pinst has spent in each class during this interval. */
typedef struct {
    uint16_t counts[MAINSIGHT_PINST_CLASSES];
    uint32_t blocks;
    uint32_t total; /* of `counts` */
    int32_t highest;
    uint8_t thinning; /* one block in 2^thinning is counted */
} mainsight_classes_t;

typedef enum {
    MAINSIGHT_UNSETTLED, /* since the start, or a sag or swell */
    MAINSIGHT_STEADY,
    MAINSIGHT_CHANGING
} mainsight_steadiness_t;

/* Finds rapid voltage changes. Levels are Q14 pu. */
typedef struct {
    uint16_t readings[MAINSIGHT_STEADY_READINGS]; /* the last second's, as a ring */
    int32_t sum;
    int32_t before, farthest; /* the mean before this change, and the largest step from it */
    uint8_t next;
    uint8_t age; /* readings in this state, up to a second's */
    mainsight_steadiness_t state;
} mainsight_changes_t;

typedef struct {
    uint64_t duration; /* Q16 samples */
    uint32_t count;
} mainsight_periods_t;

/* The running interval's sums. */
typedef struct {
    mainsight_spectrum_t spectrum;
    mainsight_periods_t periods, recent; /* of the interval, and of these ten seconds */
    uint64_t squares, biases;
    uint32_t readings, windows;
    uint32_t rms_min, rms_max, frequency_min_uhz, frequency_max_uhz;
    uint32_t changes, largest_change;
    uint16_t flags;
} mainsight_tally_t;

typedef struct {
    uint32_t energy;
    uint32_t time; /* Q8 samples; it wraps, as the energy does */
} mainsight_mark_t;

/* All that depends on samples following each other. */
typedef struct {
    uint32_t energy, integral; /* running sums of the squares, and of `energy`; both wrap */
    uint32_t time;             /* of the next point's first tap in `samples`, Q23 */
    int32_t cycle_sum;         /* of this cycle's points */
    uint32_t filled;           /* of `samples` */
    uint32_t tick_filled;      /* samples since the last tick */
    uint8_t slice;
    uint8_t marked;                                    /* slices since the start, up to a cycle's */
    uint8_t until_reading;                             /* in slices */
    mainsight_mark_t marks[MAINSIGHT_SLICES];          /* at the end of each of the last slices */
    mainsight_tap_t samples[MAINSIGHT_METER_CAPACITY]; /* work codes */
    mainsight_flicker_t flicker;
    mainsight_changes_t changes;
} mainsight_stream_t;

/* What every slice uses comes first, where a small core reaches it in one instruction. */
typedef struct mainsight_meter {
    uint64_t position;
    int32_t bias; /* from mid-scale, Q8 work codes */
    mainsight_lock_t lock;
    mainsight_stream_t stream;
    uint64_t interval_start, interval_end, interval_length, frequency_end;
    const mainsight_meter_listener_t *listener;
    void *context;
    mainsight_meter_settings_t settings;
    uint32_t level;     /* Q8 work codes */
    uint32_t per_unit;  /* from Q2 work codes to pu; Q16 */
    int32_t means[2];   /* of the last two locked windows, as `bias` is */
    int32_t dead_power; /* under this level the flickermeter starts afresh */
    uint8_t warmup;     /* cycles left */
    uint8_t pst_count;
    mainsight_zoom_t zoom;
    uint32_t psts[MAINSIGHT_PLT_INTERVALS]; /* the latest first */
    mainsight_tally_t tally;
    mainsight_classes_t classes;
    mainsight_fold_t fold;
} mainsight_meter_t;

#endif
