/* The state of a sensor and of a supply. A field that is added there belongs here too. */
#include "replay_state.h"

#define ADD_FIELD(field) ADD(record->field);

void replay_add_zoom(replay_sum_t *sum, const mainsight_zoom_t *zoom) {
    ADD(zoom->origin);
    ADD(zoom->lowest);
    ADD(zoom->highest);
    ADD(zoom->sum);
    ADD(zoom->counted);
    ADD(zoom->steps);
    ADD(zoom->patience);
}

void replay_add_level(replay_sum_t *sum, const mainsight_level_t *level) {
    ADD(level->level);
    ADD(level->rms_gain);
    ADD(level->peak_gain);
    ADD(level->former);
    ADD(level->age);
    ADD(level->last_rms);
    ADD(level->tried_rms);
    ADD(level->steady);
    ADD(level->calibrated);
    ADD(level->measured);
    replay_add_zoom(sum, &level->zoom);
}

static void add_settings(replay_sum_t *sum, const mainsight_settings_t *settings) {
    ADD(settings->thresholds.sag);
    ADD(settings->thresholds.interruption);
    ADD(settings->thresholds.swell);
    ADD(settings->thresholds.hysteresis);
    ADD(settings->thresholds.step);
    ADD(settings->thresholds.frequency);
    ADD(settings->thresholds.unbalance);
    replay_add_level(sum, &settings->level);
    ADD(settings->peer_level);
    ADD(settings->next_id);
    ADD(settings->level_only);
}

static void add_fit(replay_sum_t *sum, const mainsight_fit_t *fit) {
    ADD(fit->sine);
    ADD(fit->cosine);
    ADD(fit->raw_sine);
    ADD(fit->crest);
    ADD(fit->mean);
    ADD(fit->power);
}

static void add_cycles(replay_sum_t *sum, const mainsight_cycles_t *cycles) {
    ADD(cycles->start);
    ADD(cycles->length);
    ADD(cycles->bias);
    ADD(cycles->slow_bias);
    ADD(cycles->rms);
    ADD(cycles->slow_rms);
    ADD(cycles->even_sine);
    ADD(cycles->even_cosine);
    ADD_ALL(cycles->means)
    ADD_ALL(cycles->half_periods)
    ADD_ALL(cycles->even_sines)
    ADD_ALL(cycles->even_cosines)
    ADD(cycles->per_sample);
    ADD_EACH(add_fit, cycles->fit)
    ADD(cycles->older_crest);
    ADD(cycles->period_sum);
    ADD(cycles->period_count);
    ADD(cycles->filled);
    ADD(cycles->carried);
    ADD(cycles->found);
    ADD(cycles->live);
    ADD(cycles->phase_streak);
    ADD(cycles->period_streak);
    ADD_ALL(cycles->samples)
}

void replay_add_moments(replay_sum_t *sum, const mainsight_moments_t *moments) {
    ADD(moments->up);
    ADD(moments->down);
    ADD(moments->rms);
    ADD(moments->quiet);
    ADD(moments->skewness);
    ADD(moments->kurtosis);
}

static void add_shape(replay_sum_t *sum, const mainsight_shape_t *shape) {
    ADD(shape->rms);
    ADD(shape->height);
    ADD(shape->depth);
    ADD(shape->distortion);
    replay_add_moments(sum, &shape->edge);
#if MAINSIGHT_USES_UNSTEADY
    replay_add_moments(sum, &shape->unsteady);
    replay_add_moments(sum, &shape->unsteady_slope);
#endif
}

static void add_ring(replay_sum_t *sum, const mainsight_ring_t *ring) {
    ADD(ring->period);
    ADD(ring->rebound);
}

static void add_burst(replay_sum_t *sum, const mainsight_burst_t *burst) {
    replay_add_moments(sum, &burst->novelty);
    replay_add_moments(sum, &burst->slope);
    replay_add_moments(sum, &burst->filtered);
    ADD(burst->cover);
    ADD(burst->unexplained);
    add_ring(sum, &burst->ring);
}

static void add_half(replay_sum_t *sum, const mainsight_half_t *half) {
    ADD(half->rms);
    ADD(half->distortion);
    ADD(half->peak);
    ADD(half->noise);
    ADD(half->hiss);
    ADD(half->unsteady);
    ADD(half->depth);
    ADD(half->crest);
    ADD(half->negative);
    ADD(half->strength);
    ADD(half->novelty);
    ADD(half->novelty_rms);
    ADD(half->passed);
    ADD(half->first);
    ADD(half->last);
}

static void add_frame(replay_sum_t *sum, const mainsight_frame_t *frame) {
    ADD(frame->extremes.max);
    ADD(frame->extremes.min);
    ADD(frame->peak);
    ADD(frame->flags);
}

#if MAINSIGHT_USES_HANDMADE
static void add_handmade(replay_sum_t *sum, const mainsight_handmade_t *handmade) {
    ADD(handmade->peak_out);
    ADD(handmade->peak_in);
    ADD(handmade->novel);
    ADD(handmade->novel_up);
    ADD(handmade->novel_down);
    ADD(handmade->edge_rms);
    ADD(handmade->edge_mean);
    ADD(handmade->span);
    ADD(handmade->lead);
    ADD(handmade->middle);
    ADD(handmade->tail);
    ADD(handmade->coarse);
}
#endif

static void add_history(replay_sum_t *sum, const mainsight_history_t *history) {
    ADD_EACH(add_half, history->halves)
    ADD_EACH(add_frame, history->frames)
    ADD_EACH(add_shape, history->shapes)
    replay_add_moments(sum, &history->views.steady);
    replay_add_moments(sum, &history->views.slope);
    replay_add_moments(sum, &history->views.detail);
    add_ring(sum, &history->views.ring);
    ADD(history->views.paired);
    ADD(history->views.change);
    ADD_EACH(add_burst, history->bursts)
    for (size_t row = 0; row < MAINSIGHT_CYCLE_VALUES; row++) {
        ADD_ALL(history->cycles[row])
    }
    ADD_ALL(history->typical)
    ADD(history->noise);
    ADD(history->hiss);
    ADD(history->unsteady);
    ADD(history->slow_noise);
    ADD(history->ends_astray);
    ADD(history->jitter_left);
    ADD(history->passed_over);
#if MAINSIGHT_USES_HANDMADE
    ADD_EACH(add_handmade, history->handmade)
    ADD(history->handmade_count);
#endif
}

static void add_verdict(replay_sum_t *sum, const mainsight_verdict_t *verdict) {
    ADD(verdict->distance);
    ADD(verdict->neuron);
    ADD(verdict->label);
}

static void add_event(replay_sum_t *sum, const mainsight_event_t *record) {
    MAINSIGHT_EVENT_FIELDS(ADD_FIELD, ADD_FIELD)
    ADD(record->id);
}

static void add_window(replay_sum_t *sum, const mainsight_window_t *record) {
    MAINSIGHT_WINDOW_FIELDS(ADD_FIELD, ADD_FIELD)
    ADD_ALL(record->features)
    ADD_ALL(record->labels)
}

static void add_run(replay_sum_t *sum, const mainsight_run_t *run) {
    add_event(sum, &run->event);
    add_frame(sum, &run->inside);
    add_frame(sum, &run->after);
    ADD(run->lead);
    ADD(run->margin);
    ADD(run->announced);
}

static void add_machine(replay_sum_t *sum, const mainsight_machine_t *machine) {
    add_run(sum, &machine->run);
    ADD(machine->heard);
    ADD(machine->votes);
    ADD(machine->state);
    ADD(machine->doubt);
}

static void add_train(replay_sum_t *sum, const mainsight_train_t *train) {
    ADD(train->reading.start);
    ADD(train->reading.end);
    ADD(train->reading.size);
    ADD(train->reading.frequency_mhz);
    ADD(train->reading.jump);
    ADD(train->label);
    ADD(train->peak);
    ADD(train->sway);
    ADD(train->spacing);
    ADD(train->count);
    ADD(train->age);
    ADD(train->since);
}

static void add_excursion(replay_sum_t *sum, const mainsight_excursion_t *excursion) {
    add_run(sum, &excursion->run);
    ADD(excursion->threshold);
    ADD(excursion->plateau);
    ADD(excursion->held);
    ADD(excursion->strayed);
    ADD(excursion->inside);
}

static void add_levels(replay_sum_t *sum, const mainsight_levels_t *levels) {
    ADD_EACH(add_excursion, levels->open)
    add_run(sum, &levels->ended);
    ADD(levels->wake);
    ADD(levels->depth);
    ADD(levels->skipped);
    ADD(levels->charged);
    ADD(levels->quiet);
    ADD_ALL(levels->earlier)
    ADD(levels->edges);
}

static void add_search(replay_sum_t *sum, const mainsight_search_t *search) {
    ADD(search->middle);
    ADD(search->sum);
    ADD(search->spread);
    ADD_ALL(search->opposites)
    ADD(search->level);
    ADD(search->counted);
    ADD(search->steady);
}

/* The probe has the filter and the cumulant. */
void replay_add_sensor(replay_sum_t *sum, const mainsight_t *sensor) {
    ADD(sensor->position);
    ADD(sensor->origin);
    ADD(sensor->frame_left);
    ADD(sensor->frame_flags);
    ADD(sensor->lowest);
    ADD(sensor->highest);
    ADD(sensor->window_left);
    ADD(sensor->spoiled);
    ADD(sensor->awake);
    ADD(sensor->sensing);
    ADD(sensor->holding);
    add_settings(sum, &sensor->settings);
    ADD_EACH(add_verdict, sensor->verdicts)
    ADD_ALL(sensor->features)
    add_cycles(sum, &sensor->cycles);
    add_levels(sum, &sensor->levels);
    ADD_EACH(add_machine, sensor->machines)
    add_train(sum, &sensor->train);
    add_window(sum, &sensor->window);
    add_history(sum, &sensor->history);
    ADD(sensor->remainder.count);
    ADD(sensor->remainder.odd);
    ADD(sensor->remainder.one);
    ADD(sensor->remainder.two);
    ADD_ALL(sensor->remainder.samples)
    add_search(sum, &sensor->search);
}

void replay_add_wiring(replay_sum_t *sum, const mainsight_wiring_t *wiring) {
    ADD(wiring->state);
    ADD(wiring->reversed);
    ADD(wiring->balanced);
    ADD(wiring->doubts);
}

void replay_add_supply(replay_sum_t *sum, const mainsight_supply_t *supply) {
    replay_add_wiring(sum, &supply->wiring);
    replay_add_wiring(sum, &supply->lines_wiring);
    ADD_ALL(supply->levels)
    ADD_ALL(supply->gains)
    add_frame(sum, &supply->seen);
    ADD_ALL(supply->ratios)
    ADD(supply->median);
    ADD_EACH(replay_add_sensor, supply->phases)
    ADD_EACH(replay_add_sensor, supply->lines)
}
