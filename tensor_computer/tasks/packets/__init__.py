"""Dumps of packets: how their lines are written, and where in a packet the check lies."""
