/* Writes each kind of line that docs/protocol.md specifies. */
#ifndef REPORT_H
#define REPORT_H

#include "link_events.h"

void report_hello(void);
void report_status(uint32_t load_permille);
void report_window(uint8_t phase, const mainsight_window_t *record);
void report_begun(uint8_t phase, const mainsight_event_t *event);
void report_event(uint32_t number, const link_record_t *record);
void report_trace(uint32_t number, const link_trace_t *trace);
void report_samples(const link_page_t *page);
void report_gap(uint32_t number);
void report_replayed(void);

/* `error` is NULL for a command that was obeyed. */
void report_reply(uint32_t tag, const char *error);

#endif
