import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy.cluster import hierarchy
from scipy.stats import zscore

import warpmatch as wm
from warpmatch import plot
from warpmatch._extras import require

OF_ALIGNMENTS = [plot.costs, plot.lag, plot.matches, plot.warped]


def walks(*shape):
    return np.random.default_rng(0).normal(size=shape).cumsum(axis=1)


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


def texts(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


def picture(ax):
    """The table that `costs` drew, with x's points as rows."""
    return ax.images[0].get_array().filled(np.inf).T


def test_a_missing_extra_is_named_in_one_line():
    code = "import sys; sys.modules['matplotlib'] = None; import warpmatch.plot"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    last = "ImportError: this needs matplotlib: pip install 'warpmatch[plot]'"
    assert done.stderr.splitlines()[-1] == last


def test_a_broken_extra_keeps_its_own_error(tmp_path, monkeypatch):
    (tmp_path / "half_installed.py").write_text("import its_lost_part")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ModuleNotFoundError, match="its_lost_part"):
        require("half_installed", "plot")


@pytest.mark.parametrize("draw", OF_ALIGNMENTS)
@pytest.mark.parametrize(
    ("x", "y", "options"),
    [
        ([1], [1], {"window": 0}),
        ([0, 0, 0], [0, 0], {}),
        ([0, np.nan, 2, 3, 1], [0, 2, 3, np.nan, 1, 1], {"missing": "drop", "derivative": True}),
        (*walks(2, 3, 30), {"time_axis": 1, "window": wm.Parallelogram()}),
        ([1, 2], [0, 1, 2, 3], {"open_begin": True, "open_end": True}),
    ],
)
def test_odd_alignments_draw_on_the_given_axes(draw, x, y, options, ax):
    assert draw(wm.align(x, y, **options), ax=ax) is ax
    ax.figure.draw_without_rendering()


def test_without_axes_each_plot_gets_a_figure():
    alignment = wm.align([0, 1], [0, 1])
    first, second = plot.lag(alignment), plot.lag(alignment)
    assert first.figure is not second.figure
    pyplot.close("all")


@pytest.mark.parametrize("layout", ["constrained", "tight"])
def test_margins_and_title_stay_inside_the_figure(layout):
    figure = Figure(layout=layout)
    ax = plot.costs(wm.align(*1000 * walks(2, 50)), ax=figure.add_subplot(title="Title"))
    figure.draw_without_rendering()
    for part in [ax.title, *ax.child_axes]:
        assert all(figure.bbox.contains(*corner) for corner in part.get_tightbbox().corners())


def test_costs_shows_the_table_the_path_and_the_series(ax):
    x, y = [8, 9, 1], [2, 5, 4, 6]
    alignment = wm.align(x, y, cost="euclidean")
    below, beside, bar = plot.costs(alignment, ax=ax).child_axes
    assert picture(ax).tolist() == [[6, 9, 13, 15], [13, 10, 14, 16], [14, 14, 13, 18]]
    assert ax.lines[-1].get_xydata().tolist() == alignment.path.tolist()
    assert (below.lines[0].get_ydata().tolist(), beside.lines[0].get_xdata().tolist()) == (x, y)
    assert bar.get_ylabel() == "accumulated cost"


@pytest.mark.parametrize("lengths", [(100, 100), (70, 100), (100, 63)])
@pytest.mark.parametrize(
    "window",
    [3, 0.07, 10**30, wm.Band(40, "strict"), wm.Band(4, "slanted"), wm.Parallelogram(2.5)],
)
def test_the_window_is_drawn_around_the_cells_that_were_computed(lengths, window, ax):
    alignment = wm.align(*map(np.zeros, lengths), window=window)
    lower, upper, _ = plot.costs(alignment, ax=ax).lines
    j = np.arange(lengths[1])
    drawn = (lower.get_ydata()[:, None] < j) & (j < upper.get_ydata()[:, None])
    np.testing.assert_array_equal(drawn, np.isfinite(alignment.accumulated_costs()))


def test_a_region_is_drawn(ax):
    alignment = wm.align([0, 1, 2], [0, 0, 1, 2], window=wm.Region([0, 1, 3], [2, 3, 4]))
    lower, upper, _ = plot.costs(alignment, ax=ax).lines
    assert lower.get_ydata().tolist() == [-0.5, 0.5, 2.5]
    assert upper.get_ydata().tolist() == [1.5, 2.5, 3.5]


@pytest.mark.parametrize(
    "options", [{}, {"window": 30}, {"cost": "cosine"}, {"step": "symmetric2"}]
)
def test_a_large_table_is_sampled_exactly(options, ax):
    alignment = wm.align(*(walks(1, n)[0] for n in (599 * 17 + 1, 600)), **options)
    plot.costs(alignment, ax=ax)
    expected = alignment.accumulated_costs()[::17]
    np.testing.assert_array_equal(np.ma.filled(picture(ax), np.inf), expected)


def test_a_cost_matrix_has_a_table_but_no_series(ax):
    alignment = wm.align_costs([[1, -5, 5], [5, 1, 2]])
    assert picture(plot.costs(alignment, ax=ax)).tolist() == [[1, -4, 1], [6, -3, -2]]
    ax.figure.draw_without_rendering()
    with pytest.raises(ValueError, match="no series"):
        plot.matches(alignment)


@pytest.mark.parametrize("draw", OF_ALIGNMENTS)
def test_long_series_take_little_memory_and_few_points(draw, ax):
    alignment = wm.align(*walks(2, 100_000), window=100)
    tracemalloc.start()
    draw(alignment, ax=ax)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6
    lines = [line for panel in [ax, *ax.child_axes] for line in panel.lines]
    assert max(len(line.get_xdata()) for line in lines) <= 4000


def test_thinning_keeps_a_spike_beside_a_gap(ax):
    x = np.zeros(50_001)
    x[[12_345, 12_346, 49_999]] = 7, np.nan, -3
    plot.matches(wm.align(x, x, window=1, missing="drop"), ax=ax)
    drawn = ax.lines[0].get_xydata().tolist()
    assert [12_345, 7] in drawn
    assert [49_999, -3] in drawn


def test_matches_join_the_matched_points_of_a_channel(ax):
    x, y = walks(2, 20, 3)
    alignment = wm.align(x, y)
    plot.matches(alignment, channel=2, offset=10, ax=ax)
    wanted = [[[i, x[i, 2]], [j, y[j, 2] - 10]] for i, j in alignment.path]
    np.testing.assert_array_equal(ax.collections[0].get_segments(), wanted)


def test_series_aligned_by_their_z_scores_are_drawn_as_those(ax):
    x, y = walks(2, 20) * [[1], [1000]]
    x[4] = np.nan
    before, _ = plot.warped(wm.align(x, y, z_normalize=True, missing="drop"), ax=ax).child_axes
    drawn = [line.get_ydata() for line in before.lines]
    np.testing.assert_allclose(drawn, zscore([x, y], axis=1, nan_policy="omit"))


def test_the_dendrogram_has_scipys_leaves_and_heights(ax):
    model = wm.AGNES(4).fit(walks(30, 12))
    theirs = hierarchy.dendrogram(model.linkage_matrix_, no_plot=True)
    assert texts(plot.dendrogram(model, ax=ax)) == theirs["ivl"]
    corners = {(10 * x + 5, y) for line in ax.collections[0].get_segments() for x, y in line[:2]}
    assert corners == set(zip(np.ravel(theirs["icoord"]), np.ravel(theirs["dcoord"]), strict=True))
    for label in ax.get_xticklabels():
        assert label.get_color() == f"C{model.labels_[int(label.get_text())]}"


@pytest.mark.parametrize("count", [2, 5, 12])
def test_the_cut_crosses_one_branch_for_each_cluster(count, ax):
    plot.dendrogram(wm.AGNES(count).fit(walks(12, 9)), ax=ax)
    cut = ax.lines[0].get_ydata()[0]
    assert sum(a[1] < cut < b[1] for a, b, _ in ax.collections[0].get_segments()) == count


def test_the_cut_is_at_the_threshold(ax):
    plot.dendrogram(wm.AGNES(distance_threshold=2).fit([[0], [1], [50]]), ax=ax)
    assert ax.lines[0].get_ydata()[0] == 2


def test_a_deep_tree_accounts_for_every_series(ax):
    chain = np.arange(1200.0)[:, None] ** 2
    model = wm.AGNES(3, linkage="single").fit(chain)
    plot.dendrogram(model, ax=ax)
    sizes = [int(t.strip("()").replace(",", "")) if t[0] == "(" else 1 for t in texts(ax)]
    assert (len(sizes), sum(sizes)) == (50, 1200)
    plot.dendrogram(model, max_leaves=1200, ax=ax)
    assert (len(ax.collections[1].get_segments()), texts(ax)) == (2 * 1199, [])


def test_names_are_not_read_as_formulas(ax):
    plot.dendrogram(wm.AGNES().fit([[1, 1], [1, 1]]), [r"$\nope$", "$1 to $2"], ax=ax)
    ax.figure.draw_without_rendering()
    assert texts(ax) == [r"$\nope$", "$1 to $2"]


def test_clusters_draws_members_and_medoids(ax):
    X = walks(40, 2, 15)
    model = wm.AGNES(3, dtw_options={"time_axis": 1}).fit(X)
    plot.clusters(model, X, only=1, channel=1, max_members=40, ax=ax)
    members = np.array(ax.collections[0].get_segments())[:, :, 1]
    np.testing.assert_array_equal(members, X[model.labels_ == 1, 1])
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), X[model.medoid_indices_[1], 1])


def test_the_series_behind_a_precomputed_matrix_take_their_own_options(ax):
    X, options = walks(6, 2, 15), {"time_axis": 1, "missing": "drop"}
    X[:, :, -1] = np.nan
    model = wm.AGNES(2, metric="precomputed").fit(wm.pairwise(X, **options))
    with pytest.raises(ValueError, match="pass time_axis=1"):
        plot.clusters(model, X, ax=ax)
    plot.clusters(model, X, ax=ax, **options)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), X[model.medoid_indices_[0], 0, :-1])


def test_members_are_on_the_scale_of_normalised_centres(ax):
    X = 1000 + 50 * walks(12, 20)
    model = wm.KMeans(2, dtw_options={"z_normalize": True}, random_state=0).fit(X)
    plot.clusters(model, X, ax=ax)
    members = np.array(ax.collections[1].get_segments())[:, :, 1]
    np.testing.assert_allclose(members, zscore(X[model.labels_ == 1], axis=1), atol=1e-12)
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], model.cluster_centers_)


def test_a_large_cluster_is_thinned_but_counted_whole(ax):
    X = walks(1100, 5)
    plot.clusters(wm.AGNES(1).fit(X), X, ax=ax)
    assert len(ax.collections[0].get_segments()) == 30
    assert ax.get_legend().get_texts()[0].get_text() == "cluster 0 (1,100)"


def stems(ax):
    return [tuple(top.round(9)) for _, top in ax.collections[0].get_segments()]


@pytest.mark.parametrize(("signal", "wanted"), [(0, [(0, 4), (2, -3)]), (1, [(1, 2)]), (2, [])])
def test_a_sparse_code_has_a_stem_for_each_atom_in_use(signal, wanted, ax):
    codes = wm.sparse_encode([[4, 0, -3], [0, 2, 0], [0, 0, 0]], np.eye(3), n_nonzero=2)
    assert plot.sparse_code(codes, signal, ax=ax) is ax
    assert stems(ax) == wanted
    ax.figure.draw_without_rendering()


def test_class_residuals_groups_the_code_by_class(ax):
    model = wm.SRC("omp", n_nonzero=2, rtol=1e-9).fit(np.eye(4), ["b", "$a$", "b", "$a$"])
    (bars,) = plot.class_residuals(model, [3, 0, 0, 4], ax=ax).child_axes
    assert stems(ax) == [(0.8, 0.6), (0.2, 0.8)]
    assert [bar.get_height() for bar in bars.patches] == pytest.approx([0.6, 0.8])
    assert texts(bars) == ["$a$", "b"]


@pytest.mark.parametrize("scale", [1e-200, 1000, 1e200])
def test_a_training_samples_scale_does_not_change_its_stem(scale, ax):
    model = wm.SRC("omp", n_nonzero=2).fit([[scale, 0], [0, 1]], [0, 1])
    assert stems(plot.class_residuals(model, [4, -3], ax=ax)) == [(0, 0.8), (1, -0.6)]


def test_class_residuals_leaves_out_the_occlusion(ax):
    atoms = np.repeat(np.eye(2), 10, axis=1)
    model = wm.SRC("omp", n_nonzero=2, rtol=1e-9, occlusion=True).fit(atoms, [0, 1])
    plot.class_residuals(model, atoms[1] + 9 * np.eye(20)[0], ax=ax)
    np.testing.assert_allclose(stems(ax), [(1, np.sqrt(10 / 91))])


def test_bad_input_is_named_and_leaves_no_figure():
    X = walks(5, 8)
    model, alignment, figures = wm.AGNES(2).fit(X), wm.align(X[0], X[1]), pyplot.get_fignums()
    for message, call in {
        "result of align, not a float": lambda: plot.costs(1.5),
        "above max_distance": lambda: plot.warped(wm.align([0], [9], max_distance=1)),
        "channel must be below 1": lambda: plot.matches(alignment, channel=1),
        "one matplotlib Axes": lambda: plot.lag(alignment, ax=Figure().subplots(2)),
        "fitted AGNES;": lambda: plot.dendrogram(wm.AGNES()),
        "labels has 2 names": lambda: plot.dendrogram(model, ["a", "b"]),
        "fitted AGNES or KMeans": lambda: plot.clusters(X, model),
        "unknown option 'window'": lambda: plot.clusters(model, X, window=1),
        "only must be an integer": lambda: plot.clusters(model, X, only=1.0),
        "X has 4 series": lambda: plot.clusters(model, X[1:]),
        "result of sparse_encode": lambda: plot.sparse_code(X),
        "signal must be below 5": lambda: plot.sparse_code(wm.sparse_encode(X, X), 5),
        "this SRC is not fitted yet": lambda: plot.class_residuals(wm.SRC(), X[0]),
        "one sample": lambda: plot.class_residuals(wm.SRC().fit(X, [0, 0, 1, 1, 1]), X),
        "only must be below 2": lambda: plot.clusters(model, X, only=[0, 2]),
    }.items():
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert pyplot.get_fignums() == figures
