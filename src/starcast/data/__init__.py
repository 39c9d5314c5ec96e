"""Ratings, the readers that make them, and the ways to split them."""

from starcast.data.loading import load, load_pairs, load_test
from starcast.data.ratings import Pairs, Ratings
from starcast.data.split import Split

__all__ = ["Pairs", "Ratings", "Split", "load", "load_pairs", "load_test"]
