"""Experiments that take a stack apart, and learn only its last stage."""

from copy import deepcopy

import numpy as np
import pandas as pd

from starcast.data.ratings import Ratings
from starcast.data.split import user_folds
from starcast.evaluation.trial import Run, Trial
from starcast.models.blends import Stack
from starcast.models.sharing import sharing

FOLDS, LARGE_FOLDS, LARGE_ABOVE = 3, 2, 700_000  # Half of so many rows is enough to learn from.


def last_stage(trial: Trial, stack: Stack) -> Stack:
    """The stack's way to combine, as learnt from all of the trial's held-out ratings."""
    return _learnt(stack, trial.train, _table(trial, stack), trial.held)


def cross_fit(trial: Trial, stack: Stack) -> Run:
    """Predict each fold of the held-out users with a last stage learnt from the other folds.

    This gives a stack a validation score without fitting its inputs a third time.
    """

    def predict() -> pd.DataFrame:
        table, parts = _table(trial, stack), []
        count = LARGE_FOLDS if len(trial.held) > LARGE_ABOVE else FOLDS
        folds = user_folds(trial.held, count, stack.seed + 1)
        for fold in np.unique(folds):
            inside = folds == fold
            learns = ~inside if len(folds) > 1 else inside
            learnt = _learnt(stack, trial.train, table[learns], trial.held.take(learns))
            outputs = learnt.checked(learnt.combine(table[inside].reset_index(drop=True)))
            parts.append(outputs.set_axis(np.flatnonzero(inside)))
        return pd.concat(parts).sort_index().reset_index(drop=True)

    store, key = trial.store, ("cross-fit", stack, trial.train.fingerprint, trial.held.fingerprint)
    return Run(*store.timed(lambda: store.get(key, lambda: store.timed(predict))))


def _table(trial: Trial, stack: Stack) -> pd.DataFrame:
    with sharing(trial.store):
        return stack.input_table(trial.train, trial.pairs)


def _learnt(stack: Stack, train: Ratings, table: pd.DataFrame, held: Ratings) -> Stack:
    stack = deepcopy(stack)
    stack.index_ids(train)
    stack.learn_to_combine(table.reset_index(drop=True), held)
    return stack
