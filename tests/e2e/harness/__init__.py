"""Starts and watches the programs of an end-to-end test, all on loopback."""
