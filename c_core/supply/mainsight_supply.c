/* Feeds the phases' sensors, and with their differences three more, which judge only the level. */
#include "mainsight_supply_stages.h"

#define CHUNK 64 /* samples that go through each sensor at a time */
#define GAIN_BITS 15

/* Just under a half, so that no difference leaves the ADC's range. */
#define HIGHEST_GAIN ((INT32_C(1) << (GAIN_BITS - 1)) - 1)
#define LINE_OVER_PHASE UINT32_C(56752) /* that gain times the root of 3, in Q16 */

/* Holds the difference of two codes times their gains. */
#if MAINSIGHT_ADC_BITS > 16
typedef int64_t product_t;
#else
typedef int32_t product_t;
#endif

void mainsight_supply_init(mainsight_supply_t *supply) {
    supply->wiring = supply->lines_wiring =
        (mainsight_wiring_t){MAINSIGHT_WIRING_UNKNOWN, 0, false, 0};
    supply->listener = NULL;
    supply->ratios[0] = supply->median = MAINSIGHT_UNJUDGED;
    for (size_t i = 0; i < 3; i++) {
        supply->levels[i] = 0;
        mainsight_init(&supply->phases[i]);
        mainsight_init(&supply->lines[i]);
        supply->lines[i].settings.level_only = true;
    }
}

void mainsight_supply_listen(mainsight_supply_t *supply, const mainsight_listener_t *listener,
                             void *const contexts[MAINSIGHT_SUPPLY_CHANNELS]) {
    supply->listener = listener;
    supply->contexts = contexts;
    for (size_t i = 0; i < 3; i++) {
        mainsight_listen(&supply->phases[i], listener, contexts[i]);
        mainsight_listen(&supply->lines[i], listener, contexts[MAINSIGHT_FIRST_LINE + i]);
    }
}

void mainsight_supply_set_thresholds(mainsight_supply_t *supply,
                                     const mainsight_thresholds_t *thresholds) {
    for (size_t i = 0; i < 3; i++) {
        mainsight_set_thresholds(&supply->phases[i], thresholds);
        mainsight_set_thresholds(&supply->lines[i], thresholds);
    }
}

static void finish_lines(mainsight_supply_t *supply) {
    mainsight_unbalance_finish(supply);
    for (size_t i = 0; i < 3; i++) {
        mainsight_finish(&supply->lines[i]);
    }
    supply->lines_wiring.state = MAINSIGHT_WIRING_UNKNOWN;
}

void mainsight_supply_finish(mainsight_supply_t *supply) {
    for (size_t i = 0; i < 3; i++) {
        mainsight_finish(&supply->phases[i]);
    }
    finish_lines(supply);
}

void mainsight_supply_resume(mainsight_supply_t *supply, uint64_t position) {
    for (size_t i = 0; i < 3; i++) {
        mainsight_resume(&supply->phases[i], position);
    }
}

static bool are_lines_running(const mainsight_supply_t *supply) {
    return supply->lines_wiring.state != MAINSIGHT_WIRING_UNKNOWN;
}

static bool has_level(const mainsight_t *phase) {
    return phase->settings.level.calibrated || phase->settings.level.measured;
}

static bool is_choosing_level(const mainsight_t *phase) {
    return !phase->sensing && !has_level(phase);
}

/* The lines warm up beside the phases if the wiring is expected, and otherwise once it is known.
 * They wait for a phase that is choosing its level, and drop what began against the old one. */
static void follow_wiring(mainsight_supply_t *supply) {
    const mainsight_t *const first = supply->phases;
    bool usable = supply->wiring.state == MAINSIGHT_WIRING_KNOWN ||
                  (supply->wiring.state == MAINSIGHT_WIRING_EXPECTED && !first->sensing);
    if (is_choosing_level(first) || is_choosing_level(first + 1) || is_choosing_level(first + 2)) {
        usable = false;
        for (size_t i = 0; i < 3; i++) {
            mainsight_levels_retract(&supply->lines[i].levels);
        }
    }
    if (are_lines_running(supply) &&
        (!usable || supply->wiring.reversed != supply->lines_wiring.reversed)) {
        finish_lines(supply);
    }
    if (usable && !are_lines_running(supply)) {
        supply->lines_wiring = supply->wiring;
        supply->levels[0] = 0; /* so that the gains take up the wiring */
        for (size_t i = 0; i < 3; i++) {
            mainsight_resume(&supply->lines[i], first->position);
        }
    }
}

/* Every phase is scaled down to the one with the lowest level, and is told of the highest. */
static void follow_levels(mainsight_supply_t *supply) {
    uint32_t *const levels = supply->levels;
    uint32_t lowest = UINT32_MAX, highest = 0;
    bool changed = false;
    for (size_t i = 0; i < 3; i++) {
        const uint32_t level = mainsight_level(&supply->phases[i]);
        changed |= level != levels[i];
        levels[i] = level;
        lowest = level < lowest ? level : lowest;
        highest = level > highest && has_level(&supply->phases[i]) ? level : highest;
    }
    for (size_t i = 0; i < 3; i++) {
        supply->phases[i].settings.peer_level = highest;
    }
    if (!changed) {
        return;
    }
    const uint32_t line_level = mainsight_scale_unsigned(lowest, LINE_OVER_PHASE);
    for (size_t i = 0; i < 3; i++) {
        const int32_t gain = (int32_t)((uint64_t)lowest * HIGHEST_GAIN / levels[i]);
        supply->gains[i] = supply->lines_wiring.reversed == i + 1 ? -gain : gain;
        mainsight_adopt_level(&supply->lines[i], line_level, true);
    }
}

/* How two phases' codes make a line's. */
typedef struct {
    product_t from_gain, less_gain;
    product_t offset; /* takes off their mid-scales, adds the line's, and rounds */
} mix_t;

static mix_t mix_of(product_t from_gain, product_t less_gain) {
    const product_t one = (product_t)1 << GAIN_BITS;
    return (mix_t){from_gain, less_gain,
                   (one - from_gain + less_gain) * MAINSIGHT_MID_CODE + one / 2};
}

/* The codes must be within the ADC's range. */
static MAINSIGHT_NOINLINE void subtract(const mainsight_code_t *from, const mainsight_code_t *less,
                                        mainsight_code_t *line, size_t count, const mix_t *given) {
    const mix_t mix = *given;
    const mainsight_code_t *const end = from + count;
    MAINSIGHT_SWEEP(from, end,
                    *line++ = (mainsight_code_t)((*from++ * mix.from_gain -
                                                  *less++ * mix.less_gain + mix.offset) >>
                                                 GAIN_BITS));
}

static const mainsight_code_t *limited(const mainsight_code_t *codes, mainsight_code_t *copy,
                                       size_t count) {
    for (size_t i = 0; i < count; i++) {
        copy[i] = codes[i] < MAINSIGHT_TOP_CODE ? codes[i] : MAINSIGHT_TOP_CODE;
    }
    return copy;
}

/* Those of the frame that its last samples went into. */
static uint16_t latest_flags(const mainsight_t *sensor) {
    return sensor->frame_left == MAINSIGHT_FRAME_SAMPLES
               ? sensor->history.frames[MAINSIGHT_WINDOW_FRAMES - 1].flags
               : sensor->frame_flags;
}

static void feed_lines(mainsight_supply_t *supply, const mainsight_code_t *const codes[3],
                       size_t count) {
    for (size_t from = 0; from < 3; from++) {
        const size_t less = from < 2 ? from + 1 : 0;
        const mix_t mix = mix_of(supply->gains[from], supply->gains[less]);
        const uint16_t flags =
            latest_flags(&supply->phases[from]) | latest_flags(&supply->phases[less]);
        mainsight_code_t line[CHUNK];
        if (flags & MAINSIGHT_CLIPPED) { /* only then can a code be past the ADC's range */
            mainsight_code_t other[CHUNK];
            subtract(limited(codes[from], line, count), limited(codes[less], other, count), line,
                     count, &mix);
        } else {
            subtract(codes[from], codes[less], line, count, &mix);
        }
        supply->lines[from].frame_flags |= flags & (MAINSIGHT_CLIPPED | MAINSIGHT_UNCALIBRATED);
        mainsight_process(&supply->lines[from], line, count);
    }
}

static void end_cycle(mainsight_supply_t *supply) {
    const int16_t ratio = mainsight_unbalance_measure(supply);
    const mainsight_t *const line = supply->lines; /* the three start together */
    if (line->sensing && line->position > line->origin) {
        mainsight_unbalance_judge(supply, ratio);
    }
}

void mainsight_supply_process(mainsight_supply_t *supply, const mainsight_code_t *const codes[3],
                              size_t count) {
    const mainsight_t *const first = supply->phases;
    for (size_t done = 0; done < count;) {
        if (first->frame_left == MAINSIGHT_FRAME_SAMPLES) {
            follow_wiring(supply);
            follow_levels(supply);
        }
        const size_t room = (size_t)mainsight_min(first->frame_left, CHUNK);
        const size_t chunk = count - done < room ? count - done : room;
        const mainsight_code_t *const own[3] = {codes[0] + done, codes[1] + done, codes[2] + done};
        for (size_t i = 0; i < 3; i++) {
            mainsight_process(&supply->phases[i], own[i], chunk);
        }
        if (are_lines_running(supply)) {
            feed_lines(supply, own, chunk);
        }
        if (first->frame_left == MAINSIGHT_FRAME_SAMPLES && first->sensing) {
            end_cycle(supply);
        }
        done += chunk;
    }
}
