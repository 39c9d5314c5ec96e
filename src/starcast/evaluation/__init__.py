"""Fit, score and compare: trials, metrics, intervals, tuning and ranking."""

from starcast.evaluation.scoreboard import Scoreboard
from starcast.evaluation.trial import Trial

__all__ = ["Scoreboard", "Trial"]
