/* Carries out the host's commands, and chooses what to send whenever the outgoing buffer is empty.
 */
#ifndef COMMANDS_H
#define COMMANDS_H

#include <stdbool.h>
#include <stdint.h>

void commands_init(void);

/* Moves a bounded number of bytes each way. Returns whether there may be more to do at once. */
bool commands_serve(void);

/* Sends a status with this load, as soon as there is room. */
void commands_tick(uint32_t load_permille);

#endif
