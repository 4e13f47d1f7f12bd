/* Tables are read whole, as no signal gives weight to every entry. */
#include "mainsight_meter_stages.h"
#include "mainsight_stages.h"
#include "replay_state.h"

#define NEURON_TAIL 3 /* words after a neuron's weights: its class and its reach */

static void add_network(replay_sum_t *sum, const mainsight_network_t *network) {
    ADD(network->hold_cycles);
    ADD(network->sees_edges);
    for (size_t i = 0; i < network->input_count; i++) {
        ADD(network->inputs[i].feature);
        ADD(network->inputs[i].offset);
        ADD(network->inputs[i].gain);
    }
    for (size_t i = 0; i < network->neuron_count * ((size_t)network->input_count + NEURON_TAIL);
         i++) {
        ADD(network->neurons[i]);
        sum->weighted &= UINT64_MAX >> 8; /* a model may have any number */
    }
}

void replay_add_constants(replay_sum_t *sum) {
    static const uint32_t promised[] = {MAINSIGHT_PU,
                                        MAINSIGHT_KURTOSIS_ONE,
                                        MAINSIGHT_LEVEL_ONE,
                                        MAINSIGHT_OPEN_EVENTS,
                                        MAINSIGHT_LATENCY_SAMPLES,
                                        MAINSIGHT_RATE_HZ,
                                        MAINSIGHT_WINDOW_SAMPLES,
                                        MAINSIGHT_CLASS_NAME_BYTES,
                                        MAINSIGHT_NOMINAL_LEVEL,
                                        MAINSIGHT_METER_NOMINAL_LEVEL};
    ADD_ALL(promised)
    ADD_EACH(add_network, mainsight_networks)
    ADD_ALL(mainsight_sines)
    ADD_ALL(mainsight_arctangents)
    ADD_ALL(mainsight_point_turns)
    for (size_t row = 0; row < COUNT_OF(mainsight_resampler); row++) {
        ADD_ALL(mainsight_resampler[row])
    }
    ADD_ALL(mainsight_corrections[0])
    ADD_ALL(mainsight_corrections[1])
}
