"""What every plot does to its Axes. Users' text is never read as mathematics."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, Locator, MaxNLocator, NullFormatter, StrMethodFormatter

PLAIN_NUMBERS = "{x:,.10g}"
MOST_NAMES = 36  # more than this many do not fit along an axis or in a drawing


def axes(ax: Axes | None) -> Axes:
    if ax is None:
        ax = plt.subplots(figsize=(6.4, 3.8), layout="constrained")[1]
    elif not isinstance(ax, Axes):
        raise ValueError(f"ax must be a matplotlib Axes, not {type(ax).__name__}")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def legend(owner: Axes | Figure, handles: Sequence[Any] | Mapping[str, Any]) -> None:
    """A legend to the right of the plot, where it can hide nothing. Handles in a list go by their own labels."""
    entries = handles if isinstance(handles, Mapping) else {handle.get_label(): handle for handle in handles}
    beside: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    place = beside if isinstance(owner, Axes) else {"loc": "outside right center"}
    box = owner.legend(list(entries.values()), list(entries), frameon=False, handlelength=3.2, fontsize=9, **place)
    for text in box.get_texts():
        text.set_parse_math(False)


def plain_numbers(axis: Axis) -> None:
    """Label ticks as 1,000 and not as a power of ten."""
    axis.set_major_formatter(StrMethodFormatter(PLAIN_NUMBERS))
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        if high < 300 * low:  # too few powers of ten to read a value by
            steps = np.outer(10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high)), [1, 2, 5]).ravel()
            axis.set_ticks(steps[(low <= steps) & (steps <= high)])
        axis.set_minor_formatter(NullFormatter())


def name_ticks(axis: Axis, label: str, names: Sequence[str] | None) -> None:
    """Label an axis whose positions are 0, 1, 2 and so on."""
    axis.set_label_text(label)
    if names is None or len(names) > MOST_NAMES:
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    else:
        upright = axis.axis_name == "x" and len(names) * max(map(len, names)) > 36  # type: ignore[attr-defined]
        axis.set_ticks(range(len(names)), [str(name) for name in names], parse_math=False, rotation=90 * upright)
        axis.set_major_locator(_ThoseThatFit(len(names)))
        axis.set_major_formatter(FuncFormatter(lambda place, _: dict(enumerate(names)).get(round(place), "")))


class _ThoseThatFit(Locator):
    """Every nth of `count` positions, a line of text apart. Only the final layout tells how much room there is."""

    def __init__(self, count: int) -> None:
        self.count = count

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        pixels = axis.axes.bbox.width if axis.axis_name == "x" else axis.axes.bbox.height
        line = 1.2 * axis.majorTicks[0].label1.get_fontsize() * axis.figure.dpi / 72
        return range(0, self.count, math.ceil(line * np.ptp(axis.get_view_interval()) / pixels))


def side_by_side(number: Any, count: int) -> Any:
    """How far from their shared tick the `number`th of `count` marks stands."""
    return 0.6 * ((number + 0.5) / count - 0.5)
