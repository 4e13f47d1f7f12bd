/* Tables are read whole, as no signal gives weight to every entry. */
#include "mainsight_events.h"
#include "mainsight_meter_stages.h"
#include "replay_state.h"

#define NEURON_TAIL 3 /* words after a neuron's weights: its class and its reach */

uint16_t replay_label_of(const mainsight_network_t *network, size_t neuron) {
    const size_t inputs = network->input_count;
    return network->neurons[neuron * (inputs + NEURON_TAIL) + inputs];
}

static void add_rule(replay_sum_t *sum, const mainsight_network_t *network, uint16_t label) {
    if (network->rules != NULL && mainsight_raises_events(label)) {
        const mainsight_rule_t rule = mainsight_rule_of(network, label);
        ADD(rule.least_pu_q12);
        ADD(rule.votes);
        ADD(rule.gauge);
    }
}

static void add_network(replay_sum_t *sum, const mainsight_network_t *network) {
    ADD(network->hold_cycles);
    ADD(network->sees_edges);
    add_rule(sum, network, MAINSIGHT_UNKNOWN);
    for (size_t i = 0; i < network->neuron_count; i++) {
        add_rule(sum, network, replay_label_of(network, i));
    }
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
                                        MAINSIGHT_METER_NOMINAL_LEVEL,
                                        MAINSIGHT_INTERVAL_SAG,
                                        MAINSIGHT_INTERVAL_SWELL,
                                        MAINSIGHT_INTERVAL_INTERRUPTION};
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
