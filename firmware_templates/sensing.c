#include "sensing.h"

#include "link_events.h"
#include "link_messages.h"
#include "mainsight.h"
#include "settings.h"

typedef struct {
    mainsight_t sensor;
    uint32_t level; /* the calibration, or the level that the sensor last chose */
    uint8_t phase;
} channel_t;

static channel_t channels[BOARD_PHASES];
static sensing_state_t state = {.active = true};
static link_gap_t gap;

static void on_rms(void *context, const mainsight_rms_t *rms) {
    const channel_t *channel = context;
    link_events_rms(channel->phase, rms->rms);
}

static void on_window(void *context, const mainsight_window_t *window) {
    channel_t *channel = context;
    channel->level = window->level;
    if (board_host_present()) {
        link_write_window(channel->phase, window);
    }
}

static void on_event_start(void *context, const mainsight_event_t *event) {
    const channel_t *channel = context;
    link_events_start(channel->phase, event, channel->level);
    if (board_host_present()) {
        link_write_begun(channel->phase, event);
    }
}

static void on_event_end(void *context, const mainsight_event_t *event) {
    const channel_t *channel = context;
    link_events_end(channel->phase, event, channel->level);
}

void sensing_init(void) {
    static const mainsight_listener_t listener = {on_rms, on_window, on_event_start, on_event_end};
    const mainsight_thresholds_t thresholds = BOARD_THRESHOLDS;
    link_pages_init();
    for (uint8_t phase = 0; phase < BOARD_PHASES; phase++) {
        channel_t *channel = &channels[phase];
        channel->phase = phase;
        mainsight_init(&channel->sensor);
        mainsight_listen(&channel->sensor, &listener, channel);
        mainsight_set_thresholds(&channel->sensor, &thresholds);
    }
    sensing_calibrate();
}

void sensing_calibrate(void) {
    for (channel_t *channel = channels; channel != channels + BOARD_PHASES; channel++) {
        channel->level = settings_current()->levels[channel->phase];
        mainsight_set_level(&channel->sensor, channel->level);
    }
}

void sensing_pause(const char *cause) {
    if (!state.active) {
        return;
    }
    for (channel_t *channel = channels; channel != channels + BOARD_PHASES; channel++) {
        mainsight_finish(&channel->sensor);
    }
    link_events_cut(state.position);
    gap = (link_gap_t){state.position, 0, cause};
    state.active = false;
}

static void resume(void) {
    gap.length = state.position - gap.start;
    state.gaps[++state.gap_count % SENSING_GAPS_KEPT] = gap;
    for (channel_t *channel = channels; channel != channels + BOARD_PHASES; channel++) {
        mainsight_resume(&channel->sensor, state.position);
    }
    state.resumed = state.position;
    state.active = true;
}

void sensing_skip(const board_block_t *block) {
    state.position += ((uint64_t)block->lost_before + 1) * BOARD_BLOCK_SAMPLES;
}

void sensing_watch(const board_block_t *block) {
    if (block->lost_before) {
        state.lost_blocks += state.active ? block->lost_before : 0;
        sensing_pause("overrun");
        state.position += (uint64_t)block->lost_before * BOARD_BLOCK_SAMPLES;
    }
    if (!state.active) {
        resume();
    }
    for (size_t done = 0; done < BOARD_BLOCK_SAMPLES;) {
        size_t room = link_events_room(state.position);
        size_t count = room < BOARD_BLOCK_SAMPLES - done ? room : BOARD_BLOCK_SAMPLES - done;
        for (uint8_t phase = 0; phase < BOARD_PHASES; phase++) {
            link_events_samples(phase, &block->codes[phase][done], count);
            mainsight_process(&channels[phase].sensor, &block->codes[phase][done], count);
        }
        done += count;
        state.position += count;
    }
}

const sensing_state_t *sensing_state(void) {
    return &state;
}
