/* The level: the RMS that counts as 1 pu.
 *
 * Without a calibration it is the first steady RMS that the sensor sees. It then follows the supply
 * with a time constant of 41 s, and is frozen during sags and swells. A swell that holds steady
 * for a minute is taken to be the true level, so a sensor that started in a brownout mends itself.
 * A sag must hold for an hour, because real ones do last for minutes. If the swell was real after
 * all, the supply comes back to the former level, and within that hour so does the sensor.
 *
 * A faint signal counts only once the search has found mains in it, and put that level on trial. */
#include "mainsight_stages.h"

#define LOWEST (UINT32_C(16) << 16)
#define HIGHEST (UINT32_C(2048) << 16)
#define FOLLOW_SHIFT 12

/* In steady half cycles: when a first level is tried, when it is kept, and when it is given up. */
#define TRY_AFTER 3
#define KEEP_AFTER 8
#define RAISE_AFTER (UINT32_C(120) * MAINSIGHT_LINE_HZ)
#define LOWER_AFTER (60 * RAISE_AFTER)

void mainsight_level_set(mainsight_level_t *level, uint32_t value) {
    level->level = value < LOWEST ? LOWEST : value > HIGHEST ? HIGHEST : value;
    level->rms_gain = mainsight_divide(UINT32_MAX, level->level >> 10);
    level->peak_gain = level->rms_gain * 181 >> 14; /* 181 / 256 is the root of one half */
}

uint16_t mainsight_level_pu_q12(const mainsight_level_t *level, int32_t codes, int bits) {
    const uint32_t size = (uint32_t)codes * level->peak_gain >> (8 + bits);
    return size > UINT16_MAX ? UINT16_MAX : (uint16_t)size;
}

static bool is_back_at_former(mainsight_level_t *level, int32_t rms) {
    const int32_t former = (int32_t)(level->former >> 12);
    const int32_t now = (int32_t)(level->level >> 12);
    level->former = ++level->age < LOWER_AFTER ? level->former : 0;
    return mainsight_abs(rms - former) < former / 16 && rms < now - now / 16;
}

bool mainsight_level_is_sure(const mainsight_level_t *level) {
    return level->measured && level->zoom.steps == 0 && level->level >> 16 >= MAINSIGHT_FAINT;
}

/* A generator or a soft start builds up by steps that each look steady. So a level that is kept
 * goes on rising with the RMS, until that grows by less than a 256th in the time of a trial. */
static void try_level(mainsight_level_t *level, int32_t rms) {
    if (!level->measured || (uint32_t)rms << 12 > level->level) {
        mainsight_level_set(level, (uint32_t)rms << 12);
    }
    if (level->steady == TRY_AFTER) {
        level->tried_rms = rms;
    } else if (level->steady == KEEP_AFTER) {
        level->tried_rms = rms - level->tried_rms > rms / 256 ? rms : 0;
        level->steady = TRY_AFTER;
        level->measured = true;
    }
}

bool mainsight_level_follow(mainsight_level_t *level, int32_t rms, bool in_event) {
    if (level->calibrated) {
        return false;
    }
    const int32_t dead = mainsight_min(MAINSIGHT_FAINT * 16, (int32_t)(level->level >> 12) / 2);
    const bool steady = rms > dead && mainsight_abs(rms - level->last_rms) < rms / 16;
    level->last_rms = rms;
    level->tried_rms = steady ? level->tried_rms : 0;
    const bool on_trial = !level->measured || level->tried_rms != 0;
    if (is_back_at_former(level, rms) && steady) {
        mainsight_level_set(level, level->former);
        level->former = level->steady = 0;
        return true;
    }
    if (!on_trial && !in_event) {
        const int32_t error = rms * 4096 - (int32_t)level->level;
        mainsight_level_set(level, (uint32_t)((int32_t)level->level + (error >> FOLLOW_SHIFT)));
        level->steady = 0;
        return false;
    }
    level->steady = steady ? level->steady + 1 : 0;
    const bool rising = (uint32_t)rms << 12 > level->level;
    if (!on_trial && level->steady >= (rising ? RAISE_AFTER : LOWER_AFTER)) {
        level->former = rising ? level->level : 0;
        level->age = level->steady = 0;
        mainsight_level_set(level, (uint32_t)rms << 12);
    } else if (on_trial && level->steady >= TRY_AFTER) {
        try_level(level, rms);
    }
    return false;
}
