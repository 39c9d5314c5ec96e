"""Charts that compare models, or look inside one."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter
from matplotlib.transforms import Bbox

from starcast.display.charts import dots, name_rows, rows_height
from starcast.display.fonts import without_glyph_warnings
from starcast.display.output import cover
from starcast.display.style import (
    FAMILIES,
    GREY,
    PERCENT,
    PINK,
    RED,
    canvas,
    colour,
    family,
)
from starcast.display.words import shortened

# Where a label may stand, in points from its dot, in order of preference.
OFFSETS = [(5, 0), (-5, 0)] + [
    (side * (4 + 6 * step), up * 6 * step)
    for step in range(1, 12)
    for side in (1, -1)
    for up in (1, -1)
]
LANDMARKS = ["mean", "svd", "bayes", "best"]  # Named, as is the best of each family.
DASHES = ["--", ":", "-."]
LEADER = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4, "shrinkA": 1, "shrinkB": 2}


def errors(scores: pd.DataFrame, mape: bool = False) -> Figure:
    """Each model's RMSE with its interval, and beside it the MAPE if asked for and defined."""
    mape = mape and bool(scores.mape.notna().all())
    figure, axes = canvas(
        rows_height(len(scores)) + 0.1 * len(scores), 1 + mape, squeeze=False, sharey=True
    )
    colours = list(map(colour, scores.index))
    dots(axes[0, 0], scores.rmse, scores.low, scores.high, colours)
    axes[0, 0].set_xlabel("RMSE, with its 95% interval")
    _write_values(axes[0, 0], scores.rmse, ".4f")
    if mape:
        axes[0, 1].scatter(scores.mape, range(len(scores)), 18, colours)
        axes[0, 1].set(xlabel="MAPE (%)", xmargin=0.1)
        _write_values(axes[0, 1], scores.mape, ".1f")
    _family_legend(figure, scores.index)
    return figure


def gains(table: pd.DataFrame, external: list[str]) -> Figure:
    """Paired differences from a winner, with the columns `value`, `low` and `high`."""
    table = table.sort_values("value", kind="stable")
    figure, ax = canvas(rows_height(len(table)) + 0.1 * len(table))
    colours = [PINK if name in external else colour(name) for name in table.index]
    values = table.value.rename({name: f"{name} (made elsewhere)" for name in external})
    dots(ax, values, table.low, table.high, colours)
    _write_values(ax, values, "z.4f")
    ax.axvline(0, color=GREY, linestyle="--", linewidth=0.8, zorder=1)
    ax.set(xlabel="RMSE above the winner's, with the 95% interval of the difference", xmargin=0.08)
    return figure


def accuracy_and_time(scores: pd.DataFrame) -> Figure:
    """With the frontier. Predictions that were made elsewhere have no time, so they are lines."""
    figure, ax = canvas(4.2)
    ours = scores[~scores.external].sort_values(["rmse", "seconds"])
    seconds = ours.seconds.clip(lower=1e-3)
    ax.scatter(seconds, ours.rmse, 24, list(map(colour, ours.index)), zorder=3)
    on_frontier = seconds <= seconds.cummin()
    # Broad and pale, so that it is not taken for a label's leader.
    pale = {"color": GREY, "linewidth": 3, "alpha": 0.25}
    corners = seconds[on_frontier], ours.rmse[on_frontier]
    [frontier] = ax.step(*corners, where="pre", label="Frontier", **pale)
    for (name, error), dashes in zip(scores.rmse[scores.external].items(), cycle(DASHES)):
        ax.axhline(error, color=PINK, linestyle=dashes, label=f" {name} (made elsewhere)")
    ax.legend(loc="upper right")
    ax.set(xscale="log", xlabel="Time to fit and predict", ylabel="Test RMSE (lower is better)")
    ax.margins(0.14, 0.1)
    ax.autoscale_view()
    ax.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g} s")
    ax.xaxis.set_minor_formatter(NullFormatter())
    _family_legend(figure, ours.index)
    is_named = ~ours.index.map(family).duplicated() | ours.index.isin(LANDMARKS)
    points = np.column_stack([seconds, ours.rmse])
    drawn = np.vstack([points, np.asarray(frontier.get_path().interpolated(20).vertices)])
    _label(ax, points[is_named], list(ours.index[is_named]), crowded=False, others=drawn)
    return figure


def by_count(panels: dict[str, pd.DataFrame]) -> Figure:
    """RMSE in each band of counts, from tables of `Scoreboard.by_count`."""
    figure, axes = canvas(2.8, len(panels), sharey=True)
    for ax, (label, table) in zip(axes, panels.items(), strict=True):
        for model, marker in zip(table.columns.drop("rows"), "os^Dv", strict=False):
            ax.plot(
                table.index.astype(str),
                table[model],
                marker=marker,
                color=colour(model),
                label=model,
            )
        ax.set_xlabel(label)
        ax.tick_params("x", labelsize=7.5)
    axes[0].set_ylabel("RMSE")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def calibration(reliability: pd.DataFrame, coverage: pd.DataFrame) -> Figure:
    figure, (left, right) = canvas(2.7, 2)
    left.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8)
    left.errorbar(
        reliability.stated,
        reliability.observed,
        _margin(reliability.observed, reliability.rows),
        marker="o",
        color=RED,
        elinewidth=0.8,
    )
    left.set(xlabel="Stated chance of liking", ylabel="Share that was liked", ylim=(-0.02, 1.02))
    right.axvline(0.9, color=GREY, linestyle="--", linewidth=0.8)
    right.errorbar(
        coverage.coverage,
        range(len(coverage)),
        xerr=_margin(coverage.coverage, coverage.rows),
        fmt="o",
        color=RED,
        elinewidth=0.8,
    )
    name_rows(right, coverage.index)
    right.set(xlabel="Ratings inside their 90% interval", ylabel="The user's training ratings")
    for axis in (left.xaxis, left.yaxis, right.xaxis):
        axis.set_major_formatter(PERCENT)
    return figure


def item_map(places: np.ndarray, titles: list[str]) -> Figure:
    """Items in order of fame. The two ends get their titles, and as many others as fit."""
    figure, ax = canvas(4.3)
    ax.scatter(*places.T, 9, RED, alpha=0.35, linewidths=0)
    ax.set(xlabel="Strongest factor", ylabel="Second factor")
    ax.margins(0.12, 0.06)
    ax.grid(False)
    ends = [places[:, 0].argmin(), places[:, 0].argmax()]
    order = list(dict.fromkeys([*ends, *range(len(places))]))
    places, titles = places[order], [titles[at] for at in order]
    named = _label(ax, places, [shortened(title, 34) for title in titles], crowded=True)
    ax.scatter(*places[named].T, 11, RED, linewidths=0)
    return figure


def _write_values(ax: Axes, values: pd.Series, spec: str) -> None:
    """Above the dot of each row."""
    for row, value in enumerate(values):
        ax.annotate(
            f"{value:{spec}}", (value, row), (0, 4), textcoords="offset points", ha="center"
        )
    ax.set_ylim(top=-0.9)


def _margin(shares: pd.Series, rows: pd.Series) -> np.ndarray:
    """The two arms of Wilson's 95% interval."""
    z2 = 1.96**2 / rows
    centre = (shares + z2 / 2) / (1 + z2)
    reach = np.sqrt(z2 * shares * (1 - shares) + z2**2 / 4) / (1 + z2)
    return np.abs([shares - centre + reach, centre + reach - shares])


def _family_legend(figure: Figure, models: pd.Index) -> None:
    shown = [name for name in FAMILIES if name in set(map(family, models))]
    marks = [Line2D([], [], marker="o", linestyle="", color=FAMILIES[name][0]) for name in shown]
    figure.legend(marks, shown, loc="outside upper center", ncols=5, handletextpad=0)


@without_glyph_warnings()
def _label(
    ax: Axes, points: np.ndarray, names: list[str], crowded: bool, others: np.ndarray | None = None
) -> list[int]:
    """Put each name where it covers no other, nor any of `others`. Return those that found room."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    labels = [
        ax.annotate(
            name, point, (0, 0), textcoords="offset points", va="center", size=7, in_layout=False
        )
        for name, point in zip(names, points, strict=True)
    ]
    cover(figure)
    figure.draw_without_rendering()
    spots = [Bbox([spot - 3, spot + 3]) for spot in ax.transData.transform(points)]
    avoided = np.empty((0, 2)) if others is None else ax.transData.transform(others)
    taken = [Bbox([spot - 3, spot + 3]) for spot in avoided]
    named, inside = [], ax.get_window_extent()
    for at, label in enumerate(labels):
        for offset in OFFSETS[: 2 if crowded else None]:
            label.set(position=offset, horizontalalignment="left" if offset[0] > 0 else "right")
            box = label.get_window_extent().padded(3 if crowded else 1)
            blocked = box.count_overlaps(taken) or (crowded and spots[at].count_overlaps(taken))
            if not blocked and inside.x0 <= box.x0 and box.x1 <= inside.x1:
                taken += [box, spots[at]]
                named.append(at)
                label.set_bbox({"facecolor": "white", "linewidth": 0, "pad": 0.3, "alpha": 0.85})
                if offset[1]:
                    ax.annotate(
                        "", points[at], offset, textcoords="offset points", arrowprops=LEADER
                    )
                break
        else:
            label.remove()
    return named
