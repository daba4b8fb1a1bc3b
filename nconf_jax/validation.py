"""Turning a user's arrays into a problem's, with errors that name the argument and the place."""

from collections.abc import Sequence
from typing import Any

import numpy as np

ROW_SUM_TOLERANCE = 1e-5  # covers float32 rounding, but not 0.333 written for 1/3
WIDEST_SPAN = 1e30  # of a reward; learners scale their settings by it in float32


def numbers(name: str, value: Any) -> np.ndarray:
    """A float64 copy of `value`."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be a rectangular array, but its rows differ in length") from None
    if array.dtype.kind in "biufO":  # objects, for fractions
        try:
            return array.astype(np.float64, order="C")
        except (TypeError, ValueError):
            pass
    raise ValueError(f"{name} must hold real numbers, not {array.dtype.name} values")


def refuse(name: str, axes: str, bad: np.ndarray, complaint: str, values: np.ndarray | None = None) -> None:
    """Raise for the first true entry of `bad`. `complaint` may show that entry of `values` with `{}`."""
    if bad.any():
        index = np.unravel_index(bad.argmax(), bad.shape)
        place = ", ".join(f"{axis}={i}" for axis, i in zip(axes, index, strict=False))
        others = f" (and {bad.sum() - 1:,} more)" if bad.sum() > 1 else ""
        shown = "" if values is None else f"{values[index]:.9g}"
        raise ValueError(f"{name}{f'[{place}]' if place else ''} {complaint.format(shown)}{others}")


def require_shape(name: str, array: np.ndarray, sizes: dict[str, int], *layouts: str) -> str:
    """The layout, such as "sa", that `array` has."""
    shapes = {layout: tuple(sizes[axis] for axis in layout) for layout in layouts}
    for layout, shape in shapes.items():
        if array.shape == shape:
            return layout
    wanted = " or ".join(f"[{', '.join(layout.upper())}] = {shape}" for layout, shape in shapes.items())
    hint = "; it looks transposed" if array.shape[::-1] in shapes.values() else ""
    raise ValueError(f"{name} must have shape {wanted}, not {array.shape}{hint}")


def transition_sizes(transitions: np.ndarray) -> dict[str, int]:
    shape = transitions.shape
    if len(shape) == 4 and shape[1] == shape[3] and transitions.size:
        return dict(zip("msa", shape, strict=False))
    hint = ""
    if 0 in shape:
        hint = "; no axis may be empty"
    elif len(shape) in (3, 4) and shape[-1] == shape[-2] != shape[-3]:
        hint = "; the axes look like the (A, S, S) order of other toolboxes, which np.swapaxes(P, -3, -2) converts"
    if len(shape) == 3:
        hint += "; stack one [S, A, S] model per configuration, or use P[None] for a single one"
    raise ValueError(f"transitions must have shape [M, S, A, S], not {shape}{hint}")


def distributions(name: str, axes: str, array: np.ndarray, used: np.ndarray | bool = True) -> float:
    """Make the used rows of `array` sum to 1 and zero the others, in place. Returns the largest correction."""
    used = np.broadcast_to(used, array.shape[:-1])
    array[~used] = 0
    refuse(name, axes, ~((array >= 0) & (array < np.inf)), "is {}, which is not a probability", array)
    sums = np.where(used, array.sum(-1), 1)
    error = np.abs(sums - 1)
    hint = "; rule an action out with `available`" if axes == "msat" and (sums == 0).any() else ""
    refuse(name, axes, error > ROW_SUM_TOLERANCE, "sums to {}, not 1" + hint, sums)
    # Rows that are as good as float64 allows keep their bits, so a saved problem loads unchanged.
    array /= np.where(error > 1e-14, sums, 1)[..., None]
    return float(error.max())


def availability(value: Any, sizes: dict[str, int]) -> np.ndarray:
    array = np.ones((sizes["s"], sizes["a"])) if value is None else numbers("available", value)
    require_shape("available", array, sizes, "sa")
    refuse("available", "sa", (array != 0) & (array != 1), "is {}, not True or False", array)
    refuse("available", "s", array.sum(-1) == 0, "leaves the state with no action")
    return array.astype(bool)


def reward(name: str, value: Any, sizes: dict[str, int], available: np.ndarray, *layouts: str) -> np.ndarray:
    """The reward, with unavailable actions' entries (often NaN or -inf) set to the least of the others."""
    array = numbers(name, value)
    layout = require_shape(name, array, sizes, *layouts)
    used = np.broadcast_to(available if "a" in layout else True, array.shape)
    refuse(name, layout, used & ~np.isfinite(array), "is {}, not a finite number", array)
    least = float(array[used].min())
    _require_span(name, least, float(array[used].max()))
    return np.where(used, array, least)


def _require_span(name: str, low: float, high: float) -> None:
    if high > low and not 1 / WIDEST_SPAN <= high - low <= WIDEST_SPAN:
        raise ValueError(f"{name} spans {low:g} to {high:g}, which float32 cannot work with; rescale it")


def range_ends(value: Any) -> tuple[float, float]:
    ends = numbers("agent_reward_range", value)
    if ends.shape != (2,) or not np.isfinite(ends).all() or ends[0] > ends[1]:
        raise ValueError(f"agent_reward_range must be two finite numbers (low, high), not {value!r}")
    low, high = ends.tolist()
    _require_span("agent_reward_range", low, high)
    return low, high


def reward_range(value: Any, rewards: np.ndarray, available: np.ndarray) -> tuple[float, float]:
    if value is None:
        return float(rewards.min()), float(rewards.max())
    low, high = range_ends(value)
    slack = np.finfo(np.float32).eps * np.abs([low, high])  # float32(0.1) is a little over 0.1
    outside = ((rewards < low - slack[0]) | (rewards > high + slack[1])) & (available if rewards.ndim == 2 else True)
    refuse("agent_reward", "sa", outside, f"is {{}}, outside agent_reward_range ({low:g}, {high:g})", rewards)
    return min(low, float(rewards.min())), max(high, float(rewards.max()))


def names(name: str, value: Sequence[Any] | None, count: int) -> tuple[str, ...] | None:
    if value is None:
        return None
    given = np.asarray(value, object)
    if given.shape != (count,):
        raise ValueError(f"{name} must be a list of {count} names, not one of shape {given.shape}")
    texts = tuple(item.decode() if isinstance(item, bytes) else str(item) for item in given)
    unique, counts = np.unique(texts, return_counts=True)
    if counts.max() > 1:
        raise ValueError(f"{name} holds {str(unique[counts.argmax()])!r} more than once")
    return texts


def positions(value: Any, states: int) -> np.ndarray | None:
    if value is None:
        return None
    array = numbers("state_positions", value)
    require_shape("state_positions", array, {"s": states, "2": 2}, "s2")
    refuse("state_positions", "s", ~np.isfinite(array).all(1), "is not finite")
    return array
