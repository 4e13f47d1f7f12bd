/* What the meter reports, and the settings that it takes.
 *
 * Times count samples from the first one given to the meter, skipped ones included. Per-unit
 * values ("pu"), ratios, Pinst, Pst and Plt are all times MAINSIGHT_METER_ONE. */
#ifndef MAINSIGHT_METER_RESULTS_H
#define MAINSIGHT_METER_RESULTS_H

#include <stdbool.h>
#include <stdint.h>

#include "mainsight_meter_config.h"

#define MAINSIGHT_METER_ONE UINT32_C(65536)
#define MAINSIGHT_UNMEASURED UINT32_MAX /* stands for any uint32_t that could not be measured */
#define MAINSIGHT_ORDERS 41             /* arrays are indexed by harmonic order, up to the 40th */

enum {
    MAINSIGHT_LAMP_230V,
    MAINSIGHT_LAMP_120V
};

typedef struct {
    uint32_t level; /* the RMS that counts as 1 pu, in codes times 256, as the sensor's */
    uint32_t sag, interruption, swell; /* of Urms(1/2), pu; they flag an interval */
    uint32_t change;                   /* the least rapid voltage change, pu */
    uint8_t lamp;                      /* follows the supply's voltage, not its frequency */
    uint8_t highest_order;             /* at most MAINSIGHT_METER_HIGHEST_ORDER */
    bool front_end; /* undo the loss of mainsight's own circuit and decimator in the harmonics */
} mainsight_meter_settings_t;

/* 0.9, 0.1, 1.1 and 0.03 pu, the lamp that is usual at the line frequency, and no front end. */
#define MAINSIGHT_METER_USUAL_SETTINGS                                                             \
    {MAINSIGHT_METER_NOMINAL_LEVEL,                                                                \
     58982,                                                                                        \
     6554,                                                                                         \
     72090,                                                                                        \
     1966,                                                                                         \
     MAINSIGHT_METER_LINE_HZ == 50 ? MAINSIGHT_LAMP_230V : MAINSIGHT_LAMP_120V,                    \
     MAINSIGHT_METER_HIGHEST_ORDER,                                                                \
     false}

/* What touched an interval. */
enum {
    MAINSIGHT_INTERVAL_SAG = 1,
    MAINSIGHT_INTERVAL_SWELL = 2,
    MAINSIGHT_INTERVAL_INTERRUPTION = 4,
    MAINSIGHT_INTERVAL_GAP = 8,      /* samples were skipped */
    MAINSIGHT_INTERVAL_CLIPPED = 16, /* the input reached the ADC's lowest or highest code */
    MAINSIGHT_INTERVAL_UNLOCKED = 32 /* no window was locked, so the live ones were used */
};

/* Every half cycle. */
typedef struct {
    uint64_t end;   /* the sample after its last */
    uint32_t rms;   /* Urms(1/2), pu */
    uint32_t pinst; /* the flicker sensation; unmeasured for the first two seconds */
} mainsight_meter_reading_t;

/* The fundamental of a window. */
typedef struct {
    uint64_t crest;  /* the time of a positive crest near the window's middle, Q16 samples */
    uint32_t period; /* Q16 samples */
    uint32_t rms;    /* pu */
} mainsight_phasor_t;

/* Mean squares on one arbitrary scale, so spectra can be added. */
typedef struct {
    uint64_t orders[MAINSIGHT_ORDERS]; /* each harmonic's subgroup: its bin and the two beside it */
    uint64_t remainder;                /* all the bins between the subgroups */
    uint8_t highest_order;             /* those above it, and order 0, hold 0 */
} mainsight_spectrum_t;

/* Ratios to the fundamental. Order 0 is unmeasured, as DC cannot be told from the ADC's bias. */
typedef struct {
    uint32_t thd;
    uint32_t interharmonics;
    uint32_t harmonics[MAINSIGHT_ORDERS];
} mainsight_distortion_t;

/* MAINSIGHT_METER_WINDOW_CYCLES cycles of the mains, about 0.2 s. Windows follow each other without
 * a gap, except that each interval of a second or more begins a new one. */
typedef struct {
    uint64_t end; /* the sample after its last */
    mainsight_phasor_t fundamental;
    mainsight_spectrum_t spectrum;
    bool live; /* there was mains throughout, and its frequency was known */
    /* It was live, and fitted the mains' cycles to 0.1 %. Otherwise its spectrum has leaked. */
    bool locked;
} mainsight_meter_window_t;

/* Whole cycles over their duration. Ten seconds are counted from the start of each interval. */
typedef struct {
    uint64_t end;
    uint32_t frequency_uhz; /* unmeasured without mains */
} mainsight_frequency_t;

/* Averages are root-mean-square, apart from the frequency and the bias. */
typedef struct {
    uint64_t start, length;
    uint32_t rms, rms_min, rms_max; /* of Urms(1/2), pu */
    uint32_t frequency_uhz;
    uint32_t frequency_min_uhz, frequency_max_uhz; /* of the whole 10-second values */
    uint32_t windows;                              /* those that give the next three */
    uint32_t fundamental;                          /* its subgroup, pu */
    uint32_t bias;                                 /* the mean code, times 256 */
    mainsight_distortion_t distortion;
    uint32_t pst;
    uint32_t pst_seconds;    /* how long it was observed; the standard's Pst takes 600 */
    uint32_t plt;            /* of this and the 11 intervals before it, if each has a Pst */
    uint32_t changes;        /* rapid voltage changes that ended in it */
    uint32_t largest_change; /* their farthest Urms(1/2) from the level before, pu; or 0 */
    uint16_t flags;
} mainsight_interval_t;

/* Every single value of an interval, for code that copies or sends them all. */
#define MAINSIGHT_INTERVAL_FIELDS(NUMBER)                                                          \
    NUMBER(start)                                                                                  \
    NUMBER(length)                                                                                 \
    NUMBER(rms)                                                                                    \
    NUMBER(rms_min)                                                                                \
    NUMBER(rms_max)                                                                                \
    NUMBER(frequency_uhz)                                                                          \
    NUMBER(frequency_min_uhz)                                                                      \
    NUMBER(frequency_max_uhz)                                                                      \
    NUMBER(windows)                                                                                \
    NUMBER(fundamental)                                                                            \
    NUMBER(bias)                                                                                   \
    NUMBER(pst)                                                                                    \
    NUMBER(pst_seconds)                                                                            \
    NUMBER(plt)                                                                                    \
    NUMBER(changes)                                                                                \
    NUMBER(largest_change)                                                                         \
    NUMBER(flags)

/* The meter calls these as results arise, so a window comes before the interval that holds it. Any
 * may be NULL. What they point to lasts only for the call. */
typedef struct {
    void (*on_reading)(void *context, const mainsight_meter_reading_t *reading);
    void (*on_window)(void *context, const mainsight_meter_window_t *window);
    void (*on_frequency)(void *context, const mainsight_frequency_t *frequency);
    void (*on_interval)(void *context, const mainsight_interval_t *interval);
} mainsight_meter_listener_t;

enum {
    MAINSIGHT_WIRING_UNKNOWN,  /* until the inputs have been seen to be three balanced phases */
    MAINSIGHT_WIRING_EXPECTED, /* as `reversed` says, unless all the inputs are on one phase */
    MAINSIGHT_WIRING_KNOWN
};

/* How three inputs are connected. A plug-in adapter fits its socket either way round. */
typedef struct {
    uint8_t state;
    uint8_t reversed; /* the input, from 1 to 3, whose sign is not that of the others; or 0 */
    bool balanced;    /* the latest phasors were three sound phases, and so showed the wiring */
    uint8_t doubts;   /* private */
} mainsight_wiring_t;

/* Summed squares of three times each symmetrical component, for phases in the order given. */
typedef struct {
    uint64_t forward, backward, zero;
    uint32_t windows;
} mainsight_sequences_t;

/* The positive sequence is the larger of the two that turn, so swapping two phases changes only
 * `rotation`. Under 0.05 pu of it, the ratios are unmeasured. */
typedef struct {
    uint32_t negative, zero; /* over the positive sequence */
    int8_t rotation; /* 1 if the second phase lags the first, -1 if it leads, and 0 if the negative
                        sequence is 3/4 of the positive one or more, or unmeasured */
} mainsight_balance_t;

#endif
