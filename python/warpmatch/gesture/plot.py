"""Pictures of the stages, of an evaluation and of the comparison of solvers."""

from warpmatch._extras import require

require("matplotlib", "gesture")

# ruff: noqa: E402
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from warpmatch.gesture._compare import Comparison
from warpmatch.gesture._crop import SIDE, crop_hand
from warpmatch.gesture._evaluate import Evaluation
from warpmatch.gesture._features import hog
from warpmatch.gesture._photos import Photo, read_photo
from warpmatch.gesture._skin import Singles, Skin, skin_mask
from warpmatch.plot._drawing import axes, name_ticks

__all__ = ["comparison", "confusion", "stages"]


def stages(photo: Photo, skin: Skin = "adaptive", *, figure: Figure | None = None) -> Figure:
    """The photo, its skin mask, the crop and its HOG, side by side on `figure` or a new one.

    Examples
    --------
    >>> from warpmatch.gesture import make_hands
    >>> [ax.get_title() for ax in stages(make_hands(1, 1)[0][2], figure=Figure()).axes]
    ['Photo', 'Skin mask', 'Crop', 'HOG']
    """
    mask = skin_mask(photo, skin)
    figure = _figure(figure, (9, 2.6))
    panels = figure.subplots(1, 4)
    panels[0].imshow(read_photo(photo))
    panels[1].imshow(mask, cmap="gray", vmin=0, vmax=1)
    found = (mask > 0.5).any()
    if found:
        crops = crop_hand(photo, mask)
        panels[2].imshow(crops[0], cmap="gray")
        panels[3].imshow(crops[0], cmap="gray_r", alpha=0.15)
        panels[3].add_collection(_edges(hog(crops)[0]), autolim=False)
    titles = ["Photo", "Skin mask", *(["Crop", "HOG"] if found else ["No hand", ""])]
    for ax, title in zip(panels, titles, strict=True):
        ax.set_title(title)
        ax.set_axis_off()
    return figure


def _edges(histograms: Singles) -> LineCollection:
    """From each cell's centre, a stroke along each direction's edge, as long as it is strong."""
    row, column, direction = np.indices(histograms.shape).reshape(3, -1)
    cell = SIDE / len(histograms)
    centres = (column + 0.5 + 1j * (row + 0.5)) * cell - (0.5 + 0.5j)
    along = 1j * np.exp(2j * np.pi * direction / histograms.shape[2])
    strokes = along * 0.6 * cell * histograms.ravel() / (histograms.max() or 1)
    ends = np.stack([centres - strokes, centres + strokes], axis=1)
    return LineCollection(
        list(np.stack([ends.real, ends.imag], axis=2)), colors="C0", linewidths=0.7
    )


def confusion(evaluation: Evaluation, *, ax: Axes | None = None) -> Axes:
    """The confusion matrix, shaded by each answer's share of its row.

    Examples
    --------
    >>> from warpmatch.gesture import evaluate, make_hands
    >>> confusion(evaluate(*make_hands(3, 1)), ax=Figure().add_subplot()).get_xlabel()
    'Answer'
    """
    counts = evaluation.confusion
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax = axes(ax, (7, 7))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        ax.text(
            column, row, str(counts[row, column]), ha="center", va="center", color=colour, size=8
        )
    name_ticks(ax.xaxis, range(len(counts) + 1), [*evaluation.classes, "unknown"])
    name_ticks(ax.yaxis, range(len(counts)), evaluation.classes)
    ax.set(xlabel="Answer", ylabel="True gesture", title=f"Accuracy {evaluation.accuracy:.1%}")
    return ax


def comparison(result: Comparison, *, figure: Figure | None = None) -> Figure:
    """The five experiments of `compare`, on `figure` or a new one.

    Examples
    --------
    >>> from warpmatch.gesture import compare, make_hands
    >>> len(comparison(compare(*make_hands(3, 1)), figure=Figure()).axes)
    5
    """
    figure = _figure(figure, (11, 7))
    panel = figure.subplot_mosaic("aaattt;ddbbrr")
    for solver, marker in zip(result.accuracy, "ov^sDPx", strict=True):
        accuracy, seconds = np.array(result.accuracy[solver]), np.array(result.seconds[solver])
        panel["a"].plot(result.dimensions, 100 * accuracy, marker=marker, label=solver)
        panel["t"].semilogy(result.dimensions, 1000 * seconds, marker=marker, label=solver)
    panel["a"].set(xlabel="PCA dimension", ylabel="Accuracy (%)", xticks=result.dimensions)
    panel["t"].set(xlabel="PCA dimension", ylabel="Time for a photo (ms)", xticks=result.dimensions)
    panel["t"].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    estimates, by_beta = result.sparsity_by_delta, result.accuracy_by_beta
    panel["d"].plot(list(estimates), list(estimates.values()), "o-", color="C5")
    panel["d"].set(xlabel="MAOMP's delta", ylabel="Mean estimate of the sparsity", ylim=(0, None))
    percent = [100 * share for share in by_beta.values()]
    panel["b"].plot(list(by_beta), percent, "o-", color="C5")
    # Wide enough that noise does not look like a trend.
    limits = min(percent) - 5, min(max(percent) + 5, 101)
    panel["b"].set(xlabel="MAOMP's beta", ylabel="Accuracy (%)", ylim=limits)
    for beta, residuals in result.residuals_by_beta.items():
        panel["r"].plot(residuals, label=f"beta {beta}")
    panel["r"].set(xlabel="MAOMP's iteration", ylabel="Mean residual", ylim=(0, 1))
    panel["r"].legend(frameon=False)
    figure.suptitle(f"{result.n_train:,} training photos, {result.n_test:,} held out")
    return figure


def _figure(figure: Figure | None, size: tuple[float, float]) -> Figure:
    if figure is not None:
        return figure
    from matplotlib import pyplot  # It picks a back end, which a caller's own figure need not.

    return pyplot.figure(figsize=size, layout="constrained")
