/* The state of a meter. A field that is added there belongs here too. */
#include "replay_state.h"

void replay_add_lock(replay_sum_t *sum, const mainsight_lock_t *lock) {
    ADD(lock->cosine);
    ADD(lock->sine);
    ADD(lock->crest);
    ADD(lock->period);
    ADD(lock->last_period);
    ADD(lock->mains_period);
    ADD_ALL(lock->measured)
    ADD(lock->next);
    ADD(lock->acquiring);
    ADD(lock->outliers);
    ADD(lock->live);
}

static void add_point(replay_sum_t *sum, const mainsight_complex_t *point) {
    ADD(point->real);
    ADD(point->imaginary);
}

static void add_fold(replay_sum_t *sum, const mainsight_fold_t *fold) {
    ADD_ALL(fold->sums)
    ADD_EACH(add_point, fold->turned)
    ADD(fold->energy);
    ADD(fold->middle);
    ADD(fold->slip);
    ADD(fold->cycle);
    ADD(fold->live);
    ADD(fold->stale);
}

static void add_resonator(replay_sum_t *sum, const mainsight_resonator_t *resonator) {
    ADD(resonator->low);
    ADD(resonator->band);
}

static void add_flicker(replay_sum_t *sum, const mainsight_flicker_t *flicker) {
    ADD(flicker->last_integral);
    ADD(flicker->last_difference);
    ADD_ALL(flicker->inputs)
    ADD_EACH(add_resonator, flicker->low_pass)
    add_resonator(sum, &flicker->eye);
    ADD(flicker->drift);
    ADD(flicker->lag);
    ADD(flicker->weighted);
    ADD(flicker->level);
    ADD(flicker->level_sum);
    ADD(flicker->energy);
    ADD(flicker->pinst);
    ADD(flicker->ticks);
    ADD(flicker->settled);
}

static void add_classes(replay_sum_t *sum, const mainsight_classes_t *classes) {
    ADD_ALL(classes->counts)
    ADD(classes->blocks);
    ADD(classes->total);
    ADD(classes->highest);
    ADD(classes->thinning);
}

static void add_changes(replay_sum_t *sum, const mainsight_changes_t *changes) {
    ADD_ALL(changes->readings)
    ADD(changes->sum);
    ADD(changes->before);
    ADD(changes->farthest);
    ADD(changes->next);
    ADD(changes->age);
    ADD(changes->state);
}

static void add_tally(replay_sum_t *sum, const mainsight_tally_t *tally) {
    ADD_ALL(tally->spectrum.orders)
    ADD(tally->spectrum.remainder);
    ADD(tally->spectrum.highest_order);
    ADD(tally->periods.duration);
    ADD(tally->periods.count);
    ADD(tally->recent.duration);
    ADD(tally->recent.count);
    ADD(tally->squares);
    ADD(tally->biases);
    ADD(tally->readings);
    ADD(tally->windows);
    ADD(tally->rms_min);
    ADD(tally->rms_max);
    ADD(tally->frequency_min_uhz);
    ADD(tally->frequency_max_uhz);
    ADD(tally->changes);
    ADD(tally->largest_change);
    ADD(tally->flags);
}

static void add_mark(replay_sum_t *sum, const mainsight_mark_t *mark) {
    ADD(mark->energy);
    ADD(mark->time);
}

static void add_stream(replay_sum_t *sum, const mainsight_stream_t *stream) {
    ADD(stream->energy);
    ADD(stream->integral);
    ADD(stream->time);
    ADD(stream->cycle_sum);
    ADD(stream->filled);
    ADD(stream->tick_filled);
    ADD(stream->slice);
    ADD(stream->marked);
    ADD(stream->until_reading);
    ADD_ALL(stream->samples)
    ADD_EACH(add_mark, stream->marks)
    add_flicker(sum, &stream->flicker);
    add_changes(sum, &stream->changes);
}

static void add_settings(replay_sum_t *sum, const mainsight_meter_settings_t *settings) {
    ADD(settings->level);
    ADD(settings->sag);
    ADD(settings->interruption);
    ADD(settings->swell);
    ADD(settings->change);
    ADD(settings->lamp);
    ADD(settings->highest_order);
    ADD(settings->front_end);
}

void replay_add_meter(replay_sum_t *sum, const mainsight_meter_t *meter) {
    ADD(meter->position);
    ADD(meter->bias);
    replay_add_lock(sum, &meter->lock);
    add_stream(sum, &meter->stream);
    ADD(meter->interval_start);
    ADD(meter->interval_end);
    ADD(meter->interval_length);
    ADD(meter->frequency_end);
    add_settings(sum, &meter->settings);
    ADD(meter->level);
    ADD(meter->per_unit);
    ADD_ALL(meter->means)
    ADD(meter->dead_power);
    ADD(meter->warmup);
    ADD(meter->pst_count);
    replay_add_zoom(sum, &meter->zoom);
    ADD_ALL(meter->psts)
    add_tally(sum, &meter->tally);
    add_classes(sum, &meter->classes);
    add_fold(sum, &meter->fold);
}
