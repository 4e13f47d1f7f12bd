/* Feeds samples through the stages, and keeps their three clocks: the tracked half cycle, the fixed
 * frame and the reported window. */
#include "mainsight_stages.h"

#define HALVES MAINSIGHT_WINDOW_HALVES
#define FRAMES MAINSIGHT_WINDOW_FRAMES
#define CHUNK 64 /* samples that go through each stage at a time */

#define MID_CODE MAINSIGHT_MID_CODE
#define TOP_CODE ((uint32_t)(2 * MID_CODE - 1))
#define WORK_MID MAINSIGHT_WORK_MID

/* A level or bias in Q16 work codes is this many bits finer than in the public format. */
#define LEVEL_SHIFT (8 + MAINSIGHT_WORK_BITS - MAINSIGHT_ADC_BITS)

static void start(mainsight_t *sensor, const mainsight_settings_t *settings, uint64_t position) {
    unsigned char *const bytes = (unsigned char *)sensor;
    for (size_t i = 0; i < sizeof *sensor; i++) {
        bytes[i] = 0;
    }
    sensor->settings = *settings;
    sensor->position = position;
    sensor->origin = position + MAINSIGHT_WARMUP_SAMPLES;
    sensor->frame_left = MAINSIGHT_FRAME_SAMPLES;
    sensor->window_left = MAINSIGHT_WARMUP_SAMPLES / MAINSIGHT_FRAME_SAMPLES;
    sensor->events.fresh = true;
    mainsight_cumulant_restart(&sensor->cumulant);
    mainsight_cycles_init(&sensor->cycles);
    mainsight_shape_init(&sensor->shape);
}

void mainsight_init(mainsight_t *sensor) {
    /* 0.9, 0.1, 1.1 and 0.02 pu */
    const mainsight_settings_t settings = {.thresholds = {58982, 6554, 72090, 1311}};
    start(sensor, &settings, 0);
    mainsight_set_level(sensor, 0);
}

void mainsight_resume(mainsight_t *sensor, uint64_t position) {
    const mainsight_settings_t settings = sensor->settings;
    start(sensor, &settings, position);
}

void mainsight_listen(mainsight_t *sensor, const mainsight_listener_t *listener, void *context) {
    sensor->settings.listener = listener;
    sensor->settings.context = context;
}

void mainsight_set_level(mainsight_t *sensor, uint32_t level) {
    const uint32_t highest = (uint32_t)MID_CODE * MAINSIGHT_LEVEL_ONE;
    const uint32_t chosen = level == 0 ? MAINSIGHT_NOMINAL_LEVEL : level;
    sensor->settings.level = (mainsight_level_t){.calibrated = level != 0};
    mainsight_level_set(&sensor->settings.level, (chosen < highest ? chosen : highest)
                                                     << LEVEL_SHIFT);
}

void mainsight_set_thresholds(mainsight_t *sensor, const mainsight_thresholds_t *thresholds) {
    sensor->settings.thresholds = *thresholds;
}

/* Whether the wave is clipped because its fundamental is too large, rather than by a spike. */
static bool is_overdriven(const mainsight_t *sensor) {
    const int32_t crest = (sensor->cycles.fit[0].sine >> 4) + (sensor->cycles.bias >> 12);
    const uint16_t flags = sensor->frame_flags | sensor->history.frames[FRAMES - 1].flags;
    return (flags & MAINSIGHT_CLIPPED) && mainsight_abs(crest) > WORK_MID - WORK_MID / 8;
}

static MAINSIGHT_APART void drop_oldest(mainsight_half_t *halves) {
    for (mainsight_half_t *half = halves; half != halves + HALVES - 1; half++) {
        half[0] = half[1];
    }
}

static MAINSIGHT_APART void end_half(mainsight_t *sensor) {
    mainsight_settings_t *const settings = &sensor->settings;
    mainsight_half_t *const halves = sensor->history.halves;
    mainsight_cycles_fit(&sensor->cycles);
    const uint32_t rms = mainsight_level_pu(&settings->level, sensor->cycles.rms);
    const int32_t size = (int32_t)((rms + MAINSIGHT_SIZE_TO_PU / 2) / MAINSIGHT_SIZE_TO_PU);
    drop_oldest(halves);
    halves[HALVES - 1].rms = (uint16_t)mainsight_min(size, UINT16_MAX);
    mainsight_shape_measure(&sensor->shape, &sensor->cycles, settings->level.peak_gain,
                            (uint16_t)sensor->position, &halves[HALVES - 1]);
    mainsight_cycles_advance(&sensor->cycles, settings->level.level);

    if (is_overdriven(sensor)) {
        sensor->overdriven = HALVES + 4;
    } else if (sensor->overdriven > 0) {
        sensor->overdriven--;
    }
    if (sensor->sensing) {
        if (settings->listener != NULL && settings->listener->on_rms != NULL) {
            const mainsight_rms_t report = {sensor->position - 1, rms};
            settings->listener->on_rms(settings->context, &report);
        }
        mainsight_rms_events_half(sensor, rms);
    }
    mainsight_level_follow(&settings->level, sensor->cycles.rms, sensor->events.hidden > HALVES);
}

/* Fills the window as if the last two cycles of the warm-up had always been there. */
static void end_warmup(mainsight_t *sensor) {
    mainsight_history_t *const history = &sensor->history;
    for (size_t i = 0; i < HALVES; i++) {
        mainsight_half_t *const half = &history->halves[i];
        *half = history->halves[HALVES - 4 + i % 4];
        half->novel = half->novel_up = half->novel_down = 0;
    }
    for (size_t i = 0; i < FRAMES; i++) {
        history->frames[i] = history->frames[FRAMES - 1];
    }
    mainsight_cycles_take_frequency_mhz(&sensor->cycles);
    sensor->sensing = true;
}

static void report_window(mainsight_t *sensor, uint16_t label, uint16_t flags) {
    const mainsight_settings_t *const settings = &sensor->settings;
    mainsight_window_t window = {
        .start = sensor->position - MAINSIGHT_WINDOW_SAMPLES,
        .rms_min = UINT32_MAX,
        .distortion = mainsight_gauge_read(&sensor->history, MAINSIGHT_GAUGE_DISTORTION),
        .frequency_mhz = mainsight_cycles_take_frequency_mhz(&sensor->cycles),
        .level = settings->level.level >> LEVEL_SHIFT,
        .bias = (uint32_t)(sensor->cycles.bias + (WORK_MID << 12)) * 16 >> LEVEL_SHIFT,
        .kurtosis_max = sensor->features[MAINSIGHT_F_KURTOSIS_MAX],
        .kurtosis_min = sensor->features[MAINSIGHT_F_KURTOSIS_MIN],
        .neuron = sensor->classifier.neuron,
        .label = label,
        .labels = {label},
        .flags = flags,
    };
    for (size_t i = 0; i < HALVES; i++) {
        const uint32_t rms = (uint32_t)sensor->history.halves[i].rms * MAINSIGHT_SIZE_TO_PU;
        window.rms += rms;
        window.rms_min = rms < window.rms_min ? rms : window.rms_min;
        window.rms_max = rms > window.rms_max ? rms : window.rms_max;
    }
    window.rms = mainsight_divide(window.rms, HALVES);
    mainsight_pick_inputs(sensor->features, window.features);
    if (settings->listener != NULL && settings->listener->on_window != NULL) {
        settings->listener->on_window(settings->context, &window);
    }
}

/* Moves the frame into the window, and returns the flags of the whole window. */
static uint16_t keep_frame(mainsight_t *sensor) {
    mainsight_frame_t *const frames = sensor->history.frames;
    uint16_t flags = sensor->frame_flags;
    flags |= sensor->cumulant.saturated != 0 ? MAINSIGHT_SATURATED : 0;
    flags |= mainsight_cycles_wrong_line(&sensor->cycles) ? MAINSIGHT_WRONG_LINE : 0;
    const mainsight_frame_t frame = {mainsight_cumulant_extremes(&sensor->cumulant), flags};
    for (size_t i = 1; i < FRAMES; i++) {
        /* Field by field, because some compilers call memcpy for so small a record. */
        frames[i - 1].extremes.max = frames[i].extremes.max;
        frames[i - 1].extremes.min = frames[i].extremes.min;
        frames[i - 1].flags = frames[i].flags;
        flags |= frames[i].flags;
    }
    frames[FRAMES - 1] = frame;
    sensor->frame_flags = 0;
    sensor->frame_left = MAINSIGHT_FRAME_SAMPLES;
    mainsight_cumulant_restart(&sensor->cumulant);
    return flags;
}

/* Classifies the window, and returns its label. */
static uint16_t judge(mainsight_t *sensor, uint16_t flags) {
    mainsight_features_compute(&sensor->history, sensor->features);
    mainsight_classify(&sensor->classifier, sensor->features);
    const bool misled = sensor->overdriven > 0 || (flags & MAINSIGHT_WRONG_LINE);
    const uint16_t label = misled ? (uint16_t)MAINSIGHT_UNKNOWN : sensor->classifier.label;
    mainsight_rms_events_window(sensor, label);
    mainsight_wave_events_window(sensor, label, misled);
    return label;
}

static MAINSIGHT_APART void end_frame(mainsight_t *sensor) {
    const uint16_t flags = keep_frame(sensor);
    const uint16_t label = sensor->sensing ? judge(sensor, flags) : 0;
    if (--sensor->window_left == 0) {
        sensor->window_left = FRAMES;
        if (sensor->sensing) {
            report_window(sensor, label, flags);
        } else {
            end_warmup(sensor);
        }
    }
}

/* Gives bits above TOP_CODE if the code is at an end of the ADC's range, or past it. */
static MAINSIGHT_INLINE uint32_t copy_code(uint32_t code, uint16_t *to) {
    *to = (uint16_t)code;
    return (code - 1) | (code + 1);
}

static MAINSIGHT_APART bool copy_codes(const uint16_t *codes, uint16_t *at, uint16_t *end) {
    uint32_t bits = 0;
    MAINSIGHT_SWEEP(at, end, bits |= copy_code(*codes++, at++));
    return bits > TOP_CODE;
}

static void take(mainsight_t *sensor, const uint16_t *codes, size_t count) {
    uint16_t *const samples = sensor->cycles.samples + sensor->cycles.filled;
    int32_t residual[CHUNK];
    if (copy_codes(codes, samples, samples + count)) {
        sensor->frame_flags |= MAINSIGHT_CLIPPED;
        for (size_t i = 0; i < count; i++) {
            samples[i] = (uint16_t)mainsight_min(samples[i], TOP_CODE);
        }
    }
    mainsight_biquad_run(&sensor->biquad, samples, residual, count);
    mainsight_cumulant_run(&sensor->cumulant, residual, count);
#if MAINSIGHT_ADC_BITS != MAINSIGHT_WORK_BITS
    for (size_t i = 0; i < count; i++) {
        samples[i] = (uint16_t)(samples[i] * WORK_MID >> (MAINSIGHT_ADC_BITS - 1));
    }
#endif
    sensor->frame_flags |= sensor->settings.level.calibrated ? 0 : MAINSIGHT_UNCALIBRATED;
    sensor->cycles.filled = (uint16_t)(sensor->cycles.filled + count);
    sensor->frame_left = (uint16_t)(sensor->frame_left - count);
    sensor->position += count;
}

void mainsight_process(mainsight_t *sensor, const uint16_t *codes, size_t count) {
    while (count > 0) {
        const size_t to_half = mainsight_cycles_wanted(&sensor->cycles);
        size_t chunk = count < CHUNK ? count : CHUNK;
        chunk = to_half < chunk ? to_half : chunk;
        chunk = sensor->frame_left < chunk ? sensor->frame_left : chunk;
        take(sensor, codes, chunk);
        codes += chunk;
        count -= chunk;
        if (chunk == to_half) {
            end_half(sensor);
        }
        if (sensor->frame_left == 0) {
            end_frame(sensor);
        }
    }
}

void mainsight_finish(mainsight_t *sensor) {
    if (sensor->sensing && sensor->frame_left < MAINSIGHT_FRAME_SAMPLES) {
        judge(sensor, keep_frame(sensor));
    }
    mainsight_rms_events_finish(sensor);
    mainsight_wave_events_finish(sensor);
}
