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

/* What three cycles would gain at the pace of the two from half[first]. A wrong frequency gains in
 * both of those, and another jump does not. */
static int32_t drift(const mainsight_half_t *half, int first, int32_t period) {
    const int32_t one = cycle_gained(half, first, first + 2, period);
    const int32_t other = cycle_gained(half, first + 2, first + 4, period);
    return mainsight_lesser((one + other) * 3 / 2, 4 * mainsight_lesser(one, other));
}

/* A jump moves the harmonics too, and they are new for a whole cycle. So it may lie up to two half
 * cycles before its strongest burst. */
int32_t mainsight_lasting_jump(const mainsight_half_t *half, int32_t period) {
    const int32_t across = cycle_gained(half, -4, 2, period);
    const int32_t before = drift(half, -8, period);
    const int32_t after = drift(half, 2, period);
    const int32_t one = mainsight_wrap(across - before, period);
    return to_angle(mainsight_lesser(one, one + mainsight_wrap(before - after, period)), period);
}

/* A phase that sways gains about as much in two cycles as in the one before and the one after. */
int32_t mainsight_sudden_jump(const mainsight_half_t *half, int32_t period) {
    int32_t most = 0;
    for (int i = -4; i <= -2; i++) {
        const int32_t beside =
            cycle_gained(half, i - 2, i, period) + cycle_gained(half, i + 4, i + 6, period);
        const int32_t across = cycle_gained(half, i, i + 4, period);
        const int32_t excess = mainsight_lesser(across, across - beside);
        most = mainsight_max(most, mainsight_abs(to_angle(excess, period)));
    }
    return mainsight_min(most, mainsight_abs(mainsight_lasting_jump(half, period)));
}

int32_t mainsight_clean_step(const mainsight_half_t *half, int32_t period) {
    const int32_t after = cycle_gained(half, 2, 6, period);
    /* An offset that dies away moves the two crests of a cycle opposite ways. */
    const int32_t across =
        mainsight_lesser(gained(half, -2, 2, period), 2 * cycle_gained(half, -2, 2, period));
    const int32_t step = mainsight_wrap(across - after, period);
    const bool holds = mainsight_abs(after) * 4 < mainsight_abs(step) &&
                       mainsight_abs((int32_t)half[3].rms - half[6].rms) * 32 < half[6].rms;
    return holds && mainsight_abs(step) * 48 > period ? to_angle(step, period) : 0;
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
