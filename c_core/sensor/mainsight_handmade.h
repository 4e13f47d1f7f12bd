/* Hand-made features of a whole window. Only a model that uses one has this file and its C. */
#ifndef MAINSIGHT_HANDMADE_H
#define MAINSIGHT_HANDMADE_H

#include <stdint.h>

/* What they need of one half cycle, in Q12 pu. "Out" is away from zero and "in" is toward it. */
typedef struct {
    uint16_t peak_out, peak_in;           /* of the remainder */
    uint16_t novel, novel_up, novel_down; /* the RMS and peaks of what the last two cycles lacked */
    uint16_t edge_rms, edge_mean;
    uint16_t span;               /* of the close-up, from its lowest to its highest */
    uint16_t lead, middle, tail; /* the mean step between samples in its three parts */
    uint16_t coarse;             /* 1 if the edges are at the coarse scale, else 0 */
} mainsight_handmade_t;

typedef struct {
    int16_t dip, rise, flutter, wander, step;
    int16_t distortion, inward, lopsided, fine, coarse, sparse;
    int16_t span, swings, ringing;
    int16_t novelty, rebound, spread, unrest;
} mainsight_handmade_features_t;

struct mainsight_sensor;

/* Adds the latest half cycle to the history. */
void mainsight_handmade_measure(struct mainsight_sensor *sensor);

mainsight_handmade_features_t mainsight_handmade_features(const struct mainsight_sensor *sensor);

#endif
