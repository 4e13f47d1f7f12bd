/* Lets Python run the sensor over long arrays without a call back for each result. Results are
 * written as rows of int64_t, in the order that sensor/results.py names. */
#include "mainsight_events.h"

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

typedef struct {
    int64_t *rms, *windows, *events, *verdicts; /* where the next row of each goes */
} rows_t;

static void keep_rms(void *context, const mainsight_rms_t *rms) {
    rows_t *const rows = context;
    *rows->rms++ = (int64_t)rms->end;
    *rows->rms++ = rms->rms;
}

#define KEEP(field) *row++ = (int64_t)record->field;

static void keep_window(void *context, const mainsight_window_t *record) {
    rows_t *const rows = context;
    int64_t *row = rows->windows;
    MAINSIGHT_WINDOW_FIELDS(KEEP, KEEP)
    for (size_t i = 0; i < MAINSIGHT_GROUPS; i++) {
        KEEP(labels[i])
    }
    for (size_t i = 0; i < MAINSIGHT_FEATURE_COUNT; i++) {
        KEEP(features[i])
    }
    rows->windows = row;
}

static void keep_event(void *context, const mainsight_event_t *record) {
    rows_t *const rows = context;
    int64_t *row = rows->events;
    MAINSIGHT_EVENT_FIELDS(KEEP, KEEP)
    rows->events = row;
}

/* With the start and size of what a class of the user's would measure, and every feature. */
static void keep_verdict(const mainsight_t *sensor, mainsight_group_t group) {
    rows_t *const rows = sensor->settings.context;
    const bool burst = group == MAINSIGHT_GROUP_TRANSIENT;
    const mainsight_gauge_t gauge =
        group == MAINSIGHT_GROUP_MODULATION ? MAINSIGHT_GAUGE_MODULATION : MAINSIGHT_GAUGE_PEAK;
    const mainsight_reading_t reading =
        burst ? mainsight_read_burst(sensor, gauge) : mainsight_read_window(sensor, gauge, false);
    int64_t *row = rows->verdicts;
    *row++ = group;
    *row++ = (int64_t)(burst ? reading.start : sensor->position);
    *row++ = sensor->verdicts[group].label;
    *row++ = reading.size;
    *row++ = burst ? sensor->history.halves[MAINSIGHT_JUDGED].strength : 0;
    for (size_t i = 0; i < MAINSIGHT_FEATURE_COUNT; i++) {
        *row++ = sensor->features[i];
    }
    rows->verdicts = row;
}

static const mainsight_listener_t listener = {keep_rms, keep_window, NULL, keep_event};

EXPORT size_t bridge_size(void) {
    return sizeof(mainsight_t);
}

EXPORT size_t bridge_probe_count(void) {
    return MAINSIGHT_PROBE_COUNT;
}

EXPORT void bridge_init(mainsight_t *sensor, uint32_t level, const uint32_t *t, uint64_t position) {
    const mainsight_thresholds_t thresholds = {t[0], t[1], t[2], t[3], t[4], t[5], t[6]};
    mainsight_init(sensor);
    mainsight_set_level(sensor, level);
    mainsight_set_thresholds(sensor, &thresholds);
    mainsight_resume(sensor, position);
}

/* Advances the four pointers in `ends` past the rows that it writes. The last may be NULL. */
EXPORT void bridge_process(mainsight_t *sensor, const mainsight_code_t *codes, size_t count,
                           int finish, int64_t **ends) {
    rows_t rows = {ends[0], ends[1], ends[2], ends[3]};
    sensor->settings.observer = rows.verdicts != NULL ? keep_verdict : NULL;
    mainsight_listen(sensor, &listener, &rows);
    mainsight_process(sensor, codes, count);
    if (finish) {
        mainsight_finish(sensor);
    }
    mainsight_listen(sensor, NULL, NULL);
    sensor->settings.observer = NULL;
    ends[0] = rows.rms;
    ends[1] = rows.windows;
    ends[2] = rows.events;
    ends[3] = rows.verdicts;
}

/* Writes one row of mainsight_probe() after each block, and after a last short one. */
EXPORT void bridge_probe(mainsight_t *sensor, const mainsight_code_t *codes, size_t count,
                         size_t block, int32_t *rows) {
    for (size_t done = 0; done < count; done += block) {
        mainsight_process(sensor, codes + done, count - done < block ? count - done : block);
        mainsight_probe(sensor, rows);
        rows += MAINSIGHT_PROBE_COUNT;
    }
}

/* Gives every network `count` sets of the model's features, and writes one row after each. */
EXPORT void bridge_classify(mainsight_t *sensor, const int16_t *features, size_t count,
                            int32_t *rows) {
    for (size_t i = 0; i < count; i++) {
        for (size_t feature = 0; feature < MAINSIGHT_FEATURE_COUNT; feature++) {
            sensor->features[feature] = *features++;
        }
        for (int group = 0; group < MAINSIGHT_GROUPS - 1; group++) {
            if (mainsight_networks[group].input_count != 0) {
                mainsight_classify(sensor, (mainsight_group_t)group);
            }
        }
        mainsight_probe(sensor, rows + i * MAINSIGHT_PROBE_COUNT);
    }
}

/* An ideal ADC: `sample * gain + bias`, rounded down and held within the rails. */
EXPORT void bridge_quantise(const double *samples, size_t count, double gain, double bias,
                            mainsight_code_t *codes) {
    const double top = MAINSIGHT_TOP_CODE;
    for (size_t i = 0; i < count; i++) {
        const double code = samples[i] * gain + bias;
        const double positive = code > 0 ? code : 0;
        codes[i] = (mainsight_code_t)(int32_t)(positive < top ? positive : top);
    }
}

#if MAINSIGHT_ADC_BITS == MAINSIGHT_FILTER_BITS
/* Runs only the filter and the cumulant, from rest, and writes the two extremes of each frame.
 * Gives 0 as soon as a code is at a rail, as that of a NaN is. */
EXPORT int bridge_extremes(const double *samples, size_t frames, double gain, double bias,
                           int16_t *rows) {
    mainsight_biquad_t biquad = {0};
    mainsight_cumulant_t cumulant = {0};
    for (size_t frame = 0; frame < frames; frame++) {
        uint16_t codes[MAINSIGHT_FRAME_SAMPLES];
        bridge_quantise(samples, MAINSIGHT_FRAME_SAMPLES, gain, bias, codes);
        samples += MAINSIGHT_FRAME_SAMPLES;
        bool clipped = false;
        for (size_t i = 0; i < MAINSIGHT_FRAME_SAMPLES; i++) {
            clipped |= (uint16_t)(codes[i] - 1) >= 2 * MAINSIGHT_MID_CODE - 2;
        }
        if (clipped) {
            return 0;
        }
        mainsight_cumulant_restart(&cumulant);
        int32_t residual[MAINSIGHT_FRAME_SAMPLES];
        mainsight_biquad_run(&biquad, codes, residual, MAINSIGHT_FRAME_SAMPLES);
        mainsight_cumulant_run(&cumulant, residual, MAINSIGHT_FRAME_SAMPLES);
        const mainsight_extremes_t found =
            mainsight_or_zero(mainsight_cumulant_extremes(&cumulant));
        *rows++ = found.max;
        *rows++ = found.min;
    }
    return 1;
}
#endif
