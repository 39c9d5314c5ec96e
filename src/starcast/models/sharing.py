"""Share fits between a blend and its inputs, beneath their public methods.

Blends and the runner both fit through `fitted`. Inside `with sharing(store)` that returns a
stand-in, which does the work only for questions that the store cannot answer.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from starcast import cluster
from starcast.cache import cached, is_cached
from starcast.data.arrays import pairs_of
from starcast.data.ratings import Pairs, Ratings
from starcast.models.base import Learner
from starcast.parallel import map_jobs

Timed = tuple[Any, float]


class Store:
    """Results with the seconds that they took: in memory, and also in the cache if `on_disk`."""

    def __init__(self, on_disk: bool = False) -> None:
        self.on_disk, self.memory, self.spared = on_disk, dict[str, Timed](), 0.0

    def __contains__(self, key: object) -> bool:
        return repr(key) in self.memory or (self.on_disk and is_cached(key))

    def clock(self) -> float:
        """Runs as if nothing were reused, so that a blend's time includes its inputs'."""
        return time.perf_counter() + self.spared

    def timed(self, work: Callable[[], Any]) -> Timed:
        started = self.clock()
        return work(), self.clock() - started

    def get(self, key: object, work: Callable[[], Timed]) -> Any:
        started = self.clock()
        if repr(key) not in self.memory:
            self.memory[repr(key)] = cached(key, work) if self.on_disk else work()
        value, seconds = self.memory[repr(key)]
        self.spared += started + seconds - self.clock()
        return value


_store: ContextVar[Store | None] = ContextVar("store", default=None)


@contextmanager
def sharing(store: Store) -> Iterator[None]:
    token = _store.set(store)
    try:
        yield
    finally:
        _store.reset(token)


class SharedFit:
    """Stands for `learner.fit(ratings)`."""

    def __init__(self, learner: Learner, ratings: Ratings, store: Store) -> None:
        self.learner, self.ratings, self.store = deepcopy(learner), ratings, store

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "model":
            raise AttributeError(name)
        return getattr(self.model, name)

    @cached_property
    def model(self) -> Any:
        def fit() -> Learner:
            with sharing(self.store):
                return deepcopy(self.learner).fit(self.ratings)

        if not self.learner.slow_to_fit:
            return fit()
        key = self.learner, self.ratings.fingerprint
        return self.store.get(key, lambda: self.store.timed(fit))

    def key(self, pairs: Pairs) -> tuple:
        pairs = pairs if self.learner.reads_times else pairs.untimed
        return self.learner, self.ratings.fingerprint, pairs.pairs_fingerprint

    def outputs(self, X: Any) -> pd.DataFrame:
        pairs = pairs_of(X)
        if self.learner.slow_to_fit:
            _ = self.model  # Its time is stored with it, and must not count again with each output.
        return self.store.get(
            self.key(pairs), lambda: self.store.timed(lambda: self.model.outputs(pairs))
        )

    def predict(self, X: Any) -> np.ndarray:
        return self.outputs(X)["prediction"].to_numpy()


def fitted(learner: Learner, ratings: Ratings) -> Any:
    """A fitted copy of the learner, or its stand-in."""
    store = _store.get()
    if store is None or not is_ours(learner):  # We cannot tell when a user's class is edited.
        return deepcopy(learner).fit(ratings)
    return SharedFit(learner, ratings, store)


def prefetch(learners: Iterable[Learner], ratings: Ratings, pairs: Pairs) -> None:
    """If there is a cluster, have it answer for these learners side by side."""
    store = _store.get()
    if store is None or not cluster.in_use():
        return
    fits = [SharedFit(each, ratings, store) for each in _leaves(learners) if is_ours(each)]
    waiting = list({repr(fit.learner): fit for fit in fits if fit.key(pairs) not in store}.values())
    if len(waiting) > 1:  # One alone is better served by spreading its similarity blocks.
        spared, started = store.spared, time.perf_counter()
        jobs = map_jobs(_answer, (ratings, pairs), [fit.learner for fit in waiting], "Models")
        for key, result in (entry for entries in jobs for entry in entries):
            store.get(key, lambda result=result: result)  # type: ignore[misc]
        store.spared = spared - (time.perf_counter() - started)  # Counted when they are asked for.


def _answer(shared: tuple[Ratings, Pairs], learner: Learner) -> list[tuple[tuple, Timed]]:
    """On a worker: the entries that the client's store would have made."""
    ratings, pairs = shared
    fit = SharedFit(learner, ratings, Store())
    fit.outputs(pairs)
    keys = [fit.key(pairs), fit.key(pairs)[:2]]
    return [(key, fit.store.memory[repr(key)]) for key in keys if key in fit.store]


def _leaves(learners: Iterable[Learner]) -> Iterator[Learner]:
    for learner in learners:
        inputs = learner.get_params(deep=False).get("inputs")
        yield from _leaves(inputs.values()) if inputs else [learner]


def is_ours(learner: Learner) -> bool:
    """Whether its results may be cached."""
    own = type(learner).__module__.startswith("starcast.")
    return own and all(map(is_ours, learner.parts().values()))
