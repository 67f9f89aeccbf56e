"""Vectors to scores, and the shipped models."""
