"""Models made of other models."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import field
from typing import Any

import numpy as np
import pandas as pd

from starcast.data.ratings import Pairs, Ratings
from starcast.data.split import Splitter, sample_users, splitter_for
from starcast.models.base import Learner, Model, is_count, require
from starcast.models.schema import Fields
from starcast.models.sharing import fitted, prefetch
from starcast.models.spaces import Between, Space


def side_by_side(inputs: Mapping[str, Learner], pairs: Pairs) -> pd.DataFrame:
    """An input's prediction goes by its name, and its other outputs by `name: output`."""
    return pd.DataFrame(
        {
            name if column == "prediction" else f"{name}: {column}": values
            for name, each in inputs.items()
            for column, values in each.outputs(pairs).items()
        }
    )


class Blend(Model):
    """r̂ = a function of the outputs of other learners.

    inputs: the learners, by name. Their settings are addressed as `name__setting`.
    """

    inputs: dict[str, Learner] = field(default_factory=dict)

    def learn(self, ratings: Ratings) -> None:
        self.inputs_ = dict(self.fit_inputs(ratings))

    def fit_inputs(self, ratings: Ratings) -> Iterator[tuple[str, Learner]]:
        """One at a time, so that a caller need not hold them all."""
        for name, each in self.inputs.items():
            yield name, fitted(each, ratings)

    def estimate(self, pairs: Pairs) -> np.ndarray | pd.DataFrame:
        return self.combine(side_by_side(self.inputs_, pairs))

    def combine(self, table: pd.DataFrame) -> np.ndarray | pd.DataFrame:
        """The estimates, from the inputs' outputs."""
        raise NotImplementedError

    def parts(self) -> dict[str, Learner]:
        # scikit-learn allows any value for a setting until `fit`.
        return dict(self.inputs) if isinstance(self.inputs, Mapping) else {}

    def _set(self, name: str, value: Any) -> None:
        if name in self.parts():
            self.inputs = self.inputs | {name: value}
        else:
            super()._set(name, value)

    def state(self) -> dict[str, Any]:
        return {"inputs": {name: each.state() for name, each in self.inputs_.items()}}

    def restore(self, saved: Fields) -> None:
        inputs = saved.part("inputs")
        self.inputs_ = {
            name: self.restored(each, inputs.part(name)) for name, each in self.inputs.items()
        }


class Ensemble(Blend):
    """r̂ = (1 − p) · the first input + p · the second.

    p (0.7): the weight of the second input.
    """

    p: float = 0.7

    def check_settings(self) -> None:
        require(len(self.inputs) == 2 and 0 <= self.p <= 1, self, "give two inputs, and p in 0..1")

    def search_space(self) -> Space:
        ranges: dict[str, Between | list] = {"p": Between(0.0, 1.0)}
        for name, each in self.inputs.items():
            ranges |= each.search_space().within(name)
        return Space(ranges)

    def combine(self, table: pd.DataFrame) -> np.ndarray:
        first, second = (table[name].to_numpy() for name in self.inputs)
        return (1 - self.p) * first + self.p * second


class Stack(Blend):
    """A blend that learns how to combine, from ratings that its inputs did not see.

    The inputs are fitted without a hold-out, the stack learns from what they say about it, and the
    inputs are fitted again on everything. Inputs that read times deserve more trust when they are
    given one, so a second combination, `timed_`, is learnt for such questions.

    split (None): the splitter by which the stack will be judged, or its name. The hold-out is made
        in the same way. None is temporal for Netflix data, and otherwise random.
    hold_out_rows (1,000,000): a larger hold-out is cut down to a sample of its users.
    seed (0): fixes the hold-out.
    """

    split: Splitter | str | None = None
    hold_out_rows: int = 1_000_000
    seed: int = 0

    def check_settings(self) -> None:
        valid = bool(self.inputs) and is_count(self.hold_out_rows)
        require(valid, self, "give at least one input, and hold_out_rows above 0")

    def hold_out(self, ratings: Ratings) -> tuple[Ratings, Ratings]:
        """The ratings to fit the inputs on, and those to learn from."""
        require(len(ratings) >= 2, self, "a stack needs ratings to hold out")
        rest, held = splitter_for(self.split, ratings, self.seed).hold_out(ratings)
        return rest, sample_users(held, self.hold_out_rows, self.seed)

    def input_table(self, train: Ratings, pairs: Pairs) -> pd.DataFrame:
        """What the inputs say about these pairs, when they are fitted on `train`."""
        return self._input_tables(train, pairs)[0]

    def _input_tables(self, train: Ratings, *questions: Pairs) -> list[pd.DataFrame]:
        """A table for each way of asking about the same pairs, from one fit of each input."""
        first, answers = copy(self), []
        first.inputs = {name: each.for_validation(train) for name, each in self.inputs.items()}
        prefetch(first.inputs.values(), train, questions[0])
        for name, each in first.fit_inputs(train):
            fit = {name: each}
            if self.inputs.get(name, each).reads_times:
                answers.append([side_by_side(fit, pairs) for pairs in questions])
            else:
                answers.append([side_by_side(fit, questions[0])] * len(questions))
        return [pd.concat(tables, axis=1) for tables in zip(*answers, strict=True)]

    def learn(self, ratings: Ratings) -> None:
        rest, held = self.hold_out(ratings)
        self.timed_: Stack | None = None
        if self.reads_times and held.time is not None:
            untimed, timed = self._input_tables(rest, held.untimed, held.pairs())
            self.timed_ = copy(self)
            self.timed_.learn_to_combine(timed, held)
        else:
            untimed = self.input_table(rest, held.untimed)
        self.learn_to_combine(untimed, held)
        super().learn(ratings)

    def estimate(self, pairs: Pairs) -> np.ndarray | pd.DataFrame:
        combiner = self if self.timed_ is None or pairs.time is None else self.timed_
        return combiner.combine(side_by_side(self.inputs_, pairs))

    def state(self) -> dict[str, Any]:
        if self.timed_ is None:
            return super().state()
        timed = copy(self.timed_)
        timed.inputs_ = {}  # They are saved once.
        return super().state() | {"timed": timed.state()}

    def restore(self, saved: Fields) -> None:
        if hasattr(self, "inputs_"):  # This is the copy below, which needs only its combination.
            return
        super().restore(saved)
        self.timed_ = None
        if "timed" in saved:
            self.timed_ = copy(self)
            self.timed_.restore(saved.part("timed"))

    def learn_to_combine(self, table: pd.DataFrame, held: Ratings) -> None:
        """Set the state that `combine` needs."""
        raise NotImplementedError
