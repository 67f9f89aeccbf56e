"""Devices' bytes and numbers to samples, with no input or output of its own."""
