/* The symmetrical components of three fundamentals. */
#include "mainsight_meter_stages.h"

#define THIRD (MAINSIGHT_TURN / 3)
#define LEAST_POWER (UINT64_C(3277) * 3277) /* 0.05 pu, squared */

/* How far `phase` is ahead of `reference`. Both are taken to have the reference's period. */
static int32_t angle_from(const mainsight_phasor_t *reference, const mainsight_phasor_t *phase) {
    const int64_t earlier = (int64_t)(reference->crest - phase->crest) % reference->period;
    return (int32_t)(earlier * MAINSIGHT_TURN / reference->period);
}

/* The square of the phasors' mean, after each is turned by `turn` more than the one before. */
static uint64_t component(const mainsight_phasor_t *phases, const int32_t *angles, int32_t turn) {
    mainsight_complex_t sum = {0, 0};
    for (int32_t i = 0; i < 3; i++) {
        const mainsight_complex_t unit = mainsight_unit(angles[i] + i * turn);
        sum.real += mainsight_times_q14((int32_t)phases[i].rms, unit.real);
        sum.imaginary += mainsight_times_q14((int32_t)phases[i].rms, unit.imaginary);
    }
    return mainsight_norm(sum) / 9;
}

void mainsight_sequences_add(mainsight_sequences_t *sums, const mainsight_phasor_t phases[3]) {
    /* A dead phase has no period of its own, so the strongest is the reference. */
    const mainsight_phasor_t *reference = phases;
    for (int i = 1; i < 3; i++) {
        reference = phases[i].rms > reference->rms ? &phases[i] : reference;
    }
    int32_t angles[3];
    for (int i = 0; i < 3; i++) {
        angles[i] = reference->period > 0 ? angle_from(reference, &phases[i]) : 0;
    }
    sums->forward += component(phases, angles, THIRD);
    sums->backward += component(phases, angles, -THIRD);
    sums->zero += component(phases, angles, 0);
    sums->windows++;
}

mainsight_balance_t mainsight_balance_of(const mainsight_sequences_t *sums) {
    const bool forward = sums->forward >= sums->backward;
    const uint64_t positive = forward ? sums->forward : sums->backward;
    const uint64_t negative = forward ? sums->backward : sums->forward;
    mainsight_balance_t balance = {MAINSIGHT_UNMEASURED, MAINSIGHT_UNMEASURED, 0};
    if (positive > LEAST_POWER * sums->windows) {
        balance.negative = mainsight_root_ratio(negative, positive);
        balance.zero = mainsight_root_ratio(sums->zero, positive);
        /* With one phase dead the ratio is a half, and the other two still show the way. */
        if (balance.negative < MAINSIGHT_METER_ONE / 4 * 3) {
            balance.rotation = (int8_t)(forward ? 1 : -1);
        }
    }
    return balance;
}
