/* Keeps a weak tone, such as a utility's ripple control, from hiding a transient.
 *
 * A tone is no harmonic, so it differs from cycle to cycle by half as much as a small transient.
 * But that change is a tone too: the change of a cycle before, turned by some angle. So it is a sum
 * of the earlier change and its slope, and least squares find how much it has of each. */
#include "mainsight_stages.h"

#define SHARE_BITS 6

/* A slope is taken between the samples so far to each side, which suits 150 to 350 Hz, or else
 * 350 to 1250 Hz. */
#define LONG_LAG (3 * MAINSIGHT_EDGE_LAG / 2)
#define SHORT_LAG MAINSIGHT_NOISE_LAG

/* Of the earlier change. A smaller one hides nothing, and a larger one is no healthy tone's,
 * even in noise. */
#define LEAST_CHANGE MAINSIGHT_PER_MILLE(30)
#define MOST_CHANGE MAINSIGHT_PER_MILLE(260)

/* Sums of products of work codes. A slope is at most twice the largest change. */
typedef struct {
    uint32_t power; /* of the earlier change, or of its slope */
    int32_t common; /* between that and the latest change */
} part_t;

static int32_t change_at(const mainsight_overlay_t *overlay, int i) {
    return (int32_t)overlay->one[i] - overlay->two[i];
}

/* With no lag, the change itself. */
static int32_t part_at(const mainsight_overlay_t *overlay, int i, int lag) {
    return change_at(overlay, i + lag) - (lag == 0 ? 0 : change_at(overlay, i - lag));
}

/* What is over `limit` in the latest change is a transient's. */
static MAINSIGHT_NOINLINE part_t sum_part(const mainsight_overlay_t *overlay, int lag,
                                          int32_t limit) {
    part_t part = {0, 0};
    for (int i = 0; i < overlay->count; i++) {
        const int32_t earlier = part_at(overlay, i, lag);
        part.power += (uint32_t)(earlier * earlier);
        part.common +=
            earlier * mainsight_clamp((int32_t)overlay->wave[i] - overlay->one[i], limit);
    }
    return part;
}

/* Q6 */
static int32_t share_of(part_t part) {
    const int32_t size = (int32_t)mainsight_divide((uint32_t)mainsight_abs(part.common),
                                                   (part.power >> SHARE_BITS) + 1);
    return part.common < 0 ? -size : size;
}

void mainsight_match_tone(mainsight_overlay_t *overlay, const mainsight_t *sensor,
                          int16_t buffer[MAINSIGHT_VIEW_CAPACITY]) {
    const mainsight_level_t *const level = &sensor->settings.level;
    const int count = overlay->count;
    const int32_t gap = mainsight_largest_gap(overlay->one - LONG_LAG, overlay->two - LONG_LAG,
                                              count + 2 * LONG_LAG);
    const int32_t gap_pu = mainsight_level_pu_q12(level, gap, 0);
    if (gap_pu < LEAST_CHANGE || gap_pu > MOST_CHANGE) {
        return;
    }
    const part_t change = sum_part(overlay, 0, gap);
    /* A moved edge has all its change in a few samples. */
    if ((int32_t)change.power < (gap * gap >> 4) * count) {
        return;
    }
    const part_t steep = sum_part(overlay, SHORT_LAG, gap);
    const int lag = steep.power > change.power + change.power / 2 ? SHORT_LAG : LONG_LAG;
    const part_t slope = lag == SHORT_LAG ? steep : sum_part(overlay, LONG_LAG, gap);
    const int32_t of_change = share_of(change);
    const int32_t of_slope = share_of(slope);
    /* A tone keeps all of its power from one change to the next, and a noise a quarter. */
    const int32_t kept =
        of_change * (change.common >> SHARE_BITS) + of_slope * (slope.common >> SHARE_BITS);
    if (kept <= (int32_t)(change.power >> 3) * 3) {
        return;
    }
    uint32_t left = 0;
    for (int i = 0; i < count; i++) {
        const int32_t tone =
            of_change * change_at(overlay, i) + of_slope * part_at(overlay, i, lag);
        buffer[i] = (int16_t)mainsight_clamp(overlay->wave[i] - (tone >> SHARE_BITS),
                                             MAINSIGHT_REMAINDER_LIMIT);
        left +=
            (uint32_t)mainsight_min(mainsight_abs((int32_t)buffer[i] - overlay->one[i]), gap >> 1);
    }
    /* A noise's deviation is 5 / 4 of its mean size, to which a transient may add little. */
    const int32_t noise_q2 = (int32_t)mainsight_divide(5 * left, (uint32_t)count);
    const int32_t noise = mainsight_level_pu_q12(level, noise_q2, 2);
    /* What nearly repeats in every second cycle is better left to the range of the two. */
    if (2 * noise > sensor->history.unsteady + MAINSIGHT_PER_MILLE(40)) {
        return;
    }
    overlay->noise = mainsight_min(overlay->noise * 3 / 2, noise);
    overlay->wave = buffer;
    overlay->two = overlay->one;
}
