/* Measures how the phase moves, from the times of the fundamental's crests. */
#include "mainsight_stages.h"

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

/* A wrong frequency gains in each of the earlier cycles, and an earlier jump does not. */
int32_t mainsight_phase_jump(const mainsight_half_t *half, int32_t period) {
    const int32_t each =
        mainsight_lesser(cycle_gained(half, -12, -10, period), cycle_gained(half, -8, -6, period));
    const int32_t before = mainsight_lesser(cycle_gained(half, -12, -6, period), 4 * each);
    return to_angle(cycle_gained(half, -6, 0, period) - before, period);
}

/* What the phase gains in a cycle, at four half cycles on one side of a step. Another step spoils
 * three of those at most. */
typedef struct {
    int32_t lowest, highest;
    int32_t pace, unrest; /* the mean of the nearest two, and the span of the nearest three */
} side_t;

/* `half` is the nearest one whose last cycle is clear of the step, and `away` is 1 or -1. */
static side_t side_of(const mainsight_half_t *half, int away, int32_t period) {
    side_t side = {period, -period, 0, 0};
    for (int i = 0; i < 4; i++, half += away) {
        const int32_t gain = gained(half, -2, 0, period);
        side.unrest = side.highest - side.lowest;
        side.pace = i == 2 ? (side.lowest + side.highest) / 2 : side.pace;
        side.lowest = mainsight_min(side.lowest, gain);
        side.highest = mainsight_max(side.highest, gain);
    }
    return side;
}

/* In Q4 samples. The frequency may step with the phase, as at a transfer to a generator, so each
 * side has its own pace. A neighbour may spoil one side, which then takes the calmer one's. */
static mainsight_jump_t step_within(const mainsight_half_t *half, int32_t period) {
    const side_t sides[] = {side_of(half - 1, -1, period), side_of(half + 3, 1, period)};
    const bool later = sides[1].unrest < sides[0].unrest;
    const side_t *const calm = &sides[later];
    const int32_t other = mainsight_median(sides[!later].lowest, sides[!later].highest, calm->pace);
    const int32_t pace = (calm->pace + other) / 2;
    /* A spike, an even harmonic or a fading offset moves the two crests of a cycle unalike. */
    const int32_t near = mainsight_wrap(gained(half, -1, 1, period) - pace, period);
    const int32_t excess = mainsight_wrap(gained(half, -2, 2, period) - 2 * pace - near, period);
    const int32_t size = mainsight_wrap(near + excess / 2, period);
    const int32_t doubt =
        (mainsight_abs(excess) + mainsight_abs(calm->pace - other)) / 2 + calm->unrest;
    return (mainsight_jump_t){size, mainsight_max(mainsight_abs(size) - doubt, 0),
                              (int32_t)half[2].rms - half[-1].rms};
}

/* Beside the right half cycle, a large step can read larger still, but with more doubt. */
static int32_t merit(mainsight_jump_t step) {
    return 2 * step.sure - mainsight_abs(step.size);
}

/* A jump moves the harmonics too, and they are new for a whole cycle. So it may lie up to two half
 * cycles before its strongest burst. So may a step in the level, with a jump of its own. */
mainsight_jump_t mainsight_sudden_jump(const mainsight_half_t *half, int32_t period) {
    const bool level_steps = mainsight_abs((int32_t)half[-6].rms - half[3].rms) * 8 > half[3].rms;
    mainsight_jump_t best = step_within(half, period);
    for (int i = level_steps ? -1 : -2; i < 0; i++) {
        const mainsight_jump_t step = step_within(half + i, period);
        best = merit(step) > merit(best) ? step : best;
    }
    return (mainsight_jump_t){to_angle(best.size, period), to_angle(best.sure, period), best.rise};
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

int32_t mainsight_phase_slip(const mainsight_t *sensor) {
    const mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    const int32_t period = mainsight_cycles_period(&sensor->cycles);
    const int32_t one = gained(half, -2, 0, period);
    const int32_t two = gained(half, -4, 0, period);
    const int32_t time = mainsight_lesser(one, one + mainsight_wrap(two - one, period));
    const int32_t lowest = mainsight_min(half->rms, mainsight_min(half[-2].rms, half[-4].rms));
    if (mainsight_abs(time) * 100 < period || lowest < MAINSIGHT_PER_MILLE(150)) {
        return 0;
    }
    const uint32_t turns_q12 =
        mainsight_divide((uint32_t)mainsight_abs(time) << 12, (uint32_t)period);
    const int32_t slip = (int32_t)(turns_q12 * half->rms >> 12) * 201 / 32; /* 2 pi is 201 / 32 */
    return slip > sensor->history.noise ? mainsight_min(slip, UINT16_MAX) : 0;
}
