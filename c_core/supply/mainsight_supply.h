/* Three phases as one supply: a sensor on each, the sags, swells and interruptions between them,
 * and their unbalance. Firmware that does not call it links none of it.
 *
 * Call mainsight_supply_init() and mainsight_supply_listen(). Calibrate each of `phases` with
 * mainsight_set_level(). Then give mainsight_supply_process() the codes of all three. */
#ifndef MAINSIGHT_SUPPLY_H
#define MAINSIGHT_SUPPLY_H

#include "mainsight.h"
#include "mainsight_meter.h"

/* Where a result comes from. The phases are channels 0 to 2. */
enum {
    MAINSIGHT_FIRST_LINE = 3, /* phase 0 less phase 1; then 1 less 2, and 2 less 0 */
    MAINSIGHT_ALL_PHASES = 6, /* it has only events of the type MAINSIGHT_UNBALANCE */
    MAINSIGHT_SUPPLY_CHANNELS
};

/* Unbalance is the median of this many cycles, which the edges of a sag cannot move. */
#define MAINSIGHT_BALANCE_CYCLES 9

/* All but `phases` and `wiring` is private. */
typedef struct mainsight_supply {
    mainsight_wiring_t wiring; /* the lines and the balance are judged only once it is known */
    mainsight_wiring_t lines_wiring; /* with which the lines are running */
    int32_t gains[3];                /* that bring the phases to one scale, Q15, within 1/2 */
    uint32_t levels[3];              /* of the phases, when the gains were worked out */
    const mainsight_listener_t *listener;
    void *const *contexts;
    mainsight_frame_t seen;                   /* on the phases, during this unbalance */
    int16_t ratios[MAINSIGHT_BALANCE_CYCLES]; /* of the last cycles, the latest first; Q14 */
    int16_t median;                           /* of those */
    mainsight_t phases[3];
    mainsight_t lines[3];
} mainsight_supply_t;

#ifdef __cplusplus
extern "C" {
#endif

/* Starts with unknown wiring. If you know the wiring, set it before the first code. */
void mainsight_supply_init(mainsight_supply_t *supply);

/* A result comes with its channel's context. Lines have no windows. `listener` and `contexts` must
 * outlast the supply. */
void mainsight_supply_listen(mainsight_supply_t *supply, const mainsight_listener_t *listener,
                             void *const contexts[MAINSIGHT_SUPPLY_CHANNELS]);

void mainsight_supply_set_thresholds(mainsight_supply_t *supply,
                                     const mainsight_thresholds_t *thresholds);

/* `count` codes of each phase. These three do for the supply what their namesakes do for a channel.
 */
void mainsight_supply_process(mainsight_supply_t *supply, const mainsight_code_t *const codes[3],
                              size_t count);
void mainsight_supply_finish(mainsight_supply_t *supply);
void mainsight_supply_resume(mainsight_supply_t *supply, uint64_t position);

#ifdef __cplusplus
}
#endif

#endif
