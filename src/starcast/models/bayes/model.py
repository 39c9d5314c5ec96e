"""The Bayesian model: its settings, its fit and its forecasts."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from starcast.data.ratings import Pairs, Ratings
from starcast.data.split import LatestSplit, Splitter, TemporalSplit, sample_users, splitter_for
from starcast.errors import unknown
from starcast.models.base import Model, is_count, require
from starcast.models.bayes import forecast, saving
from starcast.models.bayes.features import facts_of
from starcast.models.bayes.newcomers import KEPT_DRAWS, Draw, fold_in
from starcast.models.bayes.posterior import Average, Posterior
from starcast.models.bayes.sampler import Chain, Sampler
from starcast.models.bayes.stand_ins import OTHER, Unrated, learn_unrated, newcomer_scores
from starcast.models.bayes.untimed import Untimed, expected_effects, variance_by_user
from starcast.models.kernels.sparse import row_dots
from starcast.models.schema import Fields
from starcast.models.spaces import Space
from starcast.parallel import progress, serial_blas

# For each effort: up to this many ratings, this rank and this many sweeps. With its bias, a vector
# of these ranks fills whole SIMD registers.
PLANS = {
    "standard": [(3e5, 31, 220), (3e6, 63, 320), (np.inf, 127, 80)],
    "quick": [(3e6, 15, 60), (np.inf, 31, 30)],
}
# With more ratings, a fit that is only for validation has half the sweeps.
HALVED_ABOVE = 3e6
# Asked without a time, and with no split in time to go by, the model hedges: it takes this to be
# the chance that the rating is yet to come, and not a gap in the user's past.
HEDGE = 0.1
# The small fit that calibrates the intervals has at most this many ratings, factors and sweeps.
PILOT_ROWS, PILOT_RANK, PILOT_SWEEPS = 100_000, 7, 24
PILOT_LEAST = 1000  # Fewer ratings would teach it only noise.


class Bayes(Model):
    """latent score = b_u + b_i + p_u·q_i + time effects + noise, averaged over the posterior.

    The rating is the latent score itself on a continuous scale, and otherwise the level that it
    falls into. The outputs `low` and `high` bound a 90% interval, and `like` is the chance of a
    rating in the top quarter of the scale. The switches exist to show what each idea is worth.

    effort ("standard"): or "quick". With the size of the data, it sets the rank and the sweeps.
    rank (None): the length of p_u and q_i, in place of that choice.
    sweeps (None): rounds of the Gibbs sampler, likewise.
    implicit (True): whom or what someone rated enters their prior, as in SVD++.
    catalogue (True): genres, years and any other facts about users and items enter their priors.
    heteroscedastic (True): each user and item scales the noise.
    ordinal (True): on a scale with few levels, each user has thresholds between them.
    times (True): time effects, for the day, the item's era and the user's sessions.
    split (None): the splitter by which the model will be judged, or its name. If it splits in time,
        a pair without a time is taken to be about the future, as is any after the last rating.
    seed (0): fixes the draws.
    """

    slow_to_fit = True

    effort: str = "standard"
    rank: int | None = None
    sweeps: int | None = None
    implicit: bool = True
    catalogue: bool = True
    heteroscedastic: bool = True
    ordinal: bool = True
    times: bool = True
    split: Splitter | str | None = None
    seed: int = 0

    def check_settings(self) -> None:
        if self.effort not in PLANS:
            raise unknown("effort", self.effort, PLANS)
        whole = all(each is None or is_count(each) for each in (self.rank, self.sweeps))
        require(whole, self, "rank and sweeps must be whole numbers above 0")

    @property
    def reads_times(self) -> bool:
        return self.times

    def search_space(self) -> Space:
        """The penalties are learnt with the rest, which leaves little to tune."""
        ranks = [None, 7, 15, 31, 63, 127]
        return Space({"rank": ranks, "implicit": [True, False], "ordinal": [True, False]})

    def plan(self, ratings: Ratings) -> tuple[int, int]:
        """The rank and the number of sweeps."""
        rank, sweeps = next(plan[1:] for plan in PLANS[self.effort] if len(ratings) <= plan[0])
        # Few ratings, or few for each user and item, cannot support many factors.
        members = np.count_nonzero(ratings.user_counts) + np.count_nonzero(ratings.item_counts)
        rank = max(1, min(rank, int(len(ratings) ** 0.5 / 9), int(4 * len(ratings) // members)))
        return self.rank or rank, self.sweeps or sweeps

    def for_validation(self, ratings: Ratings) -> Self:
        if self.sweeps or self.effort == "quick" or len(ratings) <= HALVED_ABOVE:
            return self
        return replace(self, sweeps=self.plan(ratings)[1] // 2)

    def learn(self, ratings: Ratings) -> None:
        with serial_blas():
            self.future_aims_ = self._calibrated_aims(ratings)
            self._learn_the_unseen(ratings, self._sample(ratings))

    def _sample(self, ratings: Ratings) -> np.ndarray:
        """Set the posterior, and return how much each user's time effects vary."""
        rank, sweeps = self.plan(ratings)
        burn_in = burn_in_of(sweeps)
        keep = np.linspace(sweeps, (burn_in + sweeps) // 2 or 1, KEPT_DRAWS).round()
        sampler = self.start_sampler(ratings, rank)
        chain, draws = sampler.chain, []
        average = Average(chain)
        for sweep in progress(range(1, sweeps + 1), "Gibbs sweeps"):
            sampler.sweep(burn_in)
            if sweep <= burn_in:
                continue
            average.add()
            sampler.time_effects.keep()
            if sweep in keep:
                draw = Draw.of(sampler, self.implicit)
                draws.append((draw, chain.items.vectors[:, :-1].astype("f2")))
        self.time_effects_ = sampler.time_effects.average(average.count)
        time_variance = variance_by_user(sampler.time_effects.total, chain.users.starts)
        del sampler  # Its priors would add to the peak in memory, which comes next.
        self.posterior_ = average.posterior()
        factors, counts = self.posterior_.items.factors[:-1], chain.items.counts
        self.draws_ = [draw.aligned(own, factors, counts) for draw, own in draws]
        return time_variance

    def start_sampler(self, ratings: Ratings, rank: int) -> Sampler:
        """The sampler before its first sweep, on ratings whose ids have been indexed."""
        self.deviation_, self.liked_from_ = float(ratings.rating.std()) or 1.0, ratings.liked_from
        self.levels_ = ratings.levels if self.ordinal and np.ptp(ratings.rating) else None
        return Sampler(
            self._chain(ratings, rank),
            {kind: facts_of(ratings, kind, self.catalogue).of_rated() for kind in OTHER},
            implicit=self.implicit,
            heteroscedastic=self.heteroscedastic,
            times=self.times,
        )

    def _splitter(self, ratings: Ratings) -> Splitter:
        return splitter_for(self.split, ratings, self.seed)

    def _learn_the_unseen(self, ratings: Ratings, time_variance: np.ndarray) -> None:
        """Work out what to expect of unknown times, users and items."""
        in_time = isinstance(self._splitter(ratings), TemporalSplit | LatestSplit)
        self.ahead_ = 1.0 if in_time and self.split is not None else HEDGE
        self.last_time_ = None if ratings.time is None else int(ratings.time.max())
        self.untimed_: Untimed | None = None
        self.unrated_: dict[str, Unrated] = {}

        def residuals(rows: Ratings, timed: bool = False) -> np.ndarray:
            pairs = rows.pairs() if timed else rows.untimed
            prediction = self._forecast(pairs, self._scores(pairs), ahead=0)[:, 0]
            return (rows.rating - prediction) / self.deviation_

        users, items = (np.column_stack([s.factors, s.bias])[:-1] for s in self.posterior_[:2])
        if self.time_effects_.families:
            learnt = self.posterior_, self.time_effects_, time_variance
            self.untimed_ = expected_effects(ratings, *learnt, partial(residuals, timed=True))
            users[:, -1] += self.untimed_.mean[:-1]
            items[:, -1] += self.untimed_.item_mean[:-1]
        vectors = {"user": users, "item": items}
        facts = {kind: facts_of(ratings, kind, self.catalogue) for kind in OTHER}
        self.unrated_ = {
            kind: learn_unrated(ratings, kind, each, vectors, residuals, self.ahead_, self.seed)
            for kind, each in facts.items()
        }

    def _calibrated_aims(self, ratings: Ratings) -> np.ndarray:
        """The coverage to aim for in the future: if both ids are known, and if one is not.

        A small fit on the older ratings shows how often its intervals miss the newer ones.
        """
        aims = np.full(2, forecast.COVERAGE)
        sample = sample_users(ratings, PILOT_ROWS, self.seed)
        if len(sample) < PILOT_LEAST or not sample.has_history:
            return aims
        splitter = self._splitter(ratings)
        if isinstance(splitter, LatestSplit):
            older, newer = splitter.hold_out(sample)
        else:
            older, newer = next(TemporalSplit().parts(sample))
        rank, sweeps = self.plan(ratings)
        pilot = replace(self, rank=min(rank, PILOT_RANK), sweeps=min(sweeps, PILOT_SWEEPS))
        pilot.split, pilot.future_aims_ = "temporal", aims
        older = pilot.index_ids(older)
        pilot._learn_the_unseen(older, pilot._sample(older))
        pairs = pilot.encode(newer.untimed)

        def aim_for(rows: np.ndarray) -> float:
            asked, rating = pairs.take(rows), newer.rating[rows]
            scores = pilot._scores(asked)

            def covered(aim: float) -> np.ndarray:
                pilot.future_aims_ = np.full(2, aim)
                _, low, high, _ = pilot._forecast(asked, scores, ahead=1).T
                return (low <= rating) & (rating <= high)

            return forecast.calibrated(covered, newer.user[rows])

        return np.array([aim_for(~_is_cold(pairs)), aim_for(_is_cold(pairs))])

    def estimate(self, pairs: Pairs) -> pd.DataFrame:
        """Beside the forecast, `untimed` is the prediction for a rating whose time is unknown."""
        with serial_blas():  # Once, where each step of a short call would do it.
            scores = self._scores(pairs)
            table = untimed = self._forecast(replace(pairs, time=None), scores, self.ahead_)
        if pairs.time is not None and self.times:
            table = self._forecast(pairs, scores, self.ahead_)
            if self.last_time_ is not None and (later := pairs.time > self.last_time_).any():
                future = replace(pairs.take(later), time=None)
                table[later] = self._forecast(future, self._scores(future, True), 1)
        values = np.column_stack([table, untimed[:, 0].clip(*self.scale_)])
        return pd.DataFrame(values, columns=forecast.WITH_UNTIMED.view(), copy=False)

    def _scores(self, pairs: Pairs, future: bool = False) -> np.ndarray:
        """Mean latent scores, without time effects."""
        (users, items, _), u, i = self.posterior_, pairs.user, pairs.item
        scores = row_dots(users.factors, items.factors, u, i) + users.bias[u] + items.bias[i]
        if self.unrated_ and (cold := _is_cold(pairs)).any():
            known = {"user": (users.factors, users.bias), "item": (items.factors, items.bias)}
            scores[cold] = newcomer_scores(pairs.take(cold), known, self.unrated_, future)
        return scores

    def _forecast(self, pairs: Pairs, scores: np.ndarray, ahead: float) -> np.ndarray:
        """`ahead` is the chance that a rating without a time is yet to come."""
        (users, items, thresholds), u, i = self.posterior_, pairs.user, pairs.item
        shift, time_variance = self.time_effects_.effect(pairs)
        if self.untimed_ is not None and pairs.time is None:
            shift = self.untimed_.effect(u, i, ahead)
            past = np.where(u < 0, time_variance, self.untimed_.variance[u])
            time_variance = ahead * time_variance + (1 - ahead) * past
        elif self.untimed_ is not None:
            # A stand-in's bias already includes its time effects.
            shift = np.where(u < 0, self.untimed_.item_mean[i], shift)
        variance = users.noise[u] * items.noise[i] + users.variance[u] + items.variance[i]
        centre, deviation = scores + shift, np.sqrt(variance + time_variance)
        aims = forecast.COVERAGE + ahead * (self.future_aims_ - forecast.COVERAGE)
        aim = np.where(_is_cold(pairs), aims[1], aims[0])
        if thresholds is not None and self.levels_ is not None:
            return forecast.ordinal(
                centre, deviation, u, thresholds, self.levels_, self.liked_from_, aim
            )
        centre, deviation = self.mean_ + self.deviation_ * centre, self.deviation_ * deviation
        return forecast.continuous(centre, deviation, self.scale_, self.liked_from_, aim)

    def renumbered(self, users: np.ndarray, items: np.ndarray) -> Self:
        """A copy whose time levels and offsets are those of these codes. −1 is nobody known.

        The caller sets the vocabularies and the posterior to match.
        """
        other, codes = copy(self), {"user": np.append(users, -1), "item": np.append(items, -1)}
        if self.untimed_ is not None:
            other.untimed_ = self.untimed_.take(codes["user"], codes["item"])
        other.unrated_ = {
            kind: each.for_partners(codes[OTHER[kind]]) for kind, each in self.unrated_.items()
        }
        return other

    def fold_in(self, ratings: Ratings) -> Self:
        """A model of these users in place of the training users, with no retraining."""
        ratings = ratings.take(self.encode(ratings).item >= 0).compact()
        require(len(ratings) > 0, self, "it knows none of the items that the newcomers rated")
        chain = self._chain(ratings, len(self.draws_[0].basis))
        folded = self.renumbered(np.full(len(ratings.users), -1), np.arange(len(self.items_)))
        known = self.items_.get_indexer(ratings.items)
        with serial_blas():
            folded.posterior_ = fold_in(chain, known, self.draws_, self._untimed_posterior())
        folded.users_, folded.untimed_ = ratings.users, None
        folded.time_effects_ = self.time_effects_._replace(families=[])
        return folded

    def _untimed_posterior(self) -> Posterior:
        """The posterior with each item's mean time effect in its bias."""
        items = self.posterior_.items
        extra = 0 if self.untimed_ is None else self.untimed_.item_mean
        return self.posterior_._replace(items=items._replace(bias=items.bias + extra))

    def state(self) -> dict[str, Any]:
        return {
            "deviation": self.deviation_,
            "liked_from": self.liked_from_,
            "levels": self.levels_,
            "posterior": saving.posterior_fields(self.posterior_),
            "time_effects": saving.time_effect_fields(self.time_effects_),
            "untimed": None if self.untimed_ is None else saving.untimed_fields(self.untimed_),
            "unrated": {kind: saving.unrated_fields(each) for kind, each in self.unrated_.items()},
            "ahead": self.ahead_,
            "last_time": self.last_time_,
            "future_aims": self.future_aims_,
            "draws": [saving.draw_fields(draw) for draw in self.draws_],
        }

    def restore(self, saved: Fields) -> None:
        self.deviation_ = saved.number("deviation", above=0)
        self.liked_from_ = saved.number("liked_from")
        self.levels_ = saved.array("levels", "f4", None) if "levels" in saved else None
        levels = 0 if self.levels_ is None else len(self.levels_)
        valid = self.levels_ is None or (levels > 1 and np.all(np.diff(self.levels_) > 0))
        saved.check(valid, "levels", "do not rise")
        users, items = len(self.users_), len(self.items_)
        self.posterior_ = saving.read_posterior(saved.part("posterior"), users, items, levels)
        self.time_effects_ = saving.read_time_effects(saved.part("time_effects"))
        self.draws_ = [saving.read_draw(d, self.posterior_, levels) for d in saved.parts("draws")]
        saved.check(len({draw.basis.shape for draw in self.draws_}) == 1, "draws", "differ in rank")
        self._restore_the_unseen(saved, users, items)

    def _restore_the_unseen(self, saved: Fields, users: int, items: int) -> None:
        """A model from version 1 has none of these fields."""
        self.untimed_, self.unrated_, self.last_time_ = None, {}, None
        self.ahead_, self.future_aims_ = 0.0, np.full(2, forecast.COVERAGE)
        if "untimed" in saved:
            self.untimed_ = saving.read_untimed(saved.part("untimed"), users, items)
        if "last_time" in saved:
            self.last_time_ = int(saved.number("last_time"))
        if "ahead" in saved:
            self.ahead_ = saved.number("ahead")
            saved.check(0 <= self.ahead_ <= 1, "ahead", "is out of range")
            self.future_aims_ = saved.array("future_aims", "f8", 2, least=0)
            saved.check(self.future_aims_.max() < 1, "future_aims", "is out of range")
        if "unrated" in saved and (unrated := saved.part("unrated")).values:
            size = self.posterior_.users.factors.shape[1] + 1
            for kind, partners in (("user", items), ("item", users)):
                self.unrated_[kind] = saving.read_unrated(unrated.part(kind), partners, size)

    def item_map(self) -> np.ndarray:
        """Each item's place on the two strongest factors."""
        return self.posterior_.items.factors[:-1, :2]

    def _chain(self, ratings: Ratings, rank: int) -> Chain:
        return Chain(ratings, rank, self.levels_, (self.mean_, self.deviation_), self.seed)


def _is_cold(pairs: Pairs) -> np.ndarray:
    return (pairs.user < 0) | (pairs.item < 0)


def burn_in_of(sweeps: int) -> int:
    """How many sweeps pass before averaging starts."""
    return min(sweeps // 3, 8 + sweeps // 12)
