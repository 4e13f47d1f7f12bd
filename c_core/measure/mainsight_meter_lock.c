/* Finds the period of the mains, from how far the fundamental's phase moves from cycle to cycle.
 *
 * Only the frequency is followed, never the phase, so a window's points stay evenly spaced. The
 * period is the mean over one window, in which the beat of an interharmonic cancels. */
#include "mainsight_meter_stages.h"

#define CYCLES MAINSIGHT_METER_WINDOW_CYCLES
#define LIVE 18     /* a correlation of this many Q8 levels is 0.05 pu */
#define OUTLIER 64  /* one part in this many: a phase jump of 5.6 degrees */
#define PATIENCE 5  /* outliers in a row that mean a new frequency, and not a sag's two edges */
#define RECAPTURE 6 /* cycles */

static uint32_t within_range(uint32_t period) {
    return period < MAINSIGHT_METER_SHORTEST  ? MAINSIGHT_METER_SHORTEST
           : period > MAINSIGHT_METER_LONGEST ? MAINSIGHT_METER_LONGEST
                                              : period;
}

void mainsight_lock_set(mainsight_lock_t *lock, uint32_t period) {
    lock->period = within_range(period);
    for (int i = 0; i < CYCLES; i++) {
        lock->measured[i] = lock->period;
    }
}

static void average_in(mainsight_lock_t *lock, uint32_t period) {
    lock->measured[lock->next] = period;
    lock->next = (uint8_t)(lock->next + 1 < CYCLES ? lock->next + 1 : 0);
    uint32_t sum = CYCLES / 2;
    for (int i = 0; i < CYCLES; i++) {
        sum += lock->measured[i];
    }
    lock->period = mainsight_divide(sum, CYCLES);
}

static bool judge(mainsight_lock_t *lock, uint32_t period) {
    if (lock->acquiring > 0) {
        lock->acquiring--;
        mainsight_lock_set(lock, period);
        return false;
    }
    const uint32_t error = (uint32_t)mainsight_abs((int32_t)period - (int32_t)lock->period);
    if (error <= lock->period / OUTLIER && period == within_range(period)) {
        lock->outliers = 0;
        average_in(lock, period);
        return true;
    }
    if (++lock->outliers == PATIENCE) {
        lock->outliers = 0;
        lock->acquiring = RECAPTURE;
    }
    return false;
}

bool mainsight_lock_follow(mainsight_lock_t *lock, uint32_t level) {
    const int32_t size = mainsight_max(mainsight_abs(lock->cosine), mainsight_abs(lock->sine));
    const bool was_live = lock->live;
    const int32_t last_crest = lock->crest;
    const uint32_t between_middles = (lock->period + lock->last_period) / 2;
    lock->last_period = lock->mains_period = lock->period;
    lock->live = (uint32_t)size > level * LIVE;
    if (lock->live) {
        lock->crest = mainsight_angle_of(lock->cosine >> 1, lock->sine >> 1);
    }
    lock->cosine = lock->sine = 0;
    if (!lock->live || !was_live) {
        return false;
    }
    const int32_t turned = MAINSIGHT_TURN + mainsight_signed_angle(last_crest - lock->crest);
    lock->mains_period =
        (uint32_t)(((uint64_t)between_middles << MAINSIGHT_ANGLE_BITS) / (uint32_t)turned);
    return judge(lock, lock->mains_period);
}
