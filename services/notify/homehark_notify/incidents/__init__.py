"""Detections to incidents: one for each event, with its timers. Pure: time is passed in."""
