/* The inside of mainsight_t. It is here so that the caller can own the memory; treat it as private.
 *
 * "Work codes" are the ADC's, centred on mid-scale and scaled or zoomed to 12 bits. "Q12 pu" is of
 * the nominal RMS for Urms(1/2), and of the nominal peak for everything else. */
#ifndef MAINSIGHT_STATE_H
#define MAINSIGHT_STATE_H

#include "mainsight_results.h"
#include "mainsight_search.h"
#include "mainsight_zoom.h"

#define MAINSIGHT_WINDOW_HALVES (2 * MAINSIGHT_WINDOW_FRAMES)

/* A transient is judged this many half cycles later, when it is known whether it passed. */
#define MAINSIGHT_HINDSIGHT 6

/* The shape is the median of this many cycles, which a transient or an edge cannot move. */
#define MAINSIGHT_SHAPE_CYCLES 5

/* A sag, two further steps and an interruption can lie inside each other. */
#define MAINSIGHT_NESTING 4

/* In a half cycle that is catching up with a phase jump. */
#define MAINSIGHT_MOST_SAMPLES (5 * MAINSIGHT_HALF_CAPACITY / 4 + 1)

/* Lets a record be copied a word at a time. */
#ifdef __GNUC__
#define MAINSIGHT_WORD_ALIGNED __attribute__((aligned(sizeof(int))))
#else
#define MAINSIGHT_WORD_ALIGNED
#endif

/* The order of a window's labels. A model may have a network for each but the last. */
typedef enum {
    MAINSIGHT_GROUP_LEVEL,
    MAINSIGHT_GROUP_TRANSIENT,
    MAINSIGHT_GROUP_SHAPE,
    MAINSIGHT_GROUP_MODULATION,
    MAINSIGHT_GROUP_FREQUENCY
} mainsight_group_t;

/* ---- The filter and its sliding cumulant */

typedef struct {
    uint32_t low; /* the section's estimate of what it removes, in two's complement */
    int32_t band; /* the slope of that estimate */
} mainsight_section_t;

typedef struct {
    mainsight_section_t sections[MAINSIGHT_SECTIONS];
    int32_t output;
} mainsight_biquad_t;

/* From `lowest` up to, but not at, `lowest + span`. */
typedef struct {
    uint32_t lowest, span;
} mainsight_range_t;

typedef struct {
    uint32_t power;          /* sum of `squares` */
    uint32_t fourth;         /* sum of (square >> exponent)^2 */
    uint32_t exponent;       /* 0 to 18 */
    mainsight_range_t ratio; /* of this frame so far */
    uint32_t saturated;      /* samples of this frame that were limited */
    uint32_t oldest;
    uint32_t power_max, power_min; /* as this frame began, and each time that the ring was full */
    uint32_t squares[MAINSIGHT_CUMULANT_WINDOW];
} mainsight_cumulant_t;

/* Of the kurtosis. There are none while min > max. */
typedef struct {
    int16_t max, min;
} mainsight_extremes_t;

/* ---- The tracker */

/* What it found in one half cycle. */
typedef struct {
    int32_t sine, cosine; /* the fundamental's two parts, Q4 work codes, under 2^17 */
    int32_t raw_sine;     /* `sine` before the bias is taken off */
    int32_t crest;        /* when it peaked, Q12 samples from samples[0] */
    int32_t mean;         /* Q8 work codes */
    int32_t power;        /* mean square, Q8 work codes squared, up to 2^30 */
} mainsight_fit_t;

typedef struct {
    int32_t start;           /* of the half cycle being filled, Q12 samples from samples[0] */
    int32_t length;          /* of a half cycle, Q12 samples */
    int32_t bias, slow_bias; /* Q12 work codes, within a quarter of full scale of the middle */
    int32_t rms, slow_rms;   /* of the last two half cycles, Q4 work codes */
    int32_t even_sine,
        even_cosine; /* what the bias and even harmonics add to each fit, Q4 work codes */
    int32_t means[3], even_sines[3], even_cosines[3]; /* the last measurements of those */
    int32_t half_periods[3];                          /* and of `length` */
    uint32_t per_sample;    /* 2^24 over the length, in samples, of the half cycle just fitted */
    mainsight_fit_t fit[2]; /* the latest half cycle, and the one before */
    int32_t older_crest;    /* of the one before that */
    int32_t period_sum;     /* of the cycles measured in this window, Q12 samples */
    uint16_t period_count;
    uint16_t filled;
    uint16_t carried; /* of `filled`, how many were in the last half cycle too */
    uint8_t found;    /* half cycles with mains in them, until acquisition is over */
    uint8_t live;     /* of the last half cycles, how many in a row had mains, up to 3 */
    int8_t phase_streak, period_streak;
    uint16_t samples[MAINSIGHT_MOST_SAMPLES]; /* work codes plus mid-scale */
} mainsight_cycles_t;

typedef struct {
    uint32_t level;     /* 1 pu of RMS, Q16 work codes */
    uint32_t rms_gain;  /* Q4 work codes times this are Q30 pu */
    uint32_t peak_gain; /* work codes times this are Q20 pu */
    uint32_t former;    /* the level before a long swell was taken for it, or 0 */
    uint32_t age;       /* half cycles since then */
    int32_t last_rms;   /* Q4 work codes */
    int32_t tried_rms;  /* the same, when the level's trial began; or 0 */
    uint32_t steady;    /* half cycles that Urms has held still during a sag or swell */
    bool calibrated;
    bool measured; /* else the level is the nominal one, or on trial */
    mainsight_zoom_t zoom;
} mainsight_level_t;

/* ---- The wave without its fundamental */

/* The past is moved this many values at a time. No half cycle has fewer, so blocks never overlap.
 */
#define MAINSIGHT_BLOCK_VALUES 16
#define MAINSIGHT_PAST_BLOCKS (MAINSIGHT_PAST_SAMPLES / MAINSIGHT_BLOCK_VALUES + 1)

/* Work codes, within 4095 of 0. The latest half cycle begins at MAINSIGHT_PAST_SAMPLES + `odd`. */
typedef struct {
    int16_t count;    /* of its samples */
    int16_t odd;      /* 0 or 1 */
    int16_t one, two; /* how many samples ago one cycle was, and two */
    int16_t samples[MAINSIGHT_PAST_BLOCKS * MAINSIGHT_BLOCK_VALUES + MAINSIGHT_MOST_SAMPLES +
                    1] MAINSIGHT_WORD_ALIGNED;
} mainsight_remainder_t;

/* Of one view of the wave, where its sliding variance is highest. No mean is taken off. */
typedef struct MAINSIGHT_WORD_ALIGNED {
    uint16_t up, down; /* the peaks on each side of zero, Q12 pu */
    uint16_t rms;      /* the root of the second cumulant, Q12 pu */
    uint16_t quiet;    /* the same where the variance is lowest */
    int16_t skewness;  /* the normalised third cumulant, Q7 */
    uint16_t kurtosis; /* the normalised fourth cumulant plus 3, Q7 */
} mainsight_moments_t;

/* Views of what the last three cycles agree on. "Up" is away from zero. */
typedef struct {
    uint16_t rms;           /* of the steady wave in the whole half cycle, Q12 pu, */
    uint16_t height, depth; /* and its edges' peaks there */
    int16_t distortion;     /* of the remainder, over Urms(1/2), Q12 */
    mainsight_moments_t edge;
#if MAINSIGHT_USES_UNSTEADY
    mainsight_moments_t unsteady, unsteady_slope;
#endif
} mainsight_shape_t;

typedef struct {
    uint16_t period; /* Q4 samples, or 0 */
    int16_t rebound; /* log2(1 + the share of it that is mirrored half a period later), Q7 */
} mainsight_ring_t;

/* The other views, which only one half of each cycle gets. */
typedef struct {
    mainsight_moments_t steady, slope, detail;
    mainsight_ring_t ring; /* of the steady wave */
    uint16_t paired;       /* the lesser of two peaks of the detail 60 degrees apart, Q12 pu */
    uint16_t change;       /* from the cycle before, as the deviation of a noise, in Q12 pu */
} mainsight_views_t;

/* Views of what the last two cycles lacked. All are 0 in a half cycle with nothing new. */
typedef struct {
    mainsight_moments_t novelty, slope, filtered;
    uint16_t cover;       /* the span of the earlier cycles around the novelty's peak, Q12 pu */
    uint16_t unexplained; /* what is left of that peak if an edge of theirs may have moved */
    mainsight_ring_t ring;
} mainsight_burst_t;

/* ---- The latest window, oldest first */

/* Sizes are Q12 pu, and `first` and `last` are the low 16 bits of a sample's position. */
typedef struct MAINSIGHT_WORD_ALIGNED {
    uint16_t rms;         /* Urms(1/2) */
    uint16_t distortion;  /* the remainder's RMS */
    uint16_t peak;        /* and its peak */
    uint16_t noise;       /* the deviation of the noise, */
    uint16_t hiss;        /* and of a white noise that would change as fast */
    uint16_t unsteady;    /* the peak of what differs from the steady wave */
    uint16_t depth;       /* of the deepest steady cut toward zero */
    uint16_t crest;       /* when the fundamental peaked, Q4 samples modulo 2^16, */
    uint16_t negative;    /* and whether that was below zero */
    uint16_t strength;    /* of what is new in the wave or its phase; 0 if noise could explain it */
    uint16_t novelty;     /* the peak of what is new in the wave */
    uint16_t novelty_rms; /* and its highest RMS */
    uint16_t passed;      /* the highest RMS of what was only in the cycle before this */
    uint16_t first, last; /* of the novelty, or else of the half cycle */
} mainsight_half_t;

typedef struct MAINSIGHT_WORD_ALIGNED {
    mainsight_extremes_t extremes;
    uint16_t peak; /* of the voltage, Q12 pu */
    uint16_t flags;
} mainsight_frame_t;

/* What each cycle has before the model's own features of it. The first two are relative to Urms. */
enum {
    MAINSIGHT_CYCLE_DISTORTION,
    MAINSIGHT_CYCLE_NOISE,
    MAINSIGHT_CYCLE_PEAK,
    MAINSIGHT_CYCLE_DEPTH,
    MAINSIGHT_CYCLE_SIZES
};
#define MAINSIGHT_CYCLE_VALUES (MAINSIGHT_CYCLE_SIZES + MAINSIGHT_CYCLE_FEATURES)

#if MAINSIGHT_USES_HANDMADE
#include "mainsight_handmade.h"
#endif

typedef struct {
    mainsight_half_t halves[MAINSIGHT_WINDOW_HALVES];
    mainsight_frame_t frames[MAINSIGHT_WINDOW_FRAMES];
    mainsight_shape_t shapes[2];
    mainsight_views_t views;
    mainsight_burst_t bursts[MAINSIGHT_HINDSIGHT + 1];
    int16_t cycles[MAINSIGHT_CYCLE_VALUES][MAINSIGHT_SHAPE_CYCLES];
    int16_t typical[MAINSIGHT_CYCLE_SIZES]; /* the medians of the first rows of `cycles` */
    uint16_t noise, hiss, unsteady;         /* of the last half cycles */
    uint16_t slow_noise;                    /* the mean of that noise, times 16 */
    uint8_t jitter_left;                    /* half cycles in which edges may move unremarked */
    bool ends_astray; /* the data has ended off the last cycle's wave or level */
    bool passed_over; /* `views` are of the half cycle before the latest */
#if MAINSIGHT_USES_HANDMADE
    mainsight_handmade_t handmade[MAINSIGHT_WINDOW_HALVES];
    uint8_t handmade_count;
#endif
} mainsight_history_t;

/* A network's latest answer. */
typedef struct {
    uint32_t distance; /* squared, to `neuron` */
    uint16_t neuron, label;
} mainsight_verdict_t;

/* ---- Events */

/* An event in the making. */
typedef struct {
    mainsight_event_t event;
    mainsight_frame_t inside; /* sums up the frames in it that have left the history, */
    mainsight_frame_t after;  /* and those after it, which it may yet grow to hold */
    uint32_t lead;            /* of event.label's votes over all others together */
    uint16_t margin;          /* samples on either side that count as part of it */
    bool announced;
} mainsight_run_t;

/* mainsight_machine.c has the diagram. */
typedef enum {
    MAINSIGHT_IDLE,
    MAINSIGHT_RISING,
    MAINSIGHT_ACTIVE,
    MAINSIGHT_FADING
} mainsight_state_t;

typedef struct {
    mainsight_run_t run;
    uint32_t heard; /* the low 32 bits of when its class was last seen, or could not be */
    uint16_t votes; /* while it is rising */
    uint8_t state;
    uint8_t doubt; /* of the reading that gave the magnitude so far */
} mainsight_machine_t;

/* The size and time of a disturbance. */
typedef struct {
    uint64_t start, end;
    uint32_t size;          /* pu */
    uint32_t frequency_mhz; /* or 0 */
    int16_t jump;           /* or MAINSIGHT_NO_JUMP */
} mainsight_reading_t;

/* The latest transient, and its repeats that are not yet in an event. */
typedef struct {
    mainsight_reading_t reading;
    uint16_t label;
    uint16_t peak;      /* of the remainder, over which a half cycle has a repeat */
    uint16_t sway;      /* how far the last one moved Urms(1/2), Q12 pu */
    uint8_t spacing;    /* the fewest half cycles between two; 0 if no repeat is expected */
    uint8_t count;      /* of those that are held back */
    uint8_t age, since; /* half cycles from the first of those, and from the last */
} mainsight_train_t;

/* A sag, swell or interruption. Levels are Q16 pu. */
typedef struct {
    mainsight_run_t run;
    uint32_t threshold;
    uint32_t plateau; /* the level that it is holding, */
    uint8_t held;     /* for this many half cycles, up to a second, */
    uint8_t strayed;  /* apart from the last few */
    uint8_t inside;   /* half cycles back inside the threshold, but not past the hysteresis */
} mainsight_excursion_t;

typedef struct {
    mainsight_excursion_t open[MAINSIGHT_NESTING]; /* outermost first */
    mainsight_run_t ended;                         /* waits for the wave to settle, */
    uint8_t wake;                                  /* for this many more half cycles */
    uint8_t depth;                                 /* how many are open */
    uint8_t skipped;     /* values of Urms(1/2) that still belong to an inner event that ended */
    uint8_t charged;     /* those that may still hold some of an outage's trapped charge */
    uint8_t quiet;       /* half cycles since any was open, up to 255 */
    uint32_t earlier[2]; /* the innermost's magnitude, one and two half cycles ago */
    uint32_t edges;      /* bit n: one began or ended n half cycles ago */
} mainsight_levels_t;

typedef struct mainsight_sensor mainsight_t;

/* What mainsight_resume() keeps. */
typedef struct {
    const mainsight_listener_t *listener;
    void *context;
    /* Training sets this, to be shown each verdict that counts. */
    void (*observer)(const mainsight_t *sensor, mainsight_group_t group);
    mainsight_thresholds_t thresholds;
    mainsight_level_t level;
    uint32_t peer_level; /* the highest among the phases of its supply, in ADC codes times 256 */
    uint32_t next_id;
    bool level_only; /* it gives Urms(1/2) and the level's events, and nothing else */
} mainsight_settings_t;

struct mainsight_sensor {
    uint64_t position;        /* of the next sample */
    uint64_t origin;          /* where the warm-up ends */
    uint16_t frame_left;      /* samples */
    uint16_t frame_flags;     /* so far */
    uint16_t lowest, highest; /* of this frame's work codes plus mid-scale, so far */
    uint8_t window_left;      /* frames until a window is complete, or the warm-up ends */
    uint8_t spoiled;          /* half cycles until the window is clear of a fit that failed */
    uint8_t awake;            /* frames until the shape may rest */
    bool sensing;             /* the warm-up is over */
    bool holding;             /* `window` waits for the verdicts on its last cycles */
    mainsight_settings_t settings;
    mainsight_biquad_t biquad;
    mainsight_verdict_t verdicts[MAINSIGHT_GROUPS - 1];
    int16_t features[MAINSIGHT_FEATURE_COUNT];
    mainsight_cumulant_t cumulant;
    mainsight_cycles_t cycles;
    mainsight_levels_t levels;
    mainsight_machine_t machines[MAINSIGHT_GROUPS - 1]; /* of each group after the level's */
    mainsight_train_t train;
    uint16_t calm; /* how unsteady the wave was before the rings that are now in an event */
    mainsight_window_t window;
    mainsight_history_t history;
    mainsight_remainder_t remainder;
    mainsight_search_t search;
};

#endif
