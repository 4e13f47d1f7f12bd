/* What the meter's files share. `mainsight verify` lists the bound of each value that could wrap.
 */
#ifndef MAINSIGHT_METER_STAGES_H
#define MAINSIGHT_METER_STAGES_H

#include "mainsight_fixed.h"
#include "mainsight_meter.h"

#define MAINSIGHT_METER_WORK_BITS 14
#define MAINSIGHT_METER_MID (INT32_C(1) << (MAINSIGHT_METER_WORK_BITS - 1))
#define MAINSIGHT_METER_ZOOMS (MAINSIGHT_ADC_BITS > MAINSIGHT_METER_WORK_BITS)
#define MAINSIGHT_METER_CODE_BITS                                                                  \
    (MAINSIGHT_METER_ZOOMS ? MAINSIGHT_METER_WORK_BITS : MAINSIGHT_ADC_BITS)
#define MAINSIGHT_SLICE_POINTS (MAINSIGHT_POINTS / MAINSIGHT_SLICES)
#define MAINSIGHT_ANGLE_BITS 20 /* angles are turns in this format */
#define MAINSIGHT_TURN (INT32_C(1) << MAINSIGHT_ANGLE_BITS)
#define MAINSIGHT_HIGHEST_PU (MAINSIGHT_METER_ONE << 4)

/* A period in Q16 samples is also the step from point to point in Q23 samples. */
#define MAINSIGHT_POINT_TIME_BITS 23

/* Generated: mainsight_meter_tables.c. */

typedef struct {
    int32_t frequency, damping; /* Q14 */
} mainsight_tuning_t;

typedef struct {
    mainsight_tuning_t eye;
    int32_t lag;             /* Q20 */
    int32_t lead, smoothing; /* Q14 */
    uint32_t threshold;      /* a block's energy at a Pinst of 1, over the level squared; Q32 */
} mainsight_lamp_t;

#define MAINSIGHT_SLOW_BITS 6 /* more, in a coefficient that Q14 would leave too coarse */
#define MAINSIGHT_SINE_STEPS 256
#define MAINSIGHT_ARCTANGENTS 18

extern const int16_t mainsight_sines[MAINSIGHT_SINE_STEPS * 5 / 4 + 1];
extern const int32_t mainsight_arctangents[MAINSIGHT_ARCTANGENTS];
extern const mainsight_complex_t mainsight_cycle_weights[MAINSIGHT_METER_WINDOW_CYCLES];
extern const uint16_t mainsight_point_turns[2 * MAINSIGHT_POINTS] MAINSIGHT_IN_FLASH;
extern const mainsight_tap_t mainsight_resampler[1 << MAINSIGHT_METER_PHASE_BITS]
                                                [MAINSIGHT_METER_TAPS];
extern const uint16_t mainsight_corrections[2][MAINSIGHT_METER_CORRECTIONS];
extern const mainsight_tuning_t mainsight_low_pass[3];
extern const mainsight_lamp_t mainsight_lamps[2];

/* mainsight_meter_maths.c */

/* value * factor >> 14, for a factor from -4 to 4 in Q14. */
static MAINSIGHT_INLINE int32_t mainsight_times_q14(int32_t value, int32_t factor) {
    return MAINSIGHT_SMALL_CORE ? (value >> 14) * factor + ((value & 0x3FFF) * factor >> 14)
                                : (int32_t)((int64_t)value * factor >> 14);
}

/* The product of `value` and a Q14 `unit`, in Gauss's form, which has three multiplications. */
static MAINSIGHT_INLINE mainsight_complex_t mainsight_rotate(mainsight_complex_t value,
                                                             mainsight_complex_t unit) {
    const int32_t shared = mainsight_times_q14(value.real + value.imaginary, unit.real);
    return (mainsight_complex_t){
        shared - mainsight_times_q14(value.imaginary, unit.imaginary + unit.real),
        shared + mainsight_times_q14(value.real, unit.imaginary - unit.real)};
}

static MAINSIGHT_INLINE uint64_t mainsight_square(int32_t value) {
    const uint32_t size = (uint32_t)mainsight_abs(value);
    /* Most values are small, and a small core calls a function for a 64-bit product. */
    return MAINSIGHT_SMALL_CORE && size <= UINT16_MAX ? (uint32_t)(size * size)
                                                      : (uint64_t)size * size;
}

/* The same angle, from minus half a turn to just under half a turn. */
static inline int32_t mainsight_signed_angle(int32_t angle) {
    return ((angle + MAINSIGHT_TURN / 2) & (MAINSIGHT_TURN - 1)) - MAINSIGHT_TURN / 2;
}

void mainsight_clear(void *memory, size_t size);

/* The cosine and sine of any angle, in Q14 and within 2 of the truth. */
mainsight_complex_t mainsight_unit(int32_t angle);

/* The angle of (x, y), whose length must be under 2^30. */
int32_t mainsight_angle_of(int32_t x, int32_t y);

uint64_t mainsight_norm(mainsight_complex_t value);

/* The square root, rounded down. */
uint32_t mainsight_root(uint64_t value);

/* The root of power / base, up to 256. Unmeasured if `base` is 0. */
uint32_t mainsight_root_ratio(uint64_t power, uint64_t base);

/* mainsight_meter_lock.c */

void mainsight_lock_set(mainsight_lock_t *lock, uint32_t period);

/* Ends a cycle. Returns whether its `mains_period` is to be believed. */
bool mainsight_lock_follow(mainsight_lock_t *lock, uint32_t level);

/* mainsight_meter_spectrum.c */

/* Resamples a slice into the window, and returns the sum of its points. */
int32_t mainsight_fold_slice(mainsight_fold_t *fold, const mainsight_stream_t *stream,
                             uint32_t period);

/* Uses up the whole window in `meter->fold`. Returns its mean from mid-scale, in Q8 work codes. */
int32_t mainsight_fold_finish(mainsight_meter_t *meter, mainsight_meter_window_t *window);

/* The RMS in pu, of a mean square on a spectrum's scale. */
uint32_t mainsight_power_to_pu(const mainsight_meter_t *meter, uint64_t power);

/* mainsight_meter_flicker.c */

void mainsight_flicker_tick(mainsight_meter_t *meter);
uint32_t mainsight_flicker_pinst(const mainsight_flicker_t *flicker);

/* Fills in the interval's Pst and Plt, and starts counting afresh. */
void mainsight_flicker_report(mainsight_meter_t *meter, mainsight_interval_t *interval);

/* mainsight_meter_intervals.c */

void mainsight_tally_begin(mainsight_meter_t *meter);
void mainsight_tally_reading(mainsight_meter_t *meter, uint32_t rms);
void mainsight_tally_period(mainsight_tally_t *tally, uint32_t period);
void mainsight_tally_window(mainsight_tally_t *tally, const mainsight_meter_window_t *window,
                            int32_t mean);
void mainsight_tally_end_frequency(mainsight_meter_t *meter);
void mainsight_tally_end_interval(mainsight_meter_t *meter);

#endif
