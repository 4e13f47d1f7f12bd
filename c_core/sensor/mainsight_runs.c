/* What RMS events and waveform events share: the vote on their class, and their reports. */
#include "mainsight_stages.h"

void mainsight_run_begin(mainsight_run_t *run, uint64_t start, uint16_t flags) {
    *run = (mainsight_run_t){
        .event = {.start = start, .jump = MAINSIGHT_NO_JUMP, .count = 1, .flags = flags}};
    run->extremes = MAINSIGHT_NO_EXTREMES;
}

/* Boyer and Moore's majority vote, which needs no count for each class. */
bool mainsight_run_vote(mainsight_run_t *run, uint16_t label) {
    const bool takes_lead = run->lead == 0 && (run->votes == 0 || label != run->event.label);
    if (takes_lead) {
        run->event.label = label;
    }
    const int32_t change = label == run->event.label ? 1 : -1;
    run->lead = (uint8_t)mainsight_min(run->lead + change, UINT8_MAX);
    run->votes = (uint8_t)mainsight_min(run->votes + 1, UINT8_MAX);
    return takes_lead;
}

void mainsight_run_include(mainsight_run_t *run, const mainsight_history_t *history,
                           size_t frames) {
    for (size_t i = MAINSIGHT_WINDOW_FRAMES - frames; i < MAINSIGHT_WINDOW_FRAMES; i++) {
        mainsight_widen(&run->extremes, history->frames[i].extremes);
        run->event.flags |= history->frames[i].flags;
    }
}

static const mainsight_event_t *report(mainsight_run_t *run) {
    const mainsight_extremes_t extremes = mainsight_or_zero(run->extremes);
    run->event.kurtosis_max = extremes.max;
    run->event.kurtosis_min = extremes.min;
    return &run->event;
}

void mainsight_run_announce(mainsight_t *sensor, mainsight_run_t *run) {
    mainsight_settings_t *const settings = &sensor->settings;
    run->announced = true;
    run->event.id = settings->next_id++;
    if (settings->listener != NULL && settings->listener->on_event_start != NULL) {
        settings->listener->on_event_start(settings->context, report(run));
    }
}

void mainsight_run_end(mainsight_t *sensor, mainsight_run_t *run) {
    const mainsight_settings_t *const settings = &sensor->settings;
    if (!run->announced) {
        mainsight_run_announce(sensor, run);
    }
    if (settings->listener != NULL && settings->listener->on_event_end != NULL) {
        settings->listener->on_event_end(settings->context, report(run));
    }
    run->votes = 0;
    run->announced = false;
}
