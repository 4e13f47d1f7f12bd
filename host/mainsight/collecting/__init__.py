"""Keeps boards' events in a store: ports, clocks, snapshots and MQTT."""
