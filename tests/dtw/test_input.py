"""Any real array gives the result of its float64 copy; anything else an error that names it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import cases
import warpmatch as wm

TABLE = np.random.default_rng(0).integers(0, 100, (5, 12)).astype(float)
NAN = np.nan


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


def field_of_records(array):
    records = np.zeros(array.shape, "u1,f8")
    records["f1"] = array
    return records["f1"]


@pytest.mark.parametrize(
    "convert",
    [
        *(lambda a, t=t: a.astype(t) for t in ["u1", "i2", "u8", "f2", ">f4", ">f8", "g", object]),
        np.ndarray.tolist,
        np.asfortranarray,
        np.ma.array,
        unaligned,
        field_of_records,
        lambda a: np.flip(np.flip(a).copy()),
        lambda a: np.repeat(a, 3, axis=-1)[..., ::3],
        lambda a: np.broadcast_to(a, a.shape),
        lambda a: pd.Series(a, index=range(7, 19)) if a.ndim == 1 else pd.DataFrame(a),
        lambda a: (pd.Series if a.ndim == 1 else pd.DataFrame)(a).convert_dtypes(),
    ],
)
def test_any_real_array(convert):
    assert wm.dtw(convert(TABLE[0]), convert(TABLE[1])) == wm.dtw(TABLE[0], TABLE[1])
    assert wm.dtw(convert(TABLE.T), TABLE.T[::-1]) == wm.dtw(TABLE.T.copy(), TABLE.T[::-1].copy())
    for collection in (convert(TABLE), [convert(row) for row in TABLE]):
        assert np.array_equal(wm.pairwise(collection), wm.pairwise(TABLE))
    assert (
        wm.search(convert(TABLE[0]), convert(TABLE[1])).distance == wm.search(*TABLE[:2]).distance
    )


@pytest.mark.parametrize(
    "wrap", [tuple, iter, pd.Series, lambda rows: np.array(rows, dtype=object)]
)
def test_any_container_of_series(wrap):
    rows = [row[: 3 + k] for k, row in enumerate(TABLE)]
    assert np.array_equal(wm.pairwise(wrap(rows)), wm.pairwise(rows))


def test_inputs_are_never_written_to_and_an_alignment_keeps_its_own():
    x = np.array([1, NAN, 3, 7])
    alignment = wm.align(x, x, missing="interpolate", z_normalize=True)
    assert np.array_equal(x, [1, NAN, 3, 7], equal_nan=True)
    x[:] = 0
    assert pickle.loads(pickle.dumps(alignment)).x_warped.tolist() == [1, 2, 3, 7]


@pytest.mark.parametrize(
    "gappy",
    [
        [NAN, 1, NAN, NAN, 7, NAN],
        [None, 1, None, None, 7, None],
        [np.ma.masked, 1, np.ma.masked, np.ma.masked, 7, np.ma.masked],
        np.ma.masked_equal([0, 1, 0, 0, 7, 0], 0),
        pd.Series([None, 1, None, None, 7, None], dtype="Int64"),
    ],
)
def test_missing_values(gappy):
    y = [0, 2, 4, 9]
    assert wm.dtw(gappy, y, missing="drop") == wm.dtw([1, 7], y)
    assert wm.pairwise([gappy, y], missing="interpolate")[0, 1] == wm.dtw([1, 1, 3, 5, 7, 7], y)
    with pytest.raises(ValueError, match=r"x has a missing value \(NaN\) at position 0"):
        wm.dtw(gappy, y)


def test_dropping_takes_the_whole_point_before_the_other_preparation():
    x = cases.walks((2, 9, 2))
    gappy = np.insert(x[0], [2, 9], [[NAN, 1], [1, NAN]], axis=0)
    options = {"z_normalize": True, "derivative": True, "cost": "cosine"}
    assert wm.dtw(gappy, x[1], missing="drop", **options) == wm.dtw(*x, **options)


def test_channels_first():
    X = cases.walks((3, 20, 2))
    flipped = X.swapaxes(1, 2)
    for collection in (flipped, list(flipped)):
        assert np.array_equal(wm.pairwise(collection, time_axis=1), wm.pairwise(X))
        with pytest.raises(ValueError, match="time_axis=1"):
            wm.pairwise(collection)
    assert wm.dtw(*flipped[:2], time_axis=1) == wm.dtw(*X[:2]) != wm.dtw(*flipped[:2], time_axis=0)
    with pytest.raises(ValueError, match="time_axis=1"):
        wm.dtw(*flipped[:2])
    assert wm.dtw(X[0, :1], X[1]) > 0  # One short series is no sign of it.


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        ([], ValueError, "is empty"),
        (np.empty((3, 0)), ValueError, "is empty"),
        ([1, 2, NAN], ValueError, "NaN. at position 2"),
        ([1, -np.inf], ValueError, "infinite value at position 1"),
        ([1, 1e200], ValueError, "1e140 at position 1"),
        ([1, 10**400], TypeError, "position 1"),
        ([1, 2j], TypeError, "complex.*position 1"),
        (np.array([1, np.complex64(2j)], dtype=object), TypeError, "position 1"),
        ([1, "2"], TypeError, "text.*position 1"),
        (pd.Series(["1", "2"]), TypeError, "position 0"),
        (np.array(["2020-01-01"], "M8[D]"), TypeError, "datetime"),
        (np.ones((4, 2)), ValueError, "2 channels where 1"),
        (np.ones((4, 2, 2)), ValueError, "shape"),
        (3.0, ValueError, "shape"),
        ([[1, 2], [3]], ValueError, "ragged"),
        (sparse.csr_array(np.eye(2)), TypeError, "sparse"),
    ],
)
def test_a_bad_series_is_named(bad, error, message):
    for function in (wm.dtw, wm.align):
        with pytest.raises(error, match=f"^y .*{message}"):
            function([1, 2, 3], bad)
    with pytest.raises(error, match=rf"^Y\[1\] .*{message}"):
        wm.pairwise([[1, 2, 3]], [[1, 2], bad])


def test_the_first_flaw_of_a_large_collection_is_the_one_named():
    X = np.zeros((3000, 100, 2))
    X[1500, 7, 1] = X[1700:, 0, 0] = NAN
    with pytest.raises(ValueError, match=r"X\[1500\] .* position 7, channel 1"):
        wm.pairwise(X)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([], "no series"),
        ([1, 2, 3], r"pass \[X\]"),
        (np.ones(3), r"pass \[X\]"),
        ({"a": [1]}, "dict"),
        ("abc", "text"),
        (None, "shape"),
        (sparse.dok_array((2, 2)), "sparse"),
        ([[NAN, NAN]], "only missing"),
    ],
)
def test_a_bad_collection_is_named(X, message):
    with pytest.raises((TypeError, ValueError), match=f"^X.*{message}"):
        wm.pairwise(X, missing="drop")


def test_the_largest_values_and_weights_do_not_overflow():
    x, heavy = np.full(1000, 1e140), wm.StepPattern([(1, 1, 1e6)])
    assert wm.dtw(x, -x, step=heavy) == pytest.approx(2e140 * np.sqrt(999e6 + 1))
    with pytest.raises(ValueError, match="overflows float32"):
        wm.pairwise([x, -x], dtype=np.float32)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"windw": 3}, "unknown option 'windw'; did you mean 'window'"),
        ({"window": 1.0}, "below 1"),
        ({"window": -1}, "radius must be at least 0"),
        ({"window": True}, "window must be"),
        ({"window": [1]}, "window must be"),
        ({"window": NAN}, "radius must be finite"),
        ({"cost": "l2"}, "cost must be one of"),
        ({"step": "symmetric3"}, "step must be one of"),
        ({"penalty": -1}, "penalty"),
        ({"penalty": None}, "penalty"),
        ({"root": "yes"}, "root"),
        ({"time_axis": 2}, "time_axis"),
        ({"soft": 0}, "soft"),
        ({"max_distance": NAN}, "max_distance"),
        ({"soft": 1, "root": True}, "soft=1 cannot go with root=True"),
        ({"soft": 1, "step": "symmetric2"}, "soft=1 cannot go with step"),
        ({"open_end": True, "window": 2}, "open_end=True cannot go with window=2"),
        ({"open_begin": True, "open_end": True, "step": "symmetric2"}, "asymmetric"),
        ({"channels": "independent", "normalize": "path"}, "channels=.* cannot go with normalize"),
        ({"normalize": "path_after_root", "cost": "euclidean"}, "needs root=True"),
        ({"window": wm.Band(1, "strict")}, "lengths [37] and [37].*at least 4"),
        ({"window": wm.Parallelogram()}, r"use Parallelogram\(5\) or a band"),
        ({"window": wm.Region([0], [3])}, "Region of 1 rows"),
        ({"window": wm.Region([0, 5, 5], [2, 7, 7])}, "each row must touch the next"),
        ({"step": "symmetricP2"}, "step pattern limits the slope"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"timeout": -1}, "timeout"),
        ({"progress": "bar"}, "progress"),
    ],
)
def test_a_bad_option_is_named(options, message):
    x, y = np.ones(3), np.ones(7)
    for function, given in [
        (wm.dtw, (x, y)),
        (wm.align, (x, y)),
        (wm.pairwise, ([x], [y])),
        (wm.nearest, ([x], [y])),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            function(*given, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wm.align([1], [1], soft=1), "soft=1 has no meaning in align"),
        (lambda: wm.align([1], [1], channels="independent"), "channels=.* no meaning in align"),
        (lambda: wm.pairwise(TABLE, cost=max), "callable cost"),
        (lambda: wm.pairwise(TABLE, condensed=True, step="asymmetric"), "step='asymmetric' makes"),
        (lambda: wm.pairwise(TABLE, condensed=True, open_end=True), "open_end=True makes"),
        (lambda: wm.pairwise(TABLE, TABLE, condensed=True), "Y=None"),
        (lambda: wm.pairwise(TABLE, dtype=int), "dtype"),
        (lambda: wm.pairwise(TABLE, precision="half"), "precision"),
        (lambda: wm.align_costs(TABLE, derivative=True), "derivative=True has no meaning"),
        (lambda: wm.align_costs([[0, NAN]]), "position 0, 1"),
        (lambda: wm.align_costs([1, 2]), "shape"),
        (lambda: wm.dtw([1], [1], cost=lambda a, b: NAN), r"x\[0\] and y\[0\]"),
        (lambda: wm.dtw([1], [1], cost=lambda a, b: "far"), "'far'"),
        (lambda: wm.dtw([1, 2], [1, 2, 3], derivative=True), "x has 2 points"),
        (lambda: wm.StepPattern([]), "1 to 255 moves"),
        (lambda: wm.StepPattern([(0, 0)]), "must advance"),
        (lambda: wm.StepPattern([(1, -1)]), "at least 0"),
        (lambda: wm.StepPattern([(1, 1, -2)]), "weight"),
        (lambda: wm.StepPattern([(1, 1)], "nm"), "normalization"),
        (lambda: wm.Region([2], [1]), "row 0"),
        (lambda: wm.Region([0.5], [1]), "integers"),
        (lambda: wm.Parallelogram(0.5), "slope"),
    ],
)
def test_what_has_no_meaning_is_refused_by_name(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_callable_costs_own_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        wm.dtw([1], [1], cost=lambda a, b: 1 // 0)


def test_out_and_dtype():
    expected = wm.pairwise(TABLE)
    for dtype in (np.float64, np.float32):
        out = np.empty((5, 5), dtype)
        assert wm.pairwise(TABLE, out=out) is out
        assert np.array_equal(out, expected.astype(dtype))
        assert np.array_equal(wm.pairwise(TABLE, dtype=dtype), out)
    assert wm.pairwise(TABLE[:1], condensed=True).shape == (0,)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.ones((5, 4)), "shape"),
        (np.ones((5, 5), int), "float64"),
        (np.ones((5, 10))[:, ::2], "contiguous"),
        (np.broadcast_to(np.ones((5, 5)), (5, 5)), "writeable"),
        ([[1]], "NumPy array"),
    ],
)
def test_a_bad_out_is_refused(out, message):
    with pytest.raises((TypeError, ValueError), match=f"^out .*{message}"):
        wm.pairwise(TABLE, out=out)


def test_a_refused_call_leaves_out_and_the_input_alone():
    square = np.ones((5, 5))
    with pytest.raises(ValueError, match="shares memory"):
        wm.pairwise(square, out=square)
    with pytest.raises(ValueError, match="no warping path"):
        wm.pairwise([*TABLE[:4], [1, 2]], window=wm.Parallelogram(), out=square)
    assert (square == 1).all()
