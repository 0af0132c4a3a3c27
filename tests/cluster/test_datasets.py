import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import warpmatch as wm
from warpmatch.datasets import make_demand


def test_the_calendar():
    demand = make_demand(367, slot_minutes=60, random_state=0)
    assert demand.counts.shape == (367, 24)
    assert list(np.flatnonzero(demand.kinds[:21] == "rest") + 1) == [1, 6, 7, 13, 14, 20, 21]
    assert {day.weekday() for day in demand.dates[demand.kinds == "storm"].tolist()} == {2}
    assert (str(demand.dates[-1]), demand.kinds[-1]) == ("2025-01-01", "rest")


def test_a_seed_fixes_the_data():
    first, again, other = (make_demand(random_state=seed).counts for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_the_slot_length_does_not_change_the_volume():
    fine, coarse = (make_demand(200, slot_minutes=m, random_state=0).counts for m in (1, 1440))
    assert fine.sum() == pytest.approx(coarse.sum(), rel=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_agnes_finds_the_kinds_of_days_unaided(seed):
    demand = make_demand(random_state=seed)
    labels = wm.AGNES(window=wm.Parallelogram()).fit_predict(demand.counts)
    assert adjusted_rand_score(demand.kinds, labels) == 1


@pytest.mark.parametrize("bad", [{"n_days": 0}, {"slot_minutes": 7}, {"random_state": -1}])
def test_bad_parameters_are_refused_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make_demand(**bad)
