"""From a log of orders to the kinds of days, and the unusual ones.

Reading tables, DataFrames and the report need the `cli` extra. Clustering `Days` does not.
"""

from warpmatch.demand._cluster import cluster, read_days
from warpmatch.demand._days import Days
from warpmatch.demand._kinds import Kinds
from warpmatch.demand._result import Result

__all__ = ["Days", "Kinds", "Result", "cluster", "read_days"]
