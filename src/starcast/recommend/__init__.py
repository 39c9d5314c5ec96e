"""From predictions to lists: rank, explain, take in newcomers, save and open."""

from starcast.recommend.recommender import Recommender

__all__ = ["Recommender"]
