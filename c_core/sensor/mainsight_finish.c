/* Ends the data: completes its last half cycle, and judges the bursts that are still waiting. */
#include "mainsight_events.h"

/* The step that is allowed where the data ends and its last half cycle is completed. */
#define LARGEST_SEAM MAINSIGHT_PER_MILLE(60)

/* A change of Urms(1/2) in that half cycle, over which it may hold the edge of a level event. */
#define LEAST_EDGE MAINSIGHT_PER_MILLE(80)

/* Both times are kept in 16 bits. */
static uint16_t not_after(uint16_t time, uint16_t limit) {
    return (uint16_t)(limit - time) < 0x8000 ? time : limit; /* wraps */
}

/* The half cycle that the data ends in is for the transient group alone. */
static void measure_last_half(mainsight_t *sensor) {
    mainsight_half_t *const half = &sensor->history.halves[MAINSIGHT_LATEST];
    const mainsight_level_t *const level = &sensor->settings.level;
    const size_t missing = mainsight_cycles_wanted(&sensor->cycles);
    const int32_t near = (int32_t)mainsight_divide(LARGEST_SEAM << 8, level->peak_gain);
    const int replaced = mainsight_remainder_complete(&sensor->remainder, &sensor->cycles, near);
    mainsight_cycles_fit(&sensor->cycles);
    sensor->position += missing;
    mainsight_measure_half(sensor, mainsight_level_pu(level, sensor->cycles.rms));
    sensor->position -= missing;
    /* A resampler spoils the last few samples of any recording. */
    sensor->history.ends_astray = replaced > MAINSIGHT_FRAME_SAMPLES / 64 ||
                                  mainsight_abs((int32_t)half->rms - half[-2].rms) > LEAST_EDGE;
    const mainsight_half_t like =
        mainsight_repeated(sensor, half[-2], 1); /* a part tells no phase */
    half->crest = like.crest;
    half->negative = like.negative;
    half->first = not_after(half->first, (uint16_t)(sensor->position - 1)); /* wraps */
    half->last = not_after(half->last, (uint16_t)(sensor->position - 1));   /* wraps */
}

static void judge_after_end(mainsight_t *sensor) {
    sensor->levels.edges <<= 1; /* wraps */
    mainsight_transients_judge(sensor);
}

static void finish_groups(mainsight_t *sensor) {
    if (sensor->frame_left < MAINSIGHT_FRAME_SAMPLES) {
        uint16_t labels[MAINSIGHT_GROUPS];
        mainsight_keep_frame(sensor);
        mainsight_groups_judge_frame(sensor, labels);
    }
    mainsight_levels_finish(sensor);
    const bool flutters = mainsight_flutters(sensor);
    measure_last_half(sensor);
    judge_after_end(sensor);
    /* The last transients are judged as if the last cycle had gone on without them. During a
     * steady condition, what is new in that cycle is more likely the condition's own end. */
    const bool steady =
        mainsight_machine_of(sensor, MAINSIGHT_GROUP_SHAPE)->state != MAINSIGHT_IDLE;
    for (int i = 0; i < MAINSIGHT_HINDSIGHT; i++) {
        const mainsight_half_t *const before = &sensor->history.halves[MAINSIGHT_LATEST - 1];
        mainsight_half_t half = mainsight_repeated(sensor, *before, 1);
        half.passed = steady ? 0 : before->novelty_rms;
        half.distortion = (uint16_t)mainsight_min(half.distortion, before[-2].distortion);
        half.unsteady = (uint16_t)mainsight_min(half.unsteady, before[-2].unsteady);
        mainsight_add_half(&sensor->history, half);
        judge_after_end(sensor);
    }
    mainsight_groups_finish(sensor, flutters);
    mainsight_window_release(sensor);
}

void mainsight_finish(mainsight_t *sensor) {
    if (sensor->sensing && sensor->settings.level_only) {
        mainsight_levels_finish(sensor);
    } else if (sensor->sensing) {
        finish_groups(sensor);
    }
    sensor->sensing = false;
}
