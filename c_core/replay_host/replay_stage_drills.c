/* Drills that call one stage directly, which is hundreds of times quicker than through a signal. */
#include "mainsight_meter_stages.h"
#include "mainsight_stages.h"
#include "replay_drills.h"

#define ONE MAINSIGHT_METER_ONE
#define HOUR (UINT32_C(7200) * MAINSIGHT_LINE_HZ) /* in half cycles */

static uint64_t any_wide(replay_drill_t *drill, uint32_t bits) {
    const uint64_t size = any_size(drill, 32);
    return size << below(drill, bits - 31);
}

static void drill_unpack(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    uint8_t frames[4 * 3 * 4];
    mainsight_code_t codes[4] = {0};
    mainsight_layout_t layout;
    for (size_t i = 0; i < sizeof frames; i++) {
        frames[i] = (uint8_t)below(drill, 256);
    }
    layout.word_bytes = (uint8_t)(1 + below(drill, 4));
    layout.frame_words = (uint8_t)(1 + below(drill, 3));
    layout.low_bits = (uint8_t)below(drill, 9);
    layout.is_signed = below(drill, 2);
    layout.big_endian = below(drill, 2);
    mainsight_unpack(&layout, frames, below(drill, layout.frame_words), codes, COUNT_OF(codes) - 1);
    ADD_ALL(codes)
}

/* The view has a margin on each side, which must neither change nor count. */
static void drill_moments(replay_drill_t *drill) {
    enum {
        MARGIN = 4,
        COUNT = 2 * MAINSIGHT_VIEW_WINDOW
    };
    replay_sum_t *const sum = &drill->sum;
    int16_t view[MARGIN + COUNT + MARGIN];
    mainsight_level_t level = {.level = 0};
    mainsight_level_set(&level, any_size(drill, 28));
    const uint32_t bits = below(drill, 13);
    for (size_t i = 0; i < COUNT_OF(view); i++) {
        view[i] = (int16_t)any_signed(drill, bits);
    }
    mainsight_moments_t moments = mainsight_moments_at_peak(view + MARGIN, COUNT, &level);
    replay_add_moments(sum, &moments);
    moments = mainsight_moments_of_slope(view + MARGIN, COUNT, &level);
    replay_add_moments(sum, &moments);
    ADD(mainsight_ranked(view + MARGIN, 5, (int)below(drill, 5)));
    ADD_ALL(view)
}

void replay_drill_arithmetic(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    for (int i = 0; i < 16; i++) {
        const uint32_t size = any_size(drill, 32);
        const uint64_t wide = any_wide(drill, 64);
        const int32_t x = any_signed(drill, 28);
        const int32_t y = any_signed(drill, 28);
        ADD(mainsight_long_division(size, 1 + any_size(drill, 31)));
        ADD(mainsight_sqrt(size));
        ADD(mainsight_log2(1 + mainsight_abs(x)));
        ADD(mainsight_wrap(x % 16, 1 + mainsight_abs(y % 8)));
        ADD(mainsight_root(wide));
        ADD(mainsight_root_ratio(wide, any_wide(drill, 64)));
        ADD(mainsight_angle_of(x, y));
        ADD(mainsight_signed_angle(x));
        ADD(mainsight_unit(x).real);
        ADD(mainsight_unit(y).imaginary);
        ADD(mainsight_norm((mainsight_complex_t){x, y}));
    }
    drill_unpack(drill);
    drill_moments(drill);
}

/* An uncalibrated level, through sags and swells that last up to an hour. */
void replay_drill_level(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    mainsight_level_t level = {.level = 0};
    int32_t rms = 1000 + (int32_t)any_size(drill, 15);
    mainsight_level_set(&level, any_size(drill, 28));
    for (int i = 0; i < 64; i++) {
        const int32_t marks[] = {rms, (int32_t)(level.level >> 12), (int32_t)(level.former >> 12),
                                 1024};
        const int32_t mark = ONE_OF(drill, marks);
        const int32_t steps[] = {0,          mark / 15, mark / 16, -mark / 16,
                                 -mark / 17, mark / 4,  -mark / 4};
        rms = mainsight_min((int32_t)about(drill, (uint32_t)(mark + ONE_OF(drill, steps))), 40000);
        const uint32_t halves = below(drill, 4096) == 0 ? HOUR + 2
                                : below(drill, 32) == 0 ? HOUR / 60 + 2
                                                        : any_size(drill, 4);
        const bool in_event = below(drill, 4) != 0;
        uint32_t returns = 0;
        for (uint32_t half = 0; half < halves; half++) {
            returns += mainsight_level_follow(&level, rms, in_event);
        }
        ADD(returns);
        replay_add_level(sum, &level);
    }
}

/* To fewer bits than the ADC's, whatever those are. */
void replay_drill_zoom(replay_drill_t *drill) {
    enum {
        BITS = MAINSIGHT_ADC_BITS > 16 ? 12 : MAINSIGHT_ADC_BITS - 4,
        PAIR = 2
    };
    replay_sum_t *const sum = &drill->sum;
    mainsight_zoom_t zoom = {.steps = 0};
    for (int i = 0; i < 64; i++) {
        const uint64_t share = about(drill, below(drill, 1024) << 8); /* of 4096ths of the span */
        const uint64_t level = share << MAINSIGHT_ADC_BITS >> (12 + below(drill, 4));
        ADD(mainsight_zoom_fit(&zoom, BITS, (uint32_t)level));
        replay_add_zoom(sum, &zoom);
    }
    const uint32_t part = (uint32_t)MAINSIGHT_MID_CODE >> zoom.steps >> 4;
    for (int i = 0; i < 2; i++) {
        const uint32_t lowest =
            about(drill, (zoom.origin + part * below(drill, 33)) & MAINSIGHT_TOP_CODE);
        const uint32_t highest = about(drill, lowest + part * below(drill, 3));
        const mainsight_code_t codes[PAIR] = {(mainsight_code_t)lowest, (mainsight_code_t)highest};
        for (uint32_t cycles = below(drill, 14); cycles > 0; cycles--) {
            uint16_t narrow[PAIR] = {0};
            for (int done = 0; done < MAINSIGHT_CYCLE_CODES; done += PAIR) {
                mainsight_zoom_run(&zoom, BITS, codes, narrow, PAIR);
            }
            ADD_ALL(narrow)
            replay_add_zoom(sum, &zoom);
        }
    }
}

static void drill_lock(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    mainsight_lock_t *const lock = &drill->of.meter.lock;
    const uint32_t level = 1 + any_size(drill, 20);
    lock->cosine = (int32_t)about(drill, level * below(drill, 40));
    lock->sine = any_signed(drill, 8);
    ADD(mainsight_lock_follow(lock, level));
    replay_add_lock(sum, lock);
}

/* Readings that wobble about a level, in steps that add up to the thresholds exactly. */
static void drill_readings(replay_drill_t *drill) {
    mainsight_meter_t *const meter = &drill->of.meter;
    const uint32_t levels[] = {meter->settings.sag,
                               meter->settings.swell,
                               meter->settings.interruption,
                               ONE,
                               ONE,
                               ONE,
                               ONE,
                               ONE + 40,
                               ONE - 24,
                               5 * ONE};
    const uint32_t level = ONE_OF(drill, levels);
    const uint32_t wobble = any_size(drill, 5);
    meter->settings.change = 4 * below(drill, 12);
    for (uint32_t left = below(drill, UINT64_C(6) * MAINSIGHT_METER_LINE_HZ); left > 0; left--) {
        mainsight_tally_reading(meter, level + below(drill, wobble));
    }
}

/* Pinst as if it had been counted for a long time, so that the next blocks thin the classes. */
static void drill_flicker(replay_drill_t *drill) {
    mainsight_meter_t *const meter = &drill->of.meter;
    mainsight_classes_t *const classes = &meter->classes;
    const uint32_t count = classes->total == 0 ? any_size(drill, 10) % MAINSIGHT_PINST_CLASSES : 0;
    for (uint32_t i = 0; i < count; i++) {
        classes->counts[i] = (uint16_t)(count % 2 ? UINT16_MAX - 1 : any_size(drill, 8));
        classes->total += classes->counts[i];
        classes->highest = INT32_MAX / 2;
    }
    meter->stream.flicker.energy = below(drill, 4) ? 0 : UINT64_C(1) << below(drill, 60);
    meter->lock.live = true;
    meter->warmup = 0;
    meter->dead_power = (int32_t)below(drill, 64) / 63;
    for (int tick = 0; tick < 128; tick++) {
        mainsight_flicker_tick(meter);
    }
}

void replay_drill_tally(replay_drill_t *drill) {
    mainsight_meter_t *const meter = &drill->of.meter;
    drill_lock(drill);
    drill_readings(drill);
    drill_flicker(drill);
    for (uint32_t left = below(drill, 3); left > 0; left--) {
        mainsight_tally_period(&meter->tally, meter->lock.period);
    }
    mainsight_tally_end_frequency(meter);
    replay_add_meter(&drill->sum, meter);
    if (below(drill, 2)) {
        mainsight_tally_end_interval(meter);
    }
}

static void add_balance(replay_sum_t *sum, const mainsight_sequences_t *sequences) {
    const mainsight_balance_t balance = mainsight_balance_of(sequences);
    ADD(sequences->forward);
    ADD(sequences->backward);
    ADD(sequences->zero);
    ADD(balance.negative);
    ADD(balance.zero);
    ADD(balance.rotation);
}

static void drill_distortion(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    mainsight_spectrum_t spectrum = {.remainder = any_size(drill, 32)};
    mainsight_distortion_t distortion;
    spectrum.highest_order = (uint8_t)below(drill, MAINSIGHT_ORDERS);
    for (size_t order = 1; order <= spectrum.highest_order; order++) {
        spectrum.orders[order] = any_size(drill, 24);
    }
    mainsight_distortion_of(&spectrum, &distortion);
    ADD(distortion.thd);
    ADD(distortion.interharmonics);
    ADD_ALL(distortion.harmonics)
}

/* Phases at whole sixths of a turn or near them, with sizes at whole twentieths of 1 pu. */
void replay_drill_balance(replay_drill_t *drill) {
    replay_sum_t *const sum = &drill->sum;
    mainsight_wiring_t wiring = {(uint8_t)below(drill, 3), 0, false, 0};
    const uint32_t sixth = MAINSIGHT_METER_NOMINAL_PERIOD / 6;
    for (int i = 0; i < 16; i++) {
        mainsight_sequences_t sequences = {0, 0, 0, 0};
        mainsight_phasor_t phases[3];
        for (uint32_t phase = 0; phase < 3; phase++) {
            const uint32_t sixths = below(drill, 2) ? 2 * phase : below(drill, 6);
            const uint32_t twentieths = below(drill, 2) ? 15 + below(drill, 6) : any_size(drill, 3);
            phases[phase].crest =
                (uint64_t)sixths * sixth + below(drill, sixth / 2) * (uint64_t)(i % 2);
            phases[phase].period = below(drill, 32) ? 6 * sixth : any_size(drill, 2);
            phases[phase].rms = about(drill, ONE * twentieths / 20);
        }
        mainsight_sequences_add(&sequences, &wiring, phases);
        replay_add_wiring(sum, &wiring);
        add_balance(sum, &sequences);
        sequences.forward = any_size(drill, 5);
        sequences.backward = any_size(drill, 5);
        sequences.windows = 0;
        add_balance(sum, &sequences);
    }
    drill_distortion(drill);
}
