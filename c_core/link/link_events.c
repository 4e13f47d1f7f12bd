#include "link_events.h"

#define RECORD_COUNT ((BOARD_BUFFER_BYTES - LINK_PAGE_POOL_BYTES) / sizeof(link_record_t))
#define PU_TO_TRACE_SHIFT 2

typedef struct {
    link_record_t record;
    link_page_t *first; /* of its first piece */
    uint8_t bit;        /* its mark on pages; 0 while the slot is free */
} running_t;

typedef char each_open_event_needs_a_bit_of_a_byte[MAINSIGHT_OPEN_EVENTS <= 8 ? 1 : -1];

static link_record_t records[RECORD_COUNT];
static running_t running[LINK_RUNNING_SLOTS];
static link_page_t *present[BOARD_PHASES]; /* NULL before the first sample, and after a cut */
static link_tally_t tally = {1, 0, 0, 0};
static uint32_t last_ended;     /* those after tally.newest wait for the end of their waveform */
static uint32_t first_kept = 1; /* earlier events need no pages */

static link_record_t *record_of(uint32_t number) {
    return &records[number % RECORD_COUNT];
}

/* The page after this one, in a piece that has been kept up to `end`. */
static link_page_t *next_in_piece(const link_page_t *page, uint64_t end) {
    return page->start + page->count < end ? page->next : NULL;
}

/* Hands a running event's pages to event `number`, or with 0 lets them go. */
static void hand_over(running_t *slot, uint32_t number) {
    link_record_t *record = &slot->record;
    for (link_page_t *page = slot->first; page; page = next_in_piece(page, record->pieces[0].end)) {
        page->running &= (uint8_t)~slot->bit;
        page->event = number > page->event ? number : page->event;
    }
    record->trace->running = 0;
    record->trace->event = number;
}

static void give_up(link_record_t *record) {
    tally.lost_waveforms += record->trace != NULL;
    record->trace = NULL;
}

/* Gives up the oldest waveform, or as a last resort that of a running event. */
static void make_room(void) {
    if (first_kept <= last_ended) {
        give_up(record_of(first_kept++));
        return;
    }
    for (running_t *slot = running; slot != running + LINK_RUNNING_SLOTS; slot++) {
        if (slot->bit && slot->record.trace) {
            hand_over(slot, 0);
            give_up(&slot->record);
            return;
        }
    }
}

/* The loop always ends, because the pool is larger than the history. */
static link_page_t *take_page(uint64_t now) {
    link_page_t *page = link_page_take(now, first_kept);
    while (!page) {
        make_room();
        page = link_page_take(now, first_kept);
    }
    return page;
}

static void extend_trace(const link_record_t *record, const link_page_t *page) {
    if (record->trace) {
        link_trace_add(&record->trace->holds.trace, page->start, page->rms);
    }
}

static void end_cycle(uint64_t position) {
    for (running_t *slot = running; slot != running + LINK_RUNNING_SLOTS; slot++) {
        if (slot->bit) {
            extend_trace(&slot->record, present[slot->record.phase]);
        }
    }
    for (uint32_t number = tally.newest + 1; number <= last_ended; number++) {
        const link_record_t *record = record_of(number);
        extend_trace(record, present[record->phase]);
        if (number == tally.newest + 1 && record->pieces[1].end <= position) {
            tally.newest = number;
        }
    }
}

static void begin_cycle(uint64_t position) {
    for (uint8_t phase = 0; phase < BOARD_PHASES; phase++) {
        link_page_t *page = take_page(position);
        page->phase = phase;
        page->start = position;
        page->previous = present[phase];
        if (present[phase]) {
            present[phase]->next = page;
        }
        present[phase] = page;
    }
    for (running_t *slot = running; slot != running + LINK_RUNNING_SLOTS; slot++) {
        if (slot->bit && slot->record.trace && position < slot->record.pieces[0].end) {
            present[slot->record.phase]->running |= slot->bit;
        }
    }
    for (uint32_t number = tally.newest + 1; number <= last_ended; number++) {
        present[record_of(number)->phase]->event = number;
    }
}

size_t link_events_room(uint64_t position) {
    if (!present[0]) {
        begin_cycle(position);
    } else if (present[0]->count == MAINSIGHT_FRAME_SAMPLES) {
        end_cycle(position);
        begin_cycle(position);
    }
    return MAINSIGHT_FRAME_SAMPLES - present[0]->count;
}

void link_events_samples(uint8_t phase, const uint16_t *codes, size_t count) {
    link_page_append(present[phase], codes, count);
}

void link_events_rms(uint8_t phase, uint32_t rms) {
    rms >>= PU_TO_TRACE_SHIFT;
    uint16_t value = rms < UINT16_MAX ? (uint16_t)rms : UINT16_MAX;
    present[phase]->rms = link_span_join(present[phase]->rms, (link_span_t){value, value});
}

/* Sets the piece around an edge, as far back as the history goes. Returns its first page. */
static link_page_t *find_piece(link_piece_t *piece, uint8_t phase, uint64_t edge) {
    link_page_t *first = present[phase];
    while (first->start + LINK_BEFORE_SAMPLES > edge && link_page_before(first)) {
        first = link_page_before(first);
    }
    *piece = (link_piece_t){first->start, edge + LINK_AFTER_SAMPLES};
    return first;
}

void link_events_start(uint8_t phase, const mainsight_event_t *event, uint32_t level) {
    link_page_t *trace = take_page(present[phase]->start);
    running_t *slots = &running[(size_t)phase * MAINSIGHT_OPEN_EVENTS];
    size_t free = 0;
    while (slots[free].bit && free < MAINSIGHT_OPEN_EVENTS - 1) {
        free++;
    }
    running_t *slot = &slots[free];
    link_record_t *record = &slot->record;
    slot->bit = trace->running = (uint8_t)(1U << free);
    *record = (link_record_t){.event = *event, .trace = trace, .level = level, .phase = phase};
    slot->first = find_piece(&record->pieces[0], phase, event->start);
    for (link_page_t *page = slot->first; page; page = next_in_piece(page, record->pieces[0].end)) {
        page->running |= slot->bit;
    }
    link_trace_init(&trace->holds.trace);
    for (const link_page_t *page = slot->first; page && page->next; page = page->next) {
        extend_trace(record, page);
    }
}

static void forget_before(uint32_t number) {
    tally.oldest = number;
    first_kept = first_kept > number ? first_kept : number;
    tally.newest = tally.newest >= number ? tally.newest : number - 1;
}

static void queue(running_t *slot) {
    uint32_t number = ++last_ended;
    if (number - tally.oldest == RECORD_COUNT) {
        give_up(record_of(tally.oldest));
        tally.lost_events++;
        forget_before(tally.oldest + 1);
    }
    link_record_t *record = &slot->record;
    link_piece_t *head = &record->pieces[0];
    link_piece_t *tail = &record->pieces[1];
    link_page_t *page = find_piece(tail, record->phase, record->event.start + record->event.length);
    if (record->trace) {
        hand_over(slot, number);
        for (; page; page = next_in_piece(page, tail->end)) {
            page->event = number;
        }
    }
    if (tail->start <= head->end) {
        tail->start = head->start < tail->start ? head->start : tail->start;
        head->end = head->start;
    }
    *record_of(number) = *record;
    slot->bit = 0;
}

void link_events_end(uint8_t phase, const mainsight_event_t *event, uint32_t level) {
    for (running_t *slot = running; slot != running + LINK_RUNNING_SLOTS; slot++) {
        link_record_t *record = &slot->record;
        if (slot->bit && record->phase == phase && record->event.id == event->id) {
            record->event = *event;
            record->level = record->level ? record->level : level;
            queue(slot);
        }
    }
}

void link_events_cut(uint64_t position) {
    for (uint32_t number = tally.newest + 1; number <= last_ended; number++) {
        link_piece_t *tail = &record_of(number)->pieces[1];
        tail->end = tail->end < position ? tail->end : position;
    }
    end_cycle(position);
    for (uint8_t phase = 0; phase < BOARD_PHASES; phase++) {
        present[phase] = NULL;
    }
}

void link_events_acknowledge(uint32_t number) {
    if (link_events_held(number)) {
        forget_before(number + 1);
    }
}

const link_tally_t *link_events_tally(void) {
    return &tally;
}

const link_record_t *link_events_held(uint32_t number) {
    return number >= tally.oldest && number <= tally.newest ? record_of(number) : NULL;
}

const link_record_t *link_events_running(size_t slot) {
    return running[slot].bit ? &running[slot].record : NULL;
}
