/* Measures what is new in the latest half cycle.
 *
 * The novelty is how far each sample of the remainder lies outside the range that the last two
 * cycles had around the same phase. So a notch whose edge falls between two samples leaves none,
 * and a transient leaves no echo a cycle later. The paper's filter and cumulants then describe it.
 *
 * On healthy mains nothing stands out from the noise, and none of this runs. */
#include "mainsight_stages.h"

#define WINDOW MAINSIGHT_VIEW_WINDOW
#define REACH MAINSIGHT_PHASE_REACH
#define MILLE MAINSIGHT_PER_MILLE
#define NOISE_HALVES 9
#define CHUNK 32

/* The analyser cannot see that the tracker keeps a half cycle within its capacity, and never empty.
 * NOLINTBEGIN(clang-analyzer-core.*,clang-analyzer-security.ArrayBound) */

typedef struct {
    int32_t lowest, highest;
} range_t;

static MAINSIGHT_INLINE range_t range_around(const int16_t *a, const int16_t *b, int reach) {
    range_t range = {*a, *a};
    MAINSIGHT_UNROLLED
    for (int i = -reach; i <= reach; i++) {
        range.lowest = mainsight_min(range.lowest, mainsight_min(a[i], b[i]));
        range.highest = mainsight_max(range.highest, mainsight_max(a[i], b[i]));
    }
    return range;
}

/* A sample can only be outside the range on the side where it is beyond one of its values. */
static MAINSIGHT_NOINLINE void find_novelty(const int16_t *wave, const int16_t *a, const int16_t *b,
                                            int16_t *view, int count) {
    for (const int16_t *const end = wave + count; wave != end; wave++, a++, b++) {
        *view++ =
            (int16_t)(*wave > *a ? mainsight_max(*wave - range_around(a, b, REACH).highest, 0)
                                 : mainsight_min(*wave - range_around(a, b, REACH).lowest, 0));
    }
}

/* Through the high-pass, from rest. The result is in work codes. */
static MAINSIGHT_NOINLINE void filter(int16_t *view, int count) {
    mainsight_biquad_t biquad = {0};
    uint16_t codes[CHUNK];
    int32_t residual[CHUNK];
    for (int done = 0; done < count; done += CHUNK) {
        const int part = (int)mainsight_min(count - done, CHUNK);
        for (int i = 0; i < part; i++) {
            const int32_t code =
                mainsight_clamp(view[done + i], MAINSIGHT_WORK_MID - 1) + MAINSIGHT_WORK_MID;
            codes[i] = (uint16_t)(code * MAINSIGHT_FILTER_MID >> (MAINSIGHT_WORK_BITS - 1));
        }
        mainsight_biquad_run(&biquad, codes, residual, (size_t)part);
        for (int i = 0; i < part; i++) {
            view[done + i] =
                (int16_t)mainsight_clamp(residual[i] >> MAINSIGHT_RESIDUAL_SHIFT, 8190);
        }
    }
}

static int index_of_peak(const int16_t *values, int count) {
    int peak = 0;
    for (int i = 1; i < count; i++) {
        peak = mainsight_abs(values[i]) > mainsight_abs(values[peak]) ? i : peak;
    }
    return peak;
}

/* Times the zero crossings between lobes that reach a quarter of the peak. */
uint16_t mainsight_ring_period(const int16_t *values, int searched, int count) {
    const int peak = index_of_peak(values, searched);
    const int32_t lobe = mainsight_abs(values[peak]) / 4;
    int32_t sign = values[peak] < 0 ? -1 : 1;
    int32_t crossings = 0;
    int32_t crossing = 0; /* Q4 samples from the peak, as are the next two */
    int32_t first = 0;
    int32_t last = 0;
    for (int i = peak + 1; i < count && i - peak - last / 16 < MAINSIGHT_FRAME_SAMPLES / 6; i++) {
        const int32_t before = sign * values[i - 1];
        const int32_t now = sign * values[i];
        if (before >= 0 && now < 0) {
            crossing = INT32_C(16) * (i - 1 - peak) +
                       (int32_t)mainsight_divide((uint32_t)(16 * before), (uint32_t)(before - now));
        }
        if (now < -lobe) {
            /* A lobe that comes twice as late as it should is something else, such as a notch. */
            if (crossings > 1 && (crossing - last) * (crossings - 1) > 2 * (last - first)) {
                break;
            }
            sign = -sign;
            first = crossings++ == 0 ? crossing : first;
            last = crossing;
        }
    }
    return (uint16_t)(crossings < 2 ? 4 * first
                                    : (int32_t)mainsight_divide((uint32_t)(2 * (last - first)),
                                                                (uint32_t)crossings - 1));
}

/* Sizes and times the novelty, which begins at `wave`. The range around the earlier cycles takes a
 * little off its peak, and the fit takes twice its mean, so both are put back. */
static void size_up(mainsight_t *sensor, const int16_t *wave, const int16_t *novelty, int count,
                    int peak_at) {
    const mainsight_level_t *const level = &sensor->settings.level;
    mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    const int32_t highest = mainsight_abs(novelty[peak_at]);
    const int32_t noise =
        (int32_t)mainsight_divide(sensor->history.noise * UINT32_C(512), level->peak_gain);
    const int32_t visible = mainsight_min(mainsight_max(highest / 4, noise), highest - 1);
    int32_t peak = 0;
    int32_t area = 0;
    int first = peak_at;
    int last = peak_at;
    for (int i = 0; i < count; i++) {
        if (mainsight_abs(novelty[i]) > visible) {
            const int32_t value = wave[i] - mainsight_steady(&sensor->remainder, wave + i);
            peak = mainsight_max(peak, mainsight_abs(value));
            area += novelty[peak_at] < 0 ? -value : value;
            first = (int)mainsight_min(first, i);
            last = i;
        }
    }
    const uint32_t taken =
        mainsight_divide(2 * (uint32_t)mainsight_max(area, 0), (uint32_t)sensor->remainder.count);
    half->novelty = mainsight_level_pu_q12(level, peak + (int32_t)taken, 0);
    half->first = (uint16_t)(sensor->position - (unsigned)(count - first)); /* wraps */
    half->last = (uint16_t)(sensor->position - (unsigned)(count - last));   /* wraps */
}

static void describe(mainsight_t *sensor, int16_t *view, int count, int peak_at) {
    mainsight_burst_t *const burst = &sensor->history.bursts[MAINSIGHT_HINDSIGHT];
    const mainsight_remainder_t *const remainder = &sensor->remainder;
    const mainsight_level_t *const level = &sensor->settings.level;
    const int16_t *const wave = mainsight_remainder_latest(remainder) - WINDOW;
    const int16_t *const one = wave - remainder->one;
    const int16_t *const two = wave - remainder->two;
    const range_t cover = range_around(one + peak_at, two + peak_at, 3 * REACH);
    burst->cover = mainsight_level_pu_q12(level, cover.highest - cover.lowest, 0);
    size_up(sensor, wave, view, count, peak_at);

    int16_t other[MAINSIGHT_VIEW_CAPACITY];
    for (int i = 0; i < count; i++) {
        other[i] = (int16_t)(wave[i] - ((one[i] + two[i]) >> 1));
    }
    burst->period = mainsight_ring_period(other + peak_at, 1, count - peak_at);
    if (MAINSIGHT_USES_FILTERED) {
        for (int i = 0; i < count; i++) {
            other[i] = view[i];
        }
        filter(other, count);
        burst->filtered = mainsight_moments_at_peak(other, count, level);
    }
    burst->slope = mainsight_moments_of_slope(view, count, level);
}

/* How far the wave got ahead from half[first] to half[last], a whole number of cycles later, in Q4
 * samples. Their crests are on opposite sides only if the wave has jumped by over a quarter turn.
 */
static int32_t gained(const mainsight_half_t *half, int first, int last, int32_t period) {
    const int32_t halves = last - first + (half[first].negative != half[last].negative);
    /* Wraps: crests are kept in 16 bits. */
    const uint16_t difference =
        (uint16_t)(half[first].crest + (uint32_t)(halves * period >> 1) - half[last].crest);
    return mainsight_wrap(difference < 0x8000 ? (int32_t)difference : (int32_t)difference - 0x10000,
                          period);
}

/* The same between the cycles that end with those. Even harmonics push the two crests of a cycle
 * opposite ways, so this is their mean. */
static int32_t cycle_gained(const mainsight_half_t *half, int first, int last, int32_t period) {
    const int32_t one = gained(half, first, last, period);
    return one + mainsight_wrap(gained(half - 1, first, last, period) - one, period) / 2;
}

/* From Q4 samples to 0.01 degree. */
static int32_t to_angle(int32_t time, int32_t period) {
    const int32_t wrapped = mainsight_wrap(time, period);
    const int32_t size =
        (int32_t)mainsight_divide((uint32_t)mainsight_abs(wrapped) * 36000, (uint32_t)period);
    return wrapped < 0 ? -size : size;
}

int32_t mainsight_phase_jump(const mainsight_half_t *half, int32_t period) {
    return to_angle(cycle_gained(half, -6, 0, period) - cycle_gained(half, -12, -6, period),
                    period);
}

/* A jump moves the harmonics too, and they are new for a whole cycle. So it may lie up to two half
 * cycles before its strongest burst. */
int32_t mainsight_lasting_jump(const mainsight_half_t *half, int32_t period) {
    const int32_t across = cycle_gained(half, -4, 2, period);
    const int32_t before = cycle_gained(half, -8, -4, period) * 3 / 2;
    const int32_t after = cycle_gained(half, 2, 6, period) * 3 / 2;
    const int32_t one = mainsight_wrap(across - before, period);
    return to_angle(mainsight_lesser(one, one + mainsight_wrap(before - after, period)), period);
}

/* A jump spoils the lengths of two cycles at most, so the least of three changes is taken. */
bool mainsight_changes_speed(const mainsight_half_t *half, int32_t period) {
    int32_t least = 0;
    for (int i = 0; i < 6; i += 2) {
        const int32_t change =
            gained(half, i, i + 2, period) - gained(half, i - 12, i - 10, period);
        least = i == 0 ? change : mainsight_lesser(least, change);
    }
    return mainsight_abs(least) * 32 > period;
}

bool mainsight_is_slipping(const mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    const int32_t period = mainsight_cycles_period(&sensor->cycles);
    int32_t least = gained(half, -2, 0, period);
    for (int i = -2; i > -6; i -= 2) {
        least = mainsight_lesser(least, gained(half, i - 2, i, period));
    }
    return mainsight_abs(least) * 20 > period;
}

/* The step in the phasor, in Q12 pu, that both of the last two cycles show. It is 0 under 3.5
 * degrees, or if the noise could explain it. */
static int32_t phase_slip(const mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    const int32_t period = mainsight_cycles_period(&sensor->cycles);
    const int32_t one = gained(half, -2, 0, period);
    const int32_t two = gained(half, -4, 0, period);
    const int32_t time = mainsight_lesser(one, one + mainsight_wrap(two - one, period));
    const int32_t lowest = mainsight_min(half->rms, mainsight_min(half[-2].rms, half[-4].rms));
    if (mainsight_abs(time) * 100 < period || lowest < MILLE(150)) {
        return 0;
    }
    const uint32_t turns_q12 =
        mainsight_divide((uint32_t)mainsight_abs(time) << 12, (uint32_t)period);
    const int32_t slip = (int32_t)(turns_q12 * half->rms >> 12) * 201 / 32; /* 2 pi is 201 / 32 */
    return slip > sensor->history.noise ? mainsight_min(slip, UINT16_MAX) : 0;
}

/* The median follows a rise at once. Its mean keeps it from being too low by chance. */
static void follow_noise(mainsight_history_t *history) {
    int16_t noises[NOISE_HALVES];
    int16_t hisses[NOISE_HALVES];
    for (int i = 0; i < NOISE_HALVES; i++) {
        noises[i] = (int16_t)mainsight_min(history->halves[MAINSIGHT_LATEST - i].noise, 4095);
        hisses[i] = (int16_t)mainsight_min(history->halves[MAINSIGHT_LATEST - i].hiss, 4095);
    }
    const int32_t median = mainsight_ranked(noises, NOISE_HALVES, NOISE_HALVES / 2);
    history->slow_noise = (uint16_t)(history->slow_noise + median - (history->slow_noise >> 4));
    const int32_t hiss = mainsight_ranked(hisses, NOISE_HALVES, NOISE_HALVES / 2);
    history->noise = (uint16_t)mainsight_max(median, history->slow_noise >> 4);
    history->hiss = (uint16_t)(mainsight_max(hiss, history->noise / 3) + 1);
}

static int32_t root_energy(int32_t rms) {
    return mainsight_min(rms * MAINSIGHT_ROOT_OF_VIEW_WINDOW_Q4 >> 4, UINT16_MAX);
}

/* Gaussian noise alone has such a peak, or such an energy, about once in days. That of a slow
 * recorder stays high for several samples, so it needs up to twice the energy. */
static bool is_loud(const mainsight_history_t *history, const mainsight_moments_t *novelty) {
    const int32_t noise = history->noise;
    const int32_t energy = root_energy(novelty->rms);
    const int32_t hiss = mainsight_max(history->hiss, 1); /* 0 if the shape has always rested */
    const int32_t slow = (int32_t)mainsight_divide((uint32_t)(noise * noise), (uint32_t)hiss);
    const int32_t enough = 8 * noise + mainsight_median(0, 7 * noise, 10 * (slow - noise));
    return energy > MILLE(50) &&
           (mainsight_max(novelty->up, novelty->down) > noise * 25 / 4 || energy > enough);
}

void mainsight_burst_measure(mainsight_t *sensor, uint16_t unsteady_peak) {
    const mainsight_remainder_t *const remainder = &sensor->remainder;
    const mainsight_level_t *const level = &sensor->settings.level;
    mainsight_history_t *const history = &sensor->history;
    mainsight_half_t *const half = &history->halves[MAINSIGHT_LATEST];
    const int16_t *const wave = mainsight_remainder_latest(remainder) - WINDOW;
    const int count = WINDOW + remainder->count;
    int16_t view[MAINSIGHT_VIEW_CAPACITY];

    if (half[-2].strength != 0) {
        find_novelty(wave - remainder->one, wave, wave - remainder->two, view, count - REACH);
        half->passed = mainsight_moments_at_peak(view, count - REACH, level).rms;
    }
    if (!mainsight_shape_rests(sensor)) {
        follow_noise(history);
    }
    const int32_t noise = history->noise;
    const int32_t slip = phase_slip(sensor);
    const bool stands_out = unsteady_peak > mainsight_max(4 * noise, MILLE(40));
    /* What began at the very end of the last half cycle is seen whole only now. */
    if (slip == 0 && !stands_out && half[-1].strength == 0) {
        return;
    }
    find_novelty(wave, wave - remainder->one, wave - remainder->two, view, count);
    const mainsight_moments_t novelty = mainsight_moments_at_peak(view, count, level);
    /* A jump at a zero crossing shows in the phase alone. */
    half->strength = (uint16_t)slip;
    if (is_loud(history, &novelty)) {
        /* The next half cycle has a better view of what comes at the end of this one. */
        const int32_t strength = mainsight_max(root_energy(novelty.rms), slip);
        const int peak_at = index_of_peak(view, count);
        half->strength = (uint16_t)(strength - (peak_at < count - WINDOW / 2 ? 0 : strength / 8));
        half->novelty_rms = novelty.rms;
        history->bursts[MAINSIGHT_HINDSIGHT].novelty = novelty;
        describe(sensor, view, count, peak_at);
    }
}

/* NOLINTEND(clang-analyzer-core.*,clang-analyzer-security.ArrayBound) */
