"""Scores to incidents to Home Assistant."""
