"""Agglomerative clustering of series."""

from warpmatch._agnes.estimator import AGNES

__all__ = ["AGNES"]
