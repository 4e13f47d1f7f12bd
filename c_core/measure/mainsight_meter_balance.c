/* The symmetrical components of three fundamentals, and how their inputs are wired. */
#include "mainsight_meter_stages.h"

#define HALF_ROOT_3 14189                       /* Q14 */
#define LEAST_POWER (UINT64_C(9) * 3277 * 3277) /* three times 0.05 pu, squared */
#define LEAST_LIVE (MAINSIGHT_METER_ONE / 5)
#define LEAST_PLUGGED ((int32_t)MAINSIGHT_METER_ONE / 20)
#define UNPLUGGED 4 /* phasors in a row with an input under that */
#define LEAST_SOUND ((int32_t)MAINSIGHT_METER_ONE * 3 / 4)
#define MOST_SUM (MAINSIGHT_METER_ONE / 3) /* of three sound phases */

/* How far `phase` is ahead of `reference`. Both are taken to have the reference's period. */
static int32_t angle_from(const mainsight_phasor_t *reference, const mainsight_phasor_t *phase) {
    /* Wraps: either crest may be the earlier. */
    const int64_t earlier = (int64_t)(reference->crest - phase->crest) % reference->period;
    return (int32_t)(earlier * MAINSIGHT_TURN / reference->period);
}

static void to_vectors(const mainsight_phasor_t *phases, mainsight_complex_t *vectors) {
    /* A dead phase has no period of its own, so the strongest is the reference. */
    const mainsight_phasor_t *reference = phases;
    for (int i = 1; i < 3; i++) {
        reference = phases[i].rms > reference->rms ? &phases[i] : reference;
    }
    for (int i = 0; i < 3; i++) {
        const bool apart = reference != &phases[i] && reference->period > 0;
        const mainsight_complex_t unit =
            mainsight_unit(apart ? angle_from(reference, &phases[i]) : 0);
        const int32_t rms = (int32_t)phases[i].rms;
        vectors[i] = (mainsight_complex_t){mainsight_times_q14(rms, unit.real),
                                           mainsight_times_q14(rms, unit.imaginary)};
    }
}

/* Turns round the vector of the `reversed` input, which counts from 1. */
static mainsight_complex_t mended(const mainsight_complex_t *vectors, int i, int reversed) {
    const int32_t sign = i + 1 == reversed ? -1 : 1;
    return (mainsight_complex_t){sign * vectors[i].real, sign * vectors[i].imaginary};
}

/* The square of their sum. */
static uint64_t zero_of(const mainsight_complex_t *vectors, int reversed) {
    mainsight_complex_t sum = {0, 0};
    for (int i = 0; i < 3; i++) {
        const mainsight_complex_t vector = mended(vectors, i, reversed);
        sum.real += vector.real;
        sum.imaginary += vector.imaginary;
    }
    return mainsight_norm(sum);
}

/* Turning b on by a third of a turn and c back by as much gives a - (b + c) / 2 + j(b - c) root 3 /
 * 2. The other way round, only the last term changes its sign. */
static void add_turning(mainsight_sequences_t *sums, const mainsight_complex_t *vectors,
                        int reversed) {
    const mainsight_complex_t a = mended(vectors, 0, reversed);
    const mainsight_complex_t b = mended(vectors, 1, reversed);
    const mainsight_complex_t c = mended(vectors, 2, reversed);
    const mainsight_complex_t along = {a.real - ((b.real + c.real) >> 1),
                                       a.imaginary - ((b.imaginary + c.imaginary) >> 1)};
    const mainsight_complex_t across = {mainsight_times_q14(c.imaginary - b.imaginary, HALF_ROOT_3),
                                        mainsight_times_q14(b.real - c.real, HALF_ROOT_3)};
    sums->forward += mainsight_norm(
        (mainsight_complex_t){along.real + across.real, along.imaginary + across.imaginary});
    sums->backward += mainsight_norm(
        (mainsight_complex_t){along.real - across.real, along.imaginary - across.imaginary});
}

/* Whether two or more are live, and all those are in line to 14 degrees, either way round. */
static bool are_one_phase(const mainsight_phasor_t *phases, const mainsight_complex_t *vectors) {
    bool in_line = false;
    for (int i = 0; i < 3; i++) {
        const int next = i < 2 ? i + 1 : 0;
        const mainsight_complex_t a = vectors[i];
        const mainsight_complex_t b = vectors[next];
        const int64_t along = (int64_t)a.real * b.real + (int64_t)a.imaginary * b.imaginary;
        const int64_t across = (int64_t)a.real * b.imaginary - (int64_t)a.imaginary * b.real;
        if (phases[i].rms > LEAST_LIVE && phases[next].rms > LEAST_LIVE) {
            if (4 * (across < 0 ? -across : across) > (along < 0 ? -along : along)) {
                return false;
            }
            in_line = true;
        }
    }
    return in_line;
}

/* Three sound phases add up to nothing, but with one reversed to 2 pu. An open phase that resonates
 * can look like that too. So once the wiring has been seen, it changes only after an input was
 * dead, as it is while an adapter is turned round. */
static void follow_wiring(mainsight_wiring_t *wiring, const mainsight_phasor_t *phases,
                          const mainsight_complex_t *vectors) {
    const int32_t lowest = mainsight_min(
        (int32_t)phases[0].rms, mainsight_min((int32_t)phases[1].rms, (int32_t)phases[2].rms));
    if (wiring->state != MAINSIGHT_WIRING_KNOWN) {
        wiring->doubts = UNPLUGGED;
    } else if (wiring->doubts < UNPLUGGED) {
        wiring->doubts = (uint8_t)(lowest < LEAST_PLUGGED ? wiring->doubts + 1 : 0);
    }
    wiring->balanced = false;
    for (int reversed = 0; reversed <= 3 && lowest > LEAST_SOUND && !wiring->balanced; reversed++) {
        const bool possible = reversed == wiring->reversed || wiring->doubts == UNPLUGGED;
        if (possible && zero_of(vectors, reversed) < (uint64_t)MOST_SUM * MOST_SUM) {
            *wiring = (mainsight_wiring_t){MAINSIGHT_WIRING_KNOWN, (uint8_t)reversed, true, 0};
        }
    }
    if (wiring->state == MAINSIGHT_WIRING_EXPECTED && !are_one_phase(phases, vectors)) {
        wiring->state = MAINSIGHT_WIRING_KNOWN;
    }
}

void mainsight_sequences_add(mainsight_sequences_t *sums, mainsight_wiring_t *wiring,
                             const mainsight_phasor_t phases[3]) {
    mainsight_complex_t vectors[3];
    to_vectors(phases, vectors);
    follow_wiring(wiring, phases, vectors);
    if (wiring->state == MAINSIGHT_WIRING_KNOWN) {
        add_turning(sums, vectors, wiring->reversed);
        sums->zero += zero_of(vectors, wiring->reversed);
        sums->windows++;
    }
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
