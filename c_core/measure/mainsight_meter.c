/* Feeds samples through the meter's stages, and keeps their clocks: the slices, cycles and windows
 * that follow the mains, and the ticks and intervals that count samples. */
#include "mainsight_meter_stages.h"

#define TIME_BITS MAINSIGHT_POINT_TIME_BITS
#define TAPS MAINSIGHT_METER_TAPS
#define SLICES MAINSIGHT_SLICES
#define HALF (SLICES / 2)
#define CYCLES MAINSIGHT_METER_WINDOW_CYCLES
#define SQUARE_SHIFT MAINSIGHT_METER_SQUARE_SHIFT
#define CODE_BITS MAINSIGHT_METER_CODE_BITS
#define TOP_CODE ((UINT32_C(1) << CODE_BITS) - 1)
#define DAY (UINT64_C(86400) * MAINSIGHT_METER_RATE_HZ)
#define BIAS_LIMIT (INT32_C(4096) << 8) /* Q8 work codes */

static const mainsight_meter_listener_t nobody = {NULL, NULL, NULL, NULL};

static uint64_t within(uint64_t lowest, uint64_t highest, uint64_t value) {
    return value < lowest ? lowest : value > highest ? highest : value;
}

static void begin_window(mainsight_fold_t *fold) {
    for (int i = 0; i < MAINSIGHT_POINTS; i++) {
        fold->sums[i] = fold->turned[i].real = fold->turned[i].imaginary = 0;
    }
    fold->energy = 0;
    fold->slip = 0;
    fold->cycle = 0;
    fold->live = true;
    fold->stale = false;
}

static void begin_stream(mainsight_meter_t *meter) {
    mainsight_clear(&meter->stream, sizeof meter->stream);
    meter->lock.cosine = meter->lock.sine = 0;
    meter->lock.live = false;
    begin_window(&meter->fold);
}

static void begin_warmup(mainsight_meter_t *meter) {
    meter->warmup = MAINSIGHT_METER_WARMUP_CYCLES;
    meter->lock.acquiring = MAINSIGHT_METER_WARMUP_CYCLES - 1;
    begin_stream(meter);
}

void mainsight_meter_init(mainsight_meter_t *meter) {
    static const mainsight_meter_settings_t usual = MAINSIGHT_METER_USUAL_SETTINGS;
    mainsight_clear(meter, sizeof *meter);
    meter->listener = &nobody;
    meter->interval_length = UINT64_C(600) * MAINSIGHT_METER_RATE_HZ;
    mainsight_lock_set(&meter->lock, MAINSIGHT_METER_NOMINAL_PERIOD);
    mainsight_meter_configure(meter, &usual);
    mainsight_tally_begin(meter);
    begin_warmup(meter);
}

void mainsight_meter_listen(mainsight_meter_t *meter, const mainsight_meter_listener_t *listener,
                            void *context) {
    meter->listener = listener != NULL ? listener : &nobody;
    meter->context = context;
}

bool mainsight_meter_configure(mainsight_meter_t *meter,
                               const mainsight_meter_settings_t *settings) {
    if (!mainsight_can_serve(settings->level)) {
        return false;
    }
    if (MAINSIGHT_METER_ZOOMS && mainsight_zoom_fit(&meter->zoom, CODE_BITS, settings->level) &&
        meter->position != 0) {
        meter->tally.flags |= MAINSIGHT_INTERVAL_GAP;
        begin_warmup(meter);
    }
    mainsight_meter_settings_t *const kept = &meter->settings;
    *kept = *settings;
    kept->lamp = kept->lamp == MAINSIGHT_LAMP_120V ? MAINSIGHT_LAMP_120V : MAINSIGHT_LAMP_230V;
    kept->highest_order = (uint8_t)within(1, MAINSIGHT_METER_HIGHEST_ORDER, kept->highest_order);
    kept->change = (uint32_t)within(0, MAINSIGHT_METER_ONE, kept->change);
    meter->level = kept->level << (MAINSIGHT_METER_WORK_BITS - CODE_BITS) >>
                   mainsight_zoom_shift(&meter->zoom, CODE_BITS);
    meter->per_unit = (uint32_t)((UINT64_C(1) << 38) / meter->level);
    /* The flickermeter's level at a tenth of the nominal voltage. */
    const uint64_t dead = meter->level / 10 * MAINSIGHT_METER_TICK >> 8;
    meter->dead_power = (int32_t)(dead * dead >> (SQUARE_SHIFT + 4));
    return true;
}

void mainsight_meter_schedule(mainsight_meter_t *meter, uint64_t end, uint64_t length) {
    meter->interval_end = within(meter->position + 1, meter->interval_start + DAY, end);
    meter->interval_length = within(1, DAY, length);
}

void mainsight_meter_expect(mainsight_meter_t *meter, uint32_t frequency_uhz) {
    const uint64_t period =
        (UINT64_C(1000000) * MAINSIGHT_METER_RATE_HZ << 16) / within(1, UINT32_MAX, frequency_uhz);
    mainsight_lock_set(&meter->lock, (uint32_t)within(0, UINT32_MAX, period));
    meter->lock.acquiring = meter->warmup = 0;
    begin_stream(meter); /* the running slice could be longer than a slice of this period */
}

/* A sag's edges give up to two windows in a row a mean that is not bias. So the bias moves only
 * when the last three means all lie on one side of it. */
static void follow_bias(mainsight_meter_t *meter, int32_t mean) {
    int32_t *const means = meter->means;
    const int32_t lowest = mainsight_min(mean, mainsight_min(means[0], means[1]));
    const int32_t highest = mainsight_max(mean, mainsight_max(means[0], means[1]));
    const int32_t agreed = mainsight_max(lowest, mainsight_min(meter->bias, highest));
    meter->bias = mainsight_clamp(meter->bias + (agreed - meter->bias) / 2, BIAS_LIMIT);
    means[1] = means[0];
    means[0] = mean;
}

static MAINSIGHT_NOINLINE void end_window(mainsight_meter_t *meter) {
    mainsight_meter_window_t window;
    const int32_t mean = mainsight_fold_finish(meter, &window);
    if (window.locked) {
        follow_bias(meter, mean);
    }
    mainsight_tally_window(&meter->tally, &window, mean);
    if (meter->listener->on_window != NULL) {
        meter->listener->on_window(meter->context, &window);
    }
}

static MAINSIGHT_NOINLINE void end_cycle(mainsight_meter_t *meter) {
    mainsight_stream_t *const stream = &meter->stream;
    mainsight_lock_t *const lock = &meter->lock;
    mainsight_fold_t *const fold = &meter->fold;
    fold->live &= lock->acquiring == 0;
    if (mainsight_lock_follow(lock, meter->level)) {
        mainsight_tally_period(&meter->tally, lock->mains_period);
    }
    fold->live &= lock->live;
    fold->slip += (int32_t)lock->mains_period - (int32_t)lock->last_period;

    if (meter->warmup > 0) {
        meter->warmup--;
        meter->bias = mainsight_clamp(stream->cycle_sum * (256 / MAINSIGHT_POINTS), BIAS_LIMIT);
        meter->means[0] = meter->means[1] = meter->bias;
        fold->stale = true;
    }
    stream->cycle_sum = 0;
    if (++fold->cycle == CYCLES / 2) {
        /* The resampler's middle is TAPS / 2 - 1 samples after its first tap. */
        fold->middle =
            ((meter->position - TAPS / 2 - 1) << 16) + (stream->time >> (TIME_BITS - 16));
    }
    if (fold->cycle == CYCLES && !fold->stale) {
        end_window(meter);
    }
    if (fold->cycle == CYCLES || fold->stale) {
        begin_window(fold);
    }
}

/* Urms(1/2), of the last cycle's `energy` and its `duration` in Q8 samples. */
static MAINSIGHT_NOINLINE void take_reading(mainsight_meter_t *meter, uint32_t energy,
                                            uint32_t duration) {
    const uint32_t per_sample = mainsight_divide(UINT32_MAX, duration); /* Q24 */
    const uint32_t square_q4 = (uint32_t)((uint64_t)energy * per_sample >> (20 - SQUARE_SHIFT));
    const uint32_t rms =
        mainsight_scale_unsigned((uint32_t)mainsight_sqrt(square_q4), meter->per_unit);
    const mainsight_meter_reading_t reading = {
        meter->position, rms < MAINSIGHT_HIGHEST_PU ? rms : MAINSIGHT_HIGHEST_PU,
        mainsight_flicker_pinst(&meter->stream.flicker)};
    mainsight_tally_reading(meter, reading.rms);
    if (meter->listener->on_reading != NULL) {
        meter->listener->on_reading(meter->context, &reading);
    }
}

/* Slices until the next reading: about half a cycle, ending with the one nearest a zero crossing.
 */
static uint8_t slices_to_crossing(const mainsight_meter_t *meter) {
    const int32_t crossing = meter->lock.crest + MAINSIGHT_METER_CROSSING;
    const int32_t slice = crossing >> (MAINSIGHT_ANGLE_BITS - 4);
    return (uint8_t)(HALF / 2 + ((slice - meter->stream.slice - HALF / 2) & (HALF - 1)));
}

static int32_t whole_bias(const mainsight_meter_t *meter) {
    return MAINSIGHT_METER_MID + ((meter->bias + 128) >> 8);
}

static MAINSIGHT_INLINE uint32_t square_of(int32_t sample, int32_t bias) {
    return (uint32_t)((sample - bias) * (sample - bias)) >> SQUARE_SHIFT;
}

/* Notes the energy up to the slice's end, which lies inside the latest sample. The same note from a
 * cycle ago then gives the RMS. */
static void mark(mainsight_meter_t *meter) {
    mainsight_stream_t *const stream = &meter->stream;
    const uint32_t fraction = stream->time >> (TIME_BITS - 8) & 255;
    const uint32_t square = square_of(stream->samples[stream->filled - 1], whole_bias(meter));
    const uint32_t energy = stream->energy - (square >> 8) * (256 - fraction); /* wraps */
    const uint32_t time = ((uint32_t)meter->position << 8) + fraction;         /* wraps */
    mainsight_mark_t *const before = &stream->marks[stream->slice];
    if (stream->marked < SLICES) {
        stream->marked++;
    } else if (stream->until_reading > 1) {
        stream->until_reading--;
    } else if (meter->warmup == 0) {
        take_reading(meter, energy - before->energy, time - before->time); /* wraps */
        stream->until_reading = slices_to_crossing(meter);
    } else {
        stream->marked = 1; /* the bias may still move */
    }
    *before = (mainsight_mark_t){energy, time};
}

static MAINSIGHT_NOINLINE void move_taps(mainsight_tap_t *to, const mainsight_tap_t *from) {
    MAINSIGHT_UNROLLED
    for (int i = 0; i < TAPS; i++) {
        to[i] = from[i];
    }
}

static MAINSIGHT_NOINLINE void end_slice(mainsight_meter_t *meter) {
    mainsight_stream_t *const stream = &meter->stream;
    mainsight_lock_t *const lock = &meter->lock;
    const int32_t sum = mainsight_fold_slice(&meter->fold, stream, lock->period);
    const int16_t *const sine =
        mainsight_sines + (size_t)stream->slice * (MAINSIGHT_SINE_STEPS / SLICES);
    lock->sine += sum * sine[0] >> 4;
    lock->cosine += sum * sine[MAINSIGHT_SINE_STEPS / 4] >> 4;
    stream->cycle_sum += sum;

    stream->time += MAINSIGHT_SLICE_POINTS * lock->period;
    if (stream->slice % 2 == 1) { /* `samples` has room for two slices */
        move_taps(stream->samples, stream->samples + stream->filled - TAPS);
        stream->filled = TAPS;
        stream->time &= (UINT32_C(1) << TIME_BITS) - 1;
    }
    mark(meter);
    stream->slice = (stream->slice + 1) & (SLICES - 1);
    if (stream->slice == 0) {
        end_cycle(meter);
    }
}

/* Returns a value that is over TOP_CODE only if the code is at a rail, or past it. */
static MAINSIGHT_INLINE uint32_t keep_code(uint32_t code, mainsight_tap_t *sample) {
    *sample = (mainsight_tap_t)(code << (MAINSIGHT_METER_WORK_BITS - CODE_BITS));
    return (code - 1) | (code + 1); /* wraps */
}

/* Returns whether any code was at a rail. */
static MAINSIGHT_NOINLINE bool keep(const uint16_t *codes, const uint16_t *end,
                                    mainsight_tap_t *sample) {
    uint32_t reach = 0;
    MAINSIGHT_SWEEP(codes, end, reach |= keep_code(*codes++, sample++));
    return reach > TOP_CODE;
}

static MAINSIGHT_NOINLINE void add_squares(mainsight_stream_t *stream,
                                           const mainsight_tap_t *sample,
                                           const mainsight_tap_t *end, int32_t bias) {
    uint32_t energy = stream->energy;
    uint32_t integral = stream->integral;
    /* Wraps: only differences of these sums are used. */
    MAINSIGHT_SWEEP(sample, end, (energy += square_of(*sample++, bias), integral += energy));
    stream->energy = energy;
    stream->integral = integral;
}

/* Up to the end of a slice. */
static void take(mainsight_meter_t *meter, const uint16_t *codes, size_t count) {
    mainsight_stream_t *const stream = &meter->stream;
    mainsight_tap_t *sample = stream->samples + stream->filled;
    const mainsight_tap_t *const end = sample + count;
    const int32_t bias = whole_bias(meter);
    if (keep(codes, codes + count, sample)) {
        meter->tally.flags |= MAINSIGHT_INTERVAL_CLIPPED;
        for (size_t i = 0; i < count; i++) {
            keep_code((uint32_t)mainsight_min(codes[i], TOP_CODE), sample + i);
        }
    }
    stream->filled += (uint32_t)count;
    meter->position += count;
    size_t to_tick = MAINSIGHT_METER_TICK - (size_t)stream->tick_filled;
    for (; to_tick <= (size_t)(end - sample); to_tick = MAINSIGHT_METER_TICK) {
        add_squares(stream, sample, sample + to_tick, bias);
        sample += to_tick;
        mainsight_flicker_tick(meter);
    }
    add_squares(stream, sample, end, bias);
    stream->tick_filled = (uint32_t)(MAINSIGHT_METER_TICK - to_tick + (size_t)(end - sample));
}

/* `count` samples, inside which no interval and no ten seconds end. */
static MAINSIGHT_NOINLINE void run(mainsight_meter_t *meter, const mainsight_code_t *codes,
                                   size_t count) {
    const mainsight_stream_t *const stream = &meter->stream;
    while (count > 0) {
        const uint32_t slice_end = stream->time + MAINSIGHT_SLICE_POINTS * meter->lock.period;
        const size_t to_slice = (size_t)((slice_end >> TIME_BITS) + TAPS - stream->filled);
        const size_t chunk = count < to_slice ? count : to_slice;
#if MAINSIGHT_METER_ZOOMS
        uint16_t narrow[MAINSIGHT_METER_CAPACITY];
        mainsight_zoom_run(&meter->zoom, CODE_BITS, codes, narrow, chunk);
        take(meter, narrow, chunk);
#else
        take(meter, codes, chunk);
#endif
        codes += chunk;
        count -= chunk;
        if (chunk == to_slice) {
            end_slice(meter);
        }
    }
}

/* As many of `count` samples as come before the next end of an interval or of ten seconds. */
static uint64_t before_report(const mainsight_meter_t *meter, uint64_t count) {
    const uint64_t end = within(0, meter->interval_end, meter->frequency_end);
    return within(0, end - meter->position, count);
}

static void report(mainsight_meter_t *meter) {
    if (meter->position == meter->frequency_end) {
        mainsight_tally_end_frequency(meter);
    }
    if (meter->position == meter->interval_end) {
        mainsight_tally_end_interval(meter);
    }
}

void mainsight_meter_process(mainsight_meter_t *meter, const mainsight_code_t *codes,
                             size_t count) {
    while (count > 0) {
        const size_t chunk = (size_t)before_report(meter, count);
        run(meter, codes, chunk);
        codes += chunk;
        count -= chunk;
        report(meter);
    }
}

void mainsight_meter_skip(mainsight_meter_t *meter, uint64_t count) {
    while (count > 0) {
        const uint64_t chunk = before_report(meter, count);
        meter->tally.flags |= MAINSIGHT_INTERVAL_GAP;
        meter->position += chunk;
        count -= chunk;
        begin_stream(meter);
        report(meter);
    }
}

void mainsight_meter_finish(mainsight_meter_t *meter) {
    if (meter->position > meter->interval_start) {
        mainsight_tally_end_interval(meter);
    }
}
