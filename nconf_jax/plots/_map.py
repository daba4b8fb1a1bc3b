"""States drawn as squares at their `state_positions`, and actions as arrows on them."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, PowerNorm
from scipy.spatial.distance import pdist

from nconf_jax.plots._canvas import MOST_NAMES
from nconf_jax.plots._style import Style
from nconf_jax.problem import Problem

_COMPASS = {"right": (1, 0), "up": (0, 1), "left": (-1, 0), "down": (0, -1)}
_CORNERS = 0.48 * np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)])
_IN_MAP_UNITS: Style = {"angles": "xy", "units": "xy", "scale_units": "xy", "scale": 1}
_HEAD: Style = {"headwidth": 4, "headlength": 4, "headaxislength": 3.6, "minlength": 2.5}
_FAINTEST = 0.05  # a less likely action gets no arrow
_PALE_BLUES = ListedColormap(colormaps["Blues"](np.linspace(0, 0.45, 256)))  # black text stays readable on all


def cells(ax: Axes, problem: Problem, shades: np.ndarray, darkest: float = 1) -> PolyCollection:  # shades: [S]
    positions, side = _layout(problem)
    outlines = positions[:, None] + side * _CORNERS
    norm = PowerNorm(0.5, 0, darkest)  # or an absorbing state would leave the rest white
    squares = PolyCollection(list(outlines), array=shades, cmap=_PALE_BLUES, norm=norm, edgecolor="0.6", linewidth=0.6)
    ax.add_collection(squares)
    if problem.num_states <= MOST_NAMES:
        names = problem.state_names or [str(state) for state in range(problem.num_states)]
        for name, (x, y) in zip(names, positions + 0.9 * side * _CORNERS[0], strict=True):
            ax.text(x, y, name, va="top", fontsize=7, color="black", parse_math=False)
    ax.set(aspect="equal", xmargin=0.01, ymargin=0.01)
    ax.autoscale_view()
    ax.set_axis_off()
    return squares


def arrows(ax: Axes, problem: Problem, chances: np.ndarray, colour: str) -> None:  # chances: [S, A]
    """An arrow for each action, longer for a likelier one. An action that leads nowhere is a dot."""
    positions, side = _layout(problem)
    state, action = np.nonzero(chances > _FAINTEST)
    vectors = 0.33 * side * np.sqrt(chances[state, action], dtype=float)[:, None] * _headings(problem)[state, action]
    tails = positions[state] - (0, 0.06 * side)  # clear of the name
    ax.quiver(*tails.T, *vectors.T, color=colour, width=0.035 * side, **_IN_MAP_UNITS, **_HEAD)


def _layout(problem: Problem) -> tuple[np.ndarray, float]:
    """The positions `[S, 2]`, and the side of the largest squares that do not overlap."""
    positions = np.asarray(problem.state_positions)
    distances = pdist(positions, "chebyshev")
    return positions, float(min(distances[distances > 0], default=1))


def _headings(problem: Problem) -> np.ndarray:  # [S, A, 2], of length 1 or 0
    """The way that an action's name says, or else the way to the other state to which it most often leads."""
    positions = np.asarray(problem.state_positions)
    leaving = problem.transitions.mean(0) * (1 - np.eye(problem.num_states))[:, None]  # [S, A, S]
    ways = (positions[leaving.argmax(-1)] - positions[:, None]) * leaving.any(-1, keepdims=True)
    for action, name in enumerate(problem.action_names or ()):
        if name in _COMPASS:
            ways[:, action] = np.outer(leaving.any((1, 2)), _COMPASS[name])
    lengths = np.linalg.norm(ways, axis=-1, keepdims=True)
    return ways / np.where(lengths > 0, lengths, 1)
