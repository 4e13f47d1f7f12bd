/* What the sensor reports, and the settings that it takes.
 *
 * Times count samples from the first one given to mainsight_process(). A value in "pu" is per-unit
 * times MAINSIGHT_PU: RMS values against the nominal RMS, waveform sizes against the nominal peak.
 * Kurtosis is the excess kurtosis times MAINSIGHT_KURTOSIS_ONE. */
#ifndef MAINSIGHT_RESULTS_H
#define MAINSIGHT_RESULTS_H

#include <stdbool.h>
#include <stdint.h>

#include "mainsight_config.h"

#define MAINSIGHT_PU INT32_C(65536)
#define MAINSIGHT_KURTOSIS_ONE 128
#define MAINSIGHT_LEVEL_ONE INT32_C(256) /* levels and the bias are ADC codes times this */
#define MAINSIGHT_GROUPS 5               /* the separate questions that a window answers */
#define MAINSIGHT_NO_JUMP INT16_MIN

/* Classes that every model has. The model's other classes follow them. */
enum {
    MAINSIGHT_HEALTHY,
    MAINSIGHT_SAG,
    MAINSIGHT_INTERRUPTION,
    MAINSIGHT_SWELL,
    MAINSIGHT_UNKNOWN
};

/* The type of event that only three phases together have. It is no class of a model's. */
#define MAINSIGHT_UNBALANCE MAINSIGHT_CLASS_COUNT

/* What limits trust in a result. */
enum {
    MAINSIGHT_CLIPPED = 1,      /* the input reached the ADC's lowest or highest code */
    MAINSIGHT_UNCALIBRATED = 2, /* per-unit values rest on a level that the sensor chose itself */
    MAINSIGHT_OPEN = 4,         /* the event began before the data, or had not ended with it */
    MAINSIGHT_WRONG_LINE = 8,   /* the line frequency is not the model's, so nothing is named */
    MAINSIGHT_SATURATED = 16    /* the residual was limited before the cumulant */
};

/* Urms(1/2): the RMS of one cycle, every half cycle. */
typedef struct {
    uint64_t end; /* the sample after its last */
    uint32_t rms; /* pu */
} mainsight_rms_t;

/* MAINSIGHT_WINDOW_SAMPLES samples. Reported windows follow each other without overlap. */
typedef struct {
    uint64_t start;
    uint32_t rms, rms_min, rms_max; /* mean, lowest and highest Urms(1/2), pu */
    uint32_t distortion;            /* all but the fundamental, over the fundamental, pu */
    uint32_t frequency_mhz;         /* 0 while there is no mains to follow */
    uint32_t level;                 /* the RMS that counts as 1 pu */
    uint32_t bias;
    int16_t kurtosis_max, kurtosis_min;
    int16_t features[MAINSIGHT_FEATURE_COUNT]; /* unscaled, in the model file's order */
    uint16_t neuron;                           /* the shape network's nearest */
    uint16_t label;                            /* the weightiest of `labels` */
    uint16_t flags;
    /* The class of each group, weightiest first, or MAINSIGHT_HEALTHY where it has nothing. */
    uint16_t labels[MAINSIGHT_GROUPS];
} mainsight_window_t;

/* Every single value of a window, for code that copies or sends them all. */
#define MAINSIGHT_WINDOW_FIELDS(NUMBER, CLASS)                                                     \
    NUMBER(start)                                                                                  \
    NUMBER(rms)                                                                                    \
    NUMBER(frequency_mhz)                                                                          \
    NUMBER(distortion)                                                                             \
    NUMBER(kurtosis_max)                                                                           \
    NUMBER(kurtosis_min)                                                                           \
    NUMBER(rms_min)                                                                                \
    NUMBER(rms_max)                                                                                \
    NUMBER(level)                                                                                  \
    NUMBER(bias)                                                                                   \
    NUMBER(neuron)                                                                                 \
    CLASS(label)                                                                                   \
    NUMBER(flags)

/* One disturbance. When it is announced, its fields hold what is known so far. */
typedef struct {
    uint64_t start;
    uint64_t length;
    uint32_t id;            /* counts this channel's events, and pairs a start with its end */
    uint32_t magnitude;     /* pu; what it measures depends on the type */
    uint32_t peak;          /* the highest instantaneous voltage, pu of the nominal peak */
    uint32_t frequency_mhz; /* of a ring, or the supply's farthest from nominal; 0 for none */
    int16_t jump;           /* of the phase, in 0.01 degree, positive ahead; or MAINSIGHT_NO_JUMP */
    uint16_t count;         /* how many transients it joins; otherwise 1 */
    int16_t kurtosis_max, kurtosis_min;
    uint16_t type;  /* a class */
    uint16_t label; /* the same, unless the model has its own name for such a sag or swell */
    uint16_t flags;
} mainsight_event_t;

/* Every value of an event except its id, for code that copies or sends them all. */
#define MAINSIGHT_EVENT_FIELDS(NUMBER, CLASS)                                                      \
    NUMBER(start)                                                                                  \
    NUMBER(length)                                                                                 \
    NUMBER(magnitude)                                                                              \
    NUMBER(kurtosis_max)                                                                           \
    NUMBER(kurtosis_min)                                                                           \
    NUMBER(peak)                                                                                   \
    NUMBER(frequency_mhz)                                                                          \
    NUMBER(jump)                                                                                   \
    NUMBER(count)                                                                                  \
    CLASS(type)                                                                                    \
    CLASS(label)                                                                                   \
    NUMBER(flags)

/* mainsight_process() calls these as results arise. Any may be NULL. What they point to lasts only
 * for the call.
 *
 * Every event is announced once and ended once, and at most MAINSIGHT_OPEN_EVENTS are open at a
 * time. Each call comes within MAINSIGHT_LATENCY_SAMPLES of the edge that it reports, unless a dead
 * line hid that edge, or the edge is defined by what the supply did for a second after it. */
typedef struct {
    void (*on_rms)(void *context, const mainsight_rms_t *rms);
    void (*on_window)(void *context, const mainsight_window_t *window);
    void (*on_event_start)(void *context, const mainsight_event_t *event);
    void (*on_event_end)(void *context, const mainsight_event_t *event);
} mainsight_listener_t;

#define MAINSIGHT_OPEN_EVENTS 8
#define MAINSIGHT_LATENCY_SAMPLES (UINT32_C(5) * MAINSIGHT_WINDOW_SAMPLES / 2)

/* In pu. A 0 in any of the last three stands for its usual value. */
typedef struct {
    uint32_t sag, interruption, swell, hysteresis; /* of Urms(1/2) */
    uint32_t step;      /* away from nominal, inside a sag or swell that has held one level */
    uint32_t frequency; /* from nominal, either way */
    uint32_t unbalance; /* of three phases: the negative sequence over the positive one */
} mainsight_thresholds_t;

#endif
