/* Feeds samples through the stages, and keeps their three clocks: the tracked half cycle, the fixed
 * frame and the reported window. */
#include "mainsight_events.h"

#define HALVES MAINSIGHT_WINDOW_HALVES
#define FRAMES MAINSIGHT_WINDOW_FRAMES
#define LATEST MAINSIGHT_LATEST
#define CHUNK 64          /* samples that go through each stage at a time */
#define SETTLING_HALVES 4 /* that the wave takes to settle after an edge */

/* 0.9, 0.1, 1.1, 0.02, 0.1, 0.04 and 0.03 pu */
static const mainsight_thresholds_t usual = {58982, 6554, 72090, 1311, 6554, 2621, 1966};

#define TOP_CODE ((uint32_t)(2 * MAINSIGHT_FILTER_MID - 1))
#define WORK_MID MAINSIGHT_WORK_MID

static void begin_frame(mainsight_t *sensor) {
    sensor->frame_left = MAINSIGHT_FRAME_SAMPLES;
    sensor->frame_flags = 0;
    sensor->lowest = UINT16_MAX;
    sensor->highest = 0;
    mainsight_cumulant_restart(&sensor->cumulant);
}

static void start(mainsight_t *sensor, const mainsight_settings_t *settings, uint64_t position) {
    unsigned char *const bytes = (unsigned char *)sensor;
    for (size_t i = 0; i < sizeof *sensor; i++) {
        bytes[i] = 0;
    }
    sensor->settings = *settings;
    sensor->position = position;
    sensor->origin = position + MAINSIGHT_WARMUP_SAMPLES;
    sensor->window_left = MAINSIGHT_WARMUP_SAMPLES / MAINSIGHT_FRAME_SAMPLES;
    /* The noise is known one frame after the warm-up. */
    sensor->awake = (uint8_t)(sensor->window_left + 1);
    sensor->levels.quiet = UINT8_MAX;
    begin_frame(sensor);
    mainsight_cycles_init(&sensor->cycles);
    if (MAINSIGHT_ZOOMS) {
        mainsight_zoom_restart(&sensor->settings.level.zoom);
    }
}

void mainsight_init(mainsight_t *sensor) {
    const mainsight_settings_t settings = {.thresholds = usual};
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

void mainsight_warm_up_again(mainsight_t *sensor, uint8_t zoom_steps) {
    const uint16_t taken = MAINSIGHT_FRAME_SAMPLES - sensor->frame_left;
    mainsight_finish(sensor); /* its listener may ask for the level, which is of the old zoom */
    sensor->settings.level.zoom.steps = zoom_steps;
    mainsight_resume(sensor, sensor->position - taken);
    sensor->position += taken;
    sensor->frame_left -= taken;
}

void mainsight_adopt_level(mainsight_t *sensor, uint32_t level, bool calibrated) {
    mainsight_level_t *const kept = &sensor->settings.level;
    mainsight_zoom_t zoom = kept->zoom;
    if (MAINSIGHT_ZOOMS && mainsight_zoom_fit(&zoom, MAINSIGHT_FILTER_BITS, level)) {
        mainsight_warm_up_again(sensor, zoom.steps);
    }
    const int shift = mainsight_zoom_shift(&kept->zoom, MAINSIGHT_FILTER_BITS);
    *kept = (mainsight_level_t){.calibrated = calibrated, .zoom = kept->zoom};
    mainsight_level_set(kept, (uint32_t)((uint64_t)level << MAINSIGHT_LEVEL_SHIFT >> shift));
}

bool mainsight_set_level(mainsight_t *sensor, uint32_t level) {
    const bool served = mainsight_can_serve(level);
    mainsight_adopt_level(sensor, served ? level : MAINSIGHT_NOMINAL_LEVEL, served);
    return served;
}

uint32_t mainsight_level(const mainsight_t *sensor) {
    const mainsight_level_t *const level = &sensor->settings.level;
    const int shift = mainsight_zoom_shift(&level->zoom, MAINSIGHT_FILTER_BITS);
    return (uint32_t)((uint64_t)level->level << shift >> MAINSIGHT_LEVEL_SHIFT);
}

void mainsight_set_thresholds(mainsight_t *sensor, const mainsight_thresholds_t *thresholds) {
    mainsight_thresholds_t *const kept = &sensor->settings.thresholds;
    *kept = *thresholds;
    kept->step = kept->step != 0 ? kept->step : usual.step;
    kept->frequency = kept->frequency != 0 ? kept->frequency : usual.frequency;
    kept->unbalance = kept->unbalance != 0 ? kept->unbalance : usual.unbalance;
}

/* Whether the wave is clipped because its fundamental is too large, rather than by a spike. */
static bool is_overdriven(const mainsight_t *sensor) {
    const int32_t crest = (sensor->cycles.fit[0].sine >> 4) + (sensor->cycles.bias >> 12);
    const uint16_t flags = sensor->frame_flags | sensor->history.frames[FRAMES - 1].flags;
    return (flags & MAINSIGHT_CLIPPED) && mainsight_abs(crest) > WORK_MID - WORK_MID / 8;
}

MAINSIGHT_NOINLINE mainsight_half_t *mainsight_add_half(mainsight_history_t *history,
                                                        mainsight_half_t like) {
    for (mainsight_half_t *half = history->halves; half != history->halves + LATEST; half++) {
        half[0] = half[1];
    }
    for (size_t i = 0; i < MAINSIGHT_HINDSIGHT; i++) {
        history->bursts[i] = history->bursts[i + 1];
    }
    history->bursts[MAINSIGHT_HINDSIGHT] = (mainsight_burst_t){.cover = 0};
    history->halves[LATEST] = like;
    return &history->halves[LATEST];
}

mainsight_half_t mainsight_repeated(const mainsight_t *sensor, mainsight_half_t half,
                                    int32_t cycles) {
    /* Wraps: crests are kept in 16 bits. */
    half.crest = (uint16_t)(half.crest + (uint32_t)(cycles * sensor->cycles.length >> 7));
    half.strength = half.novelty = half.novelty_rms = half.passed = 0;
    half.first = half.last = (uint16_t)(sensor->position - 1); /* wraps */
    return half;
}

void mainsight_measure_half(mainsight_t *sensor, uint32_t rms) {
    const uint16_t now = (uint16_t)sensor->position; /* wraps */
    const int32_t rms_q12 = (int32_t)((rms + MAINSIGHT_Q12_TO_PU / 2) / MAINSIGHT_Q12_TO_PU);
    const mainsight_level_t *const level = &sensor->settings.level;
    mainsight_totals_t totals = {0, 0};
    if (!sensor->settings.level_only) {
        totals = mainsight_remainder_add(&sensor->remainder, &sensor->cycles);
    }
    mainsight_cycles_advance(&sensor->cycles, level->level);
    mainsight_half_t *const half = mainsight_add_half(
        &sensor->history, (mainsight_half_t){
                              .rms = (uint16_t)mainsight_min(rms_q12, UINT16_MAX),
                              .crest = mainsight_cycles_crest(&sensor->cycles, now),
                              .negative = sensor->cycles.fit[0].sine < 0,
                              /* Wraps: times are kept in 16 bits. */
                              .first = (uint16_t)(now - (uint16_t)sensor->remainder.count),
                              .last = (uint16_t)(now - 1), /* wraps */
                          });
    if (sensor->settings.level_only) {
        return;
    }
    half->distortion =
        mainsight_rms_pu_q12(level, totals.energy, (uint32_t)sensor->remainder.count);
    half->peak = mainsight_level_pu_q12(level, mainsight_sqrt((uint32_t)totals.largest_square), 0);
    const uint16_t unsteady_peak = mainsight_shape_measure(sensor);
#if MAINSIGHT_USES_HANDMADE
    mainsight_handmade_measure(sensor);
#endif
    if (sensor->sensing) {
        mainsight_burst_measure(sensor, unsteady_peak);
    }
}

static MAINSIGHT_NOINLINE void end_half(mainsight_t *sensor) {
    mainsight_settings_t *const settings = &sensor->settings;
    mainsight_cycles_fit(&sensor->cycles);
    const bool in_event = sensor->levels.quiet < SETTLING_HALVES;
    if (mainsight_level_follow(&settings->level, sensor->cycles.rms, in_event)) {
        mainsight_levels_retract(&sensor->levels);
    }
    const uint32_t rms = mainsight_level_pu(&settings->level, sensor->cycles.rms);
    mainsight_measure_half(sensor, rms);

    if (is_overdriven(sensor) || (sensor->sensing && mainsight_is_slipping(sensor))) {
        sensor->spoiled = HALVES + SETTLING_HALVES;
    } else if (sensor->spoiled > 0) {
        sensor->spoiled--;
    }
    if (sensor->sensing) {
        if (settings->listener != NULL && settings->listener->on_rms != NULL) {
            const mainsight_rms_t report = {sensor->position - 1, rms};
            settings->listener->on_rms(settings->context, &report);
        }
        mainsight_levels_judge(sensor, rms);
        if (!settings->level_only) {
            mainsight_transients_judge(sensor);
        }
    }
}

/* Fills the history as if the last cycle of the warm-up had always been there. */
static void end_warmup(mainsight_t *sensor) {
    mainsight_history_t *const history = &sensor->history;
    for (int i = 0; i < HALVES; i++) {
        history->halves[i] =
            mainsight_repeated(sensor, history->halves[HALVES - 2 + i % 2], i / 2 + 1 - FRAMES);
        history->frames[i / 2] = history->frames[FRAMES - 1];
#if MAINSIGHT_USES_HANDMADE
        mainsight_handmade_t *const half = &history->handmade[i];
        *half = history->handmade[HALVES - 4 + i % 4];
        half->novel = half->novel_up = half->novel_down = 0;
#endif
    }
    for (int row = 0; row < MAINSIGHT_CYCLE_VALUES; row++) {
        for (int i = 0; i < MAINSIGHT_SHAPE_CYCLES; i++) {
            history->cycles[row][i] = history->cycles[row][MAINSIGHT_SHAPE_CYCLES - 1];
        }
    }
    /* One cycle tells the noise only roughly, so it starts on the high side. */
    const int32_t noise = mainsight_max(history->halves[0].noise, history->halves[1].noise);
    history->slow_noise = (uint16_t)(18 * mainsight_min(noise, 3600));
    mainsight_cycles_take_frequency_mhz(&sensor->cycles);
    sensor->sensing = true;
}

mainsight_frame_t mainsight_present_frame(const mainsight_t *sensor) {
    const int32_t middle = WORK_MID + ((sensor->cycles.slow_bias + 2048) >> 12);
    const int32_t peak = mainsight_max(sensor->highest - middle, middle - sensor->lowest);
    uint16_t flags = sensor->frame_flags;
    flags |= sensor->cumulant.saturated != 0 ? MAINSIGHT_SATURATED : 0;
    flags |= mainsight_cycles_wrong_line(&sensor->cycles) ? MAINSIGHT_WRONG_LINE : 0;
    return (mainsight_frame_t){
        mainsight_cumulant_extremes(&sensor->cumulant),
        mainsight_level_pu_q12(&sensor->settings.level, mainsight_max(peak, 0), 0), flags};
}

void mainsight_keep_frame(mainsight_t *sensor) {
    mainsight_frame_t *const frames = sensor->history.frames;
    for (size_t i = 0; i < sensor->levels.depth; i++) {
        mainsight_run_keep_frame(sensor, &sensor->levels.open[i].run);
    }
    if (sensor->levels.wake != 0) {
        mainsight_run_keep_frame(sensor, &sensor->levels.ended);
    }
    for (size_t i = 0; i < MAINSIGHT_GROUPS - 1; i++) {
        if (sensor->machines[i].state != MAINSIGHT_IDLE) {
            mainsight_run_keep_frame(sensor, &sensor->machines[i].run);
        }
    }
    for (size_t i = 1; i < FRAMES; i++) {
        frames[i - 1] = frames[i];
    }
    frames[FRAMES - 1] = mainsight_present_frame(sensor);
    if (!sensor->settings.level_only && !mainsight_shape_rests(sensor)) {
        mainsight_features_of_cycle(sensor);
    }
    begin_frame(sensor);
}

static MAINSIGHT_NOINLINE void end_frame(mainsight_t *sensor) {
    uint16_t labels[MAINSIGHT_GROUPS] = {MAINSIGHT_HEALTHY};
    mainsight_keep_frame(sensor);
    if (sensor->sensing && sensor->settings.level_only) {
        /* No window takes the sum of the periods, and it would overflow. */
        mainsight_cycles_take_frequency_mhz(&sensor->cycles);
        return;
    }
    if (sensor->sensing) {
        mainsight_groups_judge_frame(sensor, labels);
    }
    sensor->awake = (uint8_t)mainsight_max(sensor->awake - 1, 0);
    if (--sensor->window_left == 0) {
        sensor->window_left = FRAMES;
        if (sensor->sensing) {
            mainsight_window_hold(sensor, labels);
        } else {
            end_warmup(sensor);
        }
    } else if (sensor->window_left == FRAMES - MAINSIGHT_WINDOW_DELAY_FRAMES) {
        mainsight_window_release(sensor);
    }
}

typedef struct {
    uint32_t lowest, highest;
} codes_range_t;

static MAINSIGHT_INLINE void copy_code(uint32_t code, uint16_t *to, codes_range_t *range) {
    *to = (uint16_t)code;
    range->lowest = code < range->lowest ? code : range->lowest;
    range->highest = code > range->highest ? code : range->highest;
}

static MAINSIGHT_NOINLINE codes_range_t copy_codes(const uint16_t *codes, uint16_t *at,
                                                   uint16_t *end) {
    codes_range_t range = {UINT16_MAX, 0};
    MAINSIGHT_SWEEP(at, end, copy_code(*codes++, at++, &range));
    return range;
}

/* Plus mid-scale. */
static uint16_t to_work_code(uint32_t code) {
    return (uint16_t)((code < TOP_CODE ? code : TOP_CODE) * WORK_MID >>
                      (MAINSIGHT_FILTER_BITS - 1));
}

static MAINSIGHT_NOINLINE void take(mainsight_t *sensor, const uint16_t *codes, size_t count) {
    uint16_t *const samples = sensor->cycles.samples + sensor->cycles.filled;
    int32_t residual[CHUNK];
    const codes_range_t range = copy_codes(codes, samples, samples + count);
    sensor->lowest = (uint16_t)mainsight_min(sensor->lowest, to_work_code(range.lowest));
    sensor->highest = (uint16_t)mainsight_max(sensor->highest, to_work_code(range.highest));
    if (range.lowest == 0 || range.highest >= TOP_CODE) {
        sensor->frame_flags |= MAINSIGHT_CLIPPED;
        for (size_t i = 0; i < count; i++) {
            samples[i] = (uint16_t)mainsight_min(samples[i], TOP_CODE);
        }
    }
    if (!sensor->settings.level_only) {
        mainsight_biquad_run(&sensor->biquad, samples, residual, count);
        mainsight_cumulant_run(&sensor->cumulant, residual, count);
    }
#if MAINSIGHT_FILTER_BITS != MAINSIGHT_WORK_BITS
    for (size_t i = 0; i < count; i++) {
        samples[i] = to_work_code(samples[i]);
    }
#endif
    sensor->cycles.filled = (uint16_t)(sensor->cycles.filled + count);
    sensor->frame_left = (uint16_t)(sensor->frame_left - count);
    sensor->position += count;
}

void mainsight_process(mainsight_t *sensor, const mainsight_code_t *codes, size_t count) {
    while (count > 0) {
        const size_t to_half = mainsight_cycles_wanted(&sensor->cycles);
        size_t chunk = count < CHUNK ? count : CHUNK;
        chunk = to_half < chunk ? to_half : chunk;
        chunk = sensor->frame_left < chunk ? sensor->frame_left : chunk;
        if (!sensor->settings.level.calibrated) {
            mainsight_own_level_take(sensor, codes, chunk);
        }
#if MAINSIGHT_ZOOMS
        uint16_t narrow[CHUNK];
        mainsight_zoom_run(&sensor->settings.level.zoom, MAINSIGHT_FILTER_BITS, codes, narrow,
                           chunk);
        take(sensor, narrow, chunk);
#else
        take(sensor, codes, chunk);
#endif
        codes += chunk;
        count -= chunk;
        if (chunk == to_half) {
            end_half(sensor);
        }
        if (sensor->frame_left == 0) {
            end_frame(sensor);
            if (!sensor->settings.level.calibrated) {
                mainsight_own_level_review(sensor);
            }
        }
    }
}
