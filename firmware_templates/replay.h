/* Runs the host's codes through a sensor of their own, whose results go nowhere but the probe. */
#ifndef REPLAY_H
#define REPLAY_H

#include "link_messages.h"

void replay_begin(uint32_t level);
void replay_end(void);

/* Whether a replay is under way. One that the host has left for 10 s ends here. */
bool replay_active(void);

/* Returns why it refused, or NULL. */
const char *replay_feed(uint64_t start, const uint16_t *codes, size_t count, size_t block,
                        bool keep_rows);

/* The outcome of the last feed, kept in case the host asks again. */
const link_replayed_t *replay_result(void);

#endif
