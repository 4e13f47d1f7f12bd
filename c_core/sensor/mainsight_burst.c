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
#define JITTER_REACH (6 * REACH) /* about 8 degrees */
#define NEAR_PEAK (4 * REACH)
#define JITTER_HALVES UINT8_MAX /* for which an edge that has moved is remembered */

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
static MAINSIGHT_NOINLINE void filter(const int16_t *view, int16_t *result, int count) {
    mainsight_biquad_t biquad = {0};
    uint16_t *const codes = (uint16_t *)result;
    int32_t residual[CHUNK];
    for (int i = 0; i < count; i++) {
        const int32_t code = mainsight_clamp(view[i], MAINSIGHT_WORK_MID - 1) + MAINSIGHT_WORK_MID;
        codes[i] = (uint16_t)(code * MAINSIGHT_FILTER_MID >> (MAINSIGHT_WORK_BITS - 1));
    }
    for (int done = 0; done < count; done += CHUNK) {
        const int part = (int)mainsight_min(count - done, CHUNK);
        mainsight_biquad_run(&biquad, codes + done, residual, (size_t)part);
        for (int i = 0; i < part; i++) {
            result[done + i] =
                (int16_t)mainsight_clamp(residual[i] >> MAINSIGHT_RESIDUAL_SHIFT, 8190);
        }
    }
}

/* Sizes and times the novelty. The range around the earlier cycles takes a
 * little off its peak, and the fit takes twice its mean, so both are put back. */
static void size_up(mainsight_t *sensor, const mainsight_overlay_t *overlay, const int16_t *novelty,
                    int peak_at) {
    const int count = overlay->count;
    const mainsight_level_t *const level = &sensor->settings.level;
    mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    const int32_t highest = mainsight_abs(novelty[peak_at]);
    const int32_t noise =
        (int32_t)mainsight_divide((uint32_t)overlay->noise * 512, level->peak_gain);
    const int32_t visible = mainsight_min(mainsight_max(highest / 4, noise), highest - 1);
    int32_t peak = 0;
    int32_t area = 0;
    int first = peak_at;
    int last = peak_at;
    for (int i = 0; i < count; i++) {
        if (mainsight_abs(novelty[i]) > visible) {
            const int32_t value =
                overlay->wave[i] -
                mainsight_median(overlay->one[i], overlay->two[i], overlay->wave[i]);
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

/* Overwrites `view`, and `other`, which may be the overlay's wave. */
static void describe(mainsight_t *sensor, const mainsight_overlay_t *overlay, int16_t *view,
                     int peak_at, int16_t *other) {
    mainsight_burst_t *const burst = &sensor->history.bursts[MAINSIGHT_HINDSIGHT];
    const mainsight_level_t *const level = &sensor->settings.level;
    const int count = overlay->count;
    const range_t cover = range_around(overlay->one + peak_at, overlay->two + peak_at, 3 * REACH);
    burst->cover = mainsight_level_pu_q12(level, cover.highest - cover.lowest, 0);
    size_up(sensor, overlay, view, peak_at);

    for (int i = 0; i < count; i++) {
        other[i] = (int16_t)(overlay->wave[i] - ((overlay->one[i] + overlay->two[i]) >> 1));
    }
    burst->ring = mainsight_ring(other + peak_at, count - peak_at);
    if (MAINSIGHT_USES_FILTERED) {
        filter(view, other, count);
        burst->filtered = mainsight_moments_at_peak(other, count, level);
    }
    burst->slope = mainsight_moments_of_slope(view, count, level);
}

/* The median follows a rise at once. Its mean keeps it from being too low by chance. */
static void follow_noise(mainsight_history_t *history) {
    int16_t noises[NOISE_HALVES];
    int16_t hisses[NOISE_HALVES];
    int16_t peaks[NOISE_HALVES];
    for (int i = 0; i < NOISE_HALVES; i++) {
        noises[i] = (int16_t)mainsight_min(history->halves[MAINSIGHT_LATEST - i].noise, 4095);
        hisses[i] = (int16_t)mainsight_min(history->halves[MAINSIGHT_LATEST - i].hiss, 4095);
        peaks[i] = (int16_t)mainsight_min(history->halves[MAINSIGHT_LATEST - i].unsteady, 4095);
    }
    const int32_t median = mainsight_ranked(noises, NOISE_HALVES, NOISE_HALVES / 2);
    history->slow_noise = (uint16_t)(history->slow_noise + median - (history->slow_noise >> 4));
    const int32_t hiss = mainsight_ranked(hisses, NOISE_HALVES, NOISE_HALVES / 2);
    history->unsteady = (uint16_t)mainsight_ranked(peaks, NOISE_HALVES, NOISE_HALVES / 2);
    history->noise = (uint16_t)mainsight_max(median, history->slow_noise >> 4);
    history->hiss = (uint16_t)(mainsight_max(hiss, history->noise / 3) + 1);
}

static int32_t root_energy(int32_t rms) {
    return mainsight_min(rms * MAINSIGHT_ROOT_OF_VIEW_WINDOW_Q4 >> 4, UINT16_MAX);
}

/* The largest sum of three neighbours, of either sign. */
static MAINSIGHT_NOINLINE int32_t largest_pulse(const int16_t *view, int count) {
    int32_t largest = 0;
    for (int i = REACH; i < count - REACH; i++) {
        const int32_t sum = (int32_t)view[i - REACH] + view[i] + view[i + REACH];
        largest = mainsight_max(largest, mainsight_abs(sum));
    }
    return largest;
}

/* Gaussian noise alone has such a peak, such an energy or such a pulse about once in days. That of
 * a slow recorder stays high for several samples, so it needs more of the last two. A tone's peaks
 * are all alike, so much less stands out from them. */
static bool is_loud(const mainsight_t *sensor, const mainsight_overlay_t *overlay,
                    const int16_t *view, const mainsight_moments_t *novelty) {
    const mainsight_history_t *const history = &sensor->history;
    const int32_t noise = overlay->noise;
    const int32_t peak = mainsight_peak_of(novelty);
    const int32_t energy = root_energy(novelty->rms);
    const int32_t slow =
        mainsight_max(noise, (int32_t)mainsight_divide((uint32_t)(noise * noise), history->hiss));
    if (energy <= MILLE(50)) {
        return false;
    }
    if (peak > mainsight_min(noise * 25 / 4, (int32_t)history->unsteady * 5 / 2) ||
        energy > 8 * noise + mainsight_min(7 * noise, 10 * (slow - noise))) {
        return true;
    }
    return 3 * peak > 10 * slow &&
           mainsight_level_pu_q12(&sensor->settings.level, largest_pulse(view, overlay->count), 0) >
               10 * slow;
}

/* What is left of the novelty's peak if a steep edge of the earlier cycles may have come a few
 * samples early or late. That explains an edge that has moved, but not a spike that is near one. */
static MAINSIGHT_NOINLINE int32_t unexplained_peak(const mainsight_overlay_t *overlay,
                                                   const int16_t *novelty, int peak_at) {
    const int16_t *const near = overlay->one + peak_at - JITTER_REACH;
    int32_t least = mainsight_abs(novelty[peak_at]);
    if (8 * mainsight_largest_gap(near, near + REACH, 2 * JITTER_REACH) < 3 * least) {
        return least;
    }
    const int first = (int)mainsight_max(peak_at - NEAR_PEAK, 0);
    const int length = (int)mainsight_min(peak_at + NEAR_PEAK + 1, overlay->count) - first;
    int16_t rest[2 * NEAR_PEAK + 1];
    for (int shift = REACH - JITTER_REACH; shift < JITTER_REACH; shift += 2 * REACH) {
        find_novelty(overlay->wave + first, overlay->one + first + shift,
                     overlay->two + first + shift, rest, length);
        const mainsight_peaks_t left = mainsight_peaks(rest, length);
        least = mainsight_min(least, mainsight_max(left.up, left.down));
    }
    return least;
}

/* Whether a peak is only an edge that has moved. If that leaves as much as a glitch, it may be a
 * transient beside the edge, which can be seen in three half cycles. So the move is noted:
 * edges that move again after that are a drive's, unless a step in the level is the cause. */
static bool is_jitter(mainsight_history_t *history, int32_t peak, int32_t unexplained) {
    if (3 * unexplained >= peak) {
        return false;
    }
    const mainsight_half_t *const half = &history->halves[MAINSIGHT_LATEST];
    const bool again = history->jitter_left != 0 && history->jitter_left <= JITTER_HALVES - 3;
    if (again) {
        history->jitter_left = JITTER_HALVES - 3;
    } else if (history->jitter_left == 0 &&
               mainsight_abs((int32_t)half->rms - half[-4].rms) < half->rms / 20) {
        history->jitter_left = JITTER_HALVES;
    }
    return again || unexplained < MILLE(40);
}

/* Whether a tone would have run on through the two earlier cycles. It does not in a recording's
 * warm-up, which is made of copies of a cycle, nor across a transient or an edge. */
static bool has_smooth_past(const mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    int32_t largest = 0;
    for (int i = 2; i < 6; i++) {
        largest = mainsight_max(largest, half[-i].novelty);
    }
    return largest < MILLE(140) &&
           sensor->position - sensor->origin > (uint64_t)3 * MAINSIGHT_FRAME_SAMPLES;
}

void mainsight_burst_measure(mainsight_t *sensor, uint16_t unsteady_peak) {
    const mainsight_remainder_t *const remainder = &sensor->remainder;
    const mainsight_level_t *const level = &sensor->settings.level;
    mainsight_history_t *const history = &sensor->history;
    mainsight_half_t *const half = &history->halves[MAINSIGHT_LATEST];
    const int16_t *const wave = mainsight_remainder_latest(remainder) - WINDOW;
    const int count = WINDOW + remainder->count;
    mainsight_overlay_t overlay = {wave, wave - remainder->one, wave - remainder->two, count, 0};
    int16_t view[MAINSIGHT_VIEW_CAPACITY];
    int16_t spare[MAINSIGHT_VIEW_CAPACITY];

    if (half[-2].strength != 0) {
        find_novelty(overlay.one, wave, overlay.two, view, count - REACH);
        half->passed = mainsight_moments_at_peak(view, count - REACH, level).rms;
    }
    if (!mainsight_shape_rests(sensor)) {
        follow_noise(history);
    }
    history->jitter_left = (uint8_t)mainsight_max(history->jitter_left - 1, 0);
    const int32_t slip = mainsight_phase_slip(sensor);
    const int32_t usual =
        mainsight_min(4 * (int32_t)history->noise, (int32_t)history->unsteady * 3 / 2);
    const bool stands_out = unsteady_peak > mainsight_max(usual, MILLE(40));
    /* What began at the very end of the last half cycle is seen whole only now. */
    if (slip == 0 && !stands_out && half[-1].strength == 0) {
        return;
    }
    overlay.noise = history->noise;
    if (has_smooth_past(sensor)) {
        mainsight_match_tone(&overlay, sensor, spare);
    }
    find_novelty(overlay.wave, overlay.one, overlay.two, view, count);
    const mainsight_moments_t novelty = mainsight_moments_at_peak(view, count, level);
    /* A jump at a zero crossing shows in the phase alone. */
    half->strength = (uint16_t)slip;
    if (!is_loud(sensor, &overlay, view, &novelty)) {
        return;
    }
    const int peak_at = mainsight_index_of_peak(view, count);
    const uint16_t unexplained =
        mainsight_level_pu_q12(level, unexplained_peak(&overlay, view, peak_at), 0);
    if (!is_jitter(history, mainsight_peak_of(&novelty), unexplained)) {
        /* The next half cycle has a better view of what comes at the end of this one. */
        const int32_t strength = mainsight_max(root_energy(novelty.rms), slip);
        half->strength = (uint16_t)(strength - (peak_at < count - WINDOW / 2 ? 0 : strength / 8));
        half->novelty_rms = novelty.rms;
        mainsight_burst_t *const burst = &history->bursts[MAINSIGHT_HINDSIGHT];
        burst->novelty = novelty;
        burst->unexplained = unexplained;
        describe(sensor, &overlay, view, peak_at, spare);
    }
}

/* NOLINTEND(clang-analyzer-core.*,clang-analyzer-security.ArrayBound) */
