/* Writes JSON lines into the outgoing buffer.
 *
 * A line is link_begin(), its fields, then link_end(). A line that does not fit is dropped whole
 * and counted. Any line fits an empty buffer. */
#ifndef LINK_WRITER_H
#define LINK_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Forgets what was not sent, and ends any line that was cut short. */
void link_writer_restart(uint32_t boot);

void link_begin(const char *kind);
void link_end(void);

/* A field, or with a NULL key, an item of the open list. */
void link_unsigned(const char *key, uint64_t value);
void link_signed(const char *key, int64_t value);
void link_bool(const char *key, bool value);
void link_text(const char *key, const char *utf8);
void link_base64(const char *key, const uint8_t *bytes, size_t count);
void link_list(const char *key);
void link_list_end(void);

/* The bytes that wait to be sent, and how many of them have now gone. */
const uint8_t *link_unsent(size_t *count);
void link_sent(size_t count);

uint32_t link_lost_lines(void);

#endif
