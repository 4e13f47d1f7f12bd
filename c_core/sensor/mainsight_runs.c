/* What all events share: the vote on their class, what their frames add up to, and their reports.
 */
#include "mainsight_events.h"

#define FRAME MAINSIGHT_FRAME_SAMPLES
#define FRAMES MAINSIGHT_WINDOW_FRAMES
#define NO_FRAME ((mainsight_frame_t){MAINSIGHT_NO_EXTREMES, 0, 0})

void mainsight_run_begin(const mainsight_t *sensor, mainsight_run_t *run, uint16_t type,
                         uint64_t start) {
    *run = (mainsight_run_t){.event = {.start = start, .jump = MAINSIGHT_NO_JUMP, .count = 1}};
    run->event.type = run->event.label = type;
    run->event.flags = start == sensor->origin ? MAINSIGHT_OPEN : 0;
    run->inside = run->after = NO_FRAME;
}

static void join(mainsight_frame_t *sum, const mainsight_frame_t *frame) {
    mainsight_widen(&sum->extremes, frame->extremes);
    sum->peak = (uint16_t)mainsight_max(sum->peak, frame->peak);
    sum->flags |= frame->flags;
}

void mainsight_run_extend(mainsight_run_t *run, uint64_t end) {
    if (end > mainsight_run_stop(run)) {
        run->event.length = end - run->event.start;
        join(&run->inside, &run->after);
    }
}

/* Boyer and Moore's majority vote, which needs no count for each class. */
bool mainsight_run_vote(mainsight_run_t *run, uint16_t label, uint32_t weight) {
    if (label == run->event.label) {
        run->lead += run->lead < UINT32_MAX / 2 ? weight : 0;
        return false;
    }
    if (weight <= run->lead) {
        run->lead -= weight;
        return false;
    }
    run->lead = weight - run->lead;
    run->event.label = label;
    return true;
}

/* Where the frame at `index` in the history ends. The one being filled is at FRAMES. */
static uint64_t end_of_frame(const mainsight_t *sensor, size_t index) {
    const uint64_t present_end = sensor->position + sensor->frame_left;
    const uint32_t age = (uint32_t)(FRAMES - index) * FRAME;
    return age < present_end ? present_end - age : 0;
}

static bool has_begun(const mainsight_run_t *run, uint64_t frame_end) {
    return frame_end + run->margin > run->event.start;
}

static bool is_over(const mainsight_run_t *run, uint64_t frame_end) {
    return frame_end > mainsight_run_stop(run) + run->margin + FRAME;
}

void mainsight_run_keep_frame(const mainsight_t *sensor, mainsight_run_t *run) {
    const uint64_t end = end_of_frame(sensor, 0);
    if (has_begun(run, end)) {
        join(is_over(run, end) ? &run->after : &run->inside, &sensor->history.frames[0]);
    }
}

static mainsight_event_t report(const mainsight_t *sensor, const mainsight_run_t *run) {
    const mainsight_frame_t present = mainsight_present_frame(sensor);
    mainsight_frame_t sum = run->inside;
    for (size_t i = 0; i <= FRAMES; i++) {
        const uint64_t end = end_of_frame(sensor, i);
        if (has_begun(run, end) && !is_over(run, end)) {
            join(&sum, i < FRAMES ? &sensor->history.frames[i] : &present);
        }
    }
    mainsight_event_t event = run->event;
    event.kurtosis_max = mainsight_or_zero(sum.extremes).max;
    event.kurtosis_min = mainsight_or_zero(sum.extremes).min;
    event.peak = (uint32_t)sum.peak * MAINSIGHT_Q12_TO_PU;
    event.flags |= sum.flags;
    /* A frequency's size is its distance from nominal, but its magnitude is the frequency itself.
     */
    if (run == &sensor->machines[MAINSIGHT_GROUP_FREQUENCY - 1].run) {
        const uint32_t nominal_mhz = UINT32_C(1000) * MAINSIGHT_LINE_HZ;
        event.magnitude =
            mainsight_divide(event.frequency_mhz * (MAINSIGHT_PU / 8), nominal_mhz / 8);
    }
    return event;
}

void mainsight_run_announce(mainsight_t *sensor, mainsight_run_t *run) {
    mainsight_settings_t *const settings = &sensor->settings;
    run->announced = true;
    run->event.id = settings->next_id++;
    if (settings->listener != NULL && settings->listener->on_event_start != NULL) {
        const mainsight_event_t event = report(sensor, run);
        settings->listener->on_event_start(settings->context, &event);
    }
}

void mainsight_run_end(mainsight_t *sensor, mainsight_run_t *run) {
    const mainsight_settings_t *const settings = &sensor->settings;
    if (!run->announced) {
        mainsight_run_announce(sensor, run);
    }
    if (settings->listener != NULL && settings->listener->on_event_end != NULL) {
        const mainsight_event_t event = report(sensor, run);
        settings->listener->on_event_end(settings->context, &event);
    }
}
