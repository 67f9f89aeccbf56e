"""Devices to frames."""
