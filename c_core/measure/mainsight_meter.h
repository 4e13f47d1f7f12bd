/* The meter: harmonics, flicker, frequency and intervals of one mains voltage, and the balance of
 * three. It needs no mainsight_t, and firmware that does not call it links none of it.
 *
 * Keep one mainsight_meter_t for each channel. Call mainsight_meter_init(), then
 * mainsight_meter_listen(), then give mainsight_meter_process() the same codes as the sensor.
 * mainsight_meter_results.h describes what comes out. */
#ifndef MAINSIGHT_METER_H
#define MAINSIGHT_METER_H

#include <stddef.h>

#include "mainsight_meter_state.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Starts a channel at sample 0, with the usual settings and intervals of ten minutes. It spends
 * its first MAINSIGHT_METER_WARMUP_CYCLES finding the bias and the frequency. */
void mainsight_meter_init(mainsight_meter_t *meter);

/* Says where results go. The listener must outlast the meter. */
void mainsight_meter_listen(mainsight_meter_t *meter, const mainsight_meter_listener_t *listener,
                            void *context);

/* May be called at any time, such as when the level is calibrated. Returns false, and changes
 * nothing, if mainsight_can_serve() refuses the level. If a wide ADC needs another zoom for it, a
 * new warm-up begins, and the interval is flagged as having a gap. */
bool mainsight_meter_configure(mainsight_meter_t *meter,
                               const mainsight_meter_settings_t *settings);

/* The running interval ends before sample `end`, or after the next sample if that has passed.
 * Those after it are `length` samples long. Both are limited to a day. */
void mainsight_meter_schedule(mainsight_meter_t *meter, uint64_t end, uint64_t length);

/* Spares the warm-up, for codes that are known to centre on mid-scale and to have this frequency.
 * The running window is dropped, and the flickermeter starts afresh. */
void mainsight_meter_expect(mainsight_meter_t *meter, uint32_t frequency_uhz);

/* Does all the measuring. Results do not depend on how the codes are cut into calls. Codes above
 * the ADC's range count as its highest. */
void mainsight_meter_process(mainsight_meter_t *meter, const mainsight_code_t *codes, size_t count);

/* Passes over `count` lost samples. The intervals that they touch are flagged, and still reported.
 */
void mainsight_meter_skip(mainsight_meter_t *meter, uint64_t count);

/* Reports the running interval now, short as it is, unless it is empty. */
void mainsight_meter_finish(mainsight_meter_t *meter);

/* The ratios of a window's spectrum. They take 42 roots, so they are worked out only on request. */
void mainsight_distortion_of(const mainsight_spectrum_t *spectrum,
                             mainsight_distortion_t *distortion);

/* Adds one window of three phases to `sums`, which start as zeros and hold a day of windows. The
 * three meters must number their samples alike. Their windows need not end together. It also
 * follows the wiring, and adds nothing until that is known. */
void mainsight_sequences_add(mainsight_sequences_t *sums, mainsight_wiring_t *wiring,
                             const mainsight_phasor_t phases[3]);

/* The balance over all the windows in `sums`. */
mainsight_balance_t mainsight_balance_of(const mainsight_sequences_t *sums);

#ifdef __cplusplus
}
#endif

#endif
