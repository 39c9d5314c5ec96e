"""Fit, score and compare: trials, metrics, intervals, tuning and ranking."""
