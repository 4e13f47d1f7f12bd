/* Finds the mains for a sensor that has no calibration, and starts the sensor again on it. */
#include "mainsight_events.h"

/* In steady cycles, when the search's level is taken. */
#define FIND_AFTER 3       /* within a warm-up */
#define FIND_LATE_AFTER 10 /* on a dead line, whose noise has had many tries */
#define REPLACE_AFTER 2    /* before a swell would be announced */
#define FAR 3              /* no swell is this many times the level */

#define FAINT_LEVEL ((uint32_t)MAINSIGHT_FAINT << (MAINSIGHT_ADC_BITS + 8 - MAINSIGHT_WORK_BITS))

void mainsight_own_level_take(mainsight_t *sensor, const mainsight_code_t *codes, size_t count) {
    sensor->frame_flags |= MAINSIGHT_UNCALIBRATED;
    if (mainsight_level_is_sure(&sensor->settings.level)) {
        sensor->search.steady = 0;
    } else {
        mainsight_search_run(&sensor->search, codes, count);
    }
}

/* The level is measured in the warm-up that follows, so its first cycle must not be clipped. */
static void start_on_trial(mainsight_t *sensor, uint32_t level) {
    mainsight_zoom_t *const zoom = &sensor->settings.level.zoom;
    const int32_t middle = sensor->search.middle << MAINSIGHT_SEARCH_DROPPED_BITS;
    mainsight_warm_up_again(sensor, zoom->steps);
    mainsight_adopt_level(sensor, level, false);
    mainsight_zoom_centre(zoom, middle);
}

/* Keeps the zoom suited to a level that the sensor chose, and which moves. */
static void follow_with_zoom(mainsight_t *sensor, uint32_t level) {
    mainsight_level_t *const kept = &sensor->settings.level;
    const mainsight_level_t before = *kept;
    mainsight_zoom_t zoom = kept->zoom;
    if (mainsight_zoom_fit(&zoom, MAINSIGHT_FILTER_BITS, level)) {
        start_on_trial(sensor, level);
        kept->former = (uint32_t)((uint64_t)before.former << zoom.steps >> before.zoom.steps);
        kept->age = before.age;
    }
}

/* A level far below `mains` was the hum on a dead line, so a swell that has begun is none. The time
 * before was an interruption, which is reported now unless a part of it has been. */
static MAINSIGHT_NOINLINE void replace_level(mainsight_t *sensor, uint32_t mains, uint32_t next) {
    const uint32_t before_pu_q10 = mainsight_divide(mainsight_level(sensor), mains >> 10);
    const uint64_t end = sensor->position - (uint64_t)REPLACE_AFTER * MAINSIGHT_FRAME_SAMPLES;
    const bool was_dead =
        before_pu_q10 < sensor->settings.thresholds.interruption >> 6 && end > sensor->origin;
    mainsight_run_t outage;
    mainsight_run_begin(sensor, &outage, MAINSIGHT_INTERRUPTION, sensor->origin);
    mainsight_levels_retract(&sensor->levels);
    mainsight_finish(sensor);
    const bool reported = sensor->levels.ended.event.type == MAINSIGHT_INTERRUPTION;
    start_on_trial(sensor, next);
    if (was_dead && !reported) {
        outage.event.magnitude = before_pu_q10 << 6;
        outage.inside.peak = (uint16_t)(before_pu_q10 << 2); /* Q12 */
        outage.inside.flags = MAINSIGHT_UNCALIBRATED;
        mainsight_run_extend(&outage, end);
        mainsight_run_end(sensor, &outage);
    }
}

/* A faint level that is under a tenth of another phase's is what a dead one picks up from it. */
static bool is_hum(const mainsight_t *sensor, uint32_t level) {
    return level < FAINT_LEVEL && level * 10 < sensor->settings.peer_level;
}

/* Starts again on the mains that the search has found, if the level is far from it. A faint one
 * that does not last through its warm-up was noise. */
void mainsight_own_level_review(mainsight_t *sensor) {
    const mainsight_level_t *const kept = &sensor->settings.level;
    const uint32_t level = mainsight_level(sensor);
    const uint32_t found = sensor->search.level;
    const uint8_t steady = is_hum(sensor, found) ? 0 : sensor->search.steady;
    const int enough = sensor->position > sensor->origin ? FIND_LATE_AFTER : FIND_AFTER;
    if ((steady >= REPLACE_AFTER && found > (uint64_t)level * FAR) ||
        (steady >= enough && level > (uint64_t)found * FAR && !kept->measured)) {
        replace_level(sensor, found, found);
    } else if (is_hum(sensor, level)) {
        replace_level(sensor, sensor->settings.peer_level, MAINSIGHT_NOMINAL_LEVEL);
    } else if (sensor->position == sensor->origin && level < FAINT_LEVEL && !kept->measured &&
               steady < REPLACE_AFTER) {
        start_on_trial(sensor, MAINSIGHT_NOMINAL_LEVEL);
    } else if (MAINSIGHT_ZOOMS) {
        follow_with_zoom(sensor, level);
    }
}
