import numpy as np

from nconf_jax.domains._grid import MOVES, Grid, Layout, Size, blank_plan, refuse_both, with_slip
from nconf_jax.domains._tensor import blank_transitions
from nconf_jax.problem import Problem


def gridworld(
    num_configs: int = 30,
    slip: float = 0.1,
    horizon: int = 10,
    *,
    size: Size | None = None,
    layout: Layout | None = None,
) -> Problem:
    """The agent hurries from S to the absorbing goal G; the configurator earns 1 for each step that it spends on C.

    A configuration is the chance, evenly spaced in [0, 1], that "right" from C is blocked. Block it too often,
    and the agent walks round. The agent pays 1 for each step outside the goal.

    S, C and G lie along the middle row of a grid of `size`. A `layout` replaces that grid: rows of text, with "."
    for floor and "#" for walls. The default is "... SCG ...".
    """
    refuse_both(size, layout)
    if layout is None:
        plan = blank_plan(3 if size is None else size, least=(1, 3))
        plan[len(plan) // 2, [0, plan.shape[1] // 2, -1]] = list("SCG")
        layout = ["".join(row) for row in plan]
    grid = Grid(layout, once="S", some="CG")
    moves = blank_transitions(num_configs, len(grid), len(MOVES))
    blocked = np.linspace(0, 1, len(moves))
    for state, mark in enumerate(grid.marks):
        for action, (move, ahead) in enumerate(zip(MOVES, grid.neighbours(state), strict=True)):
            if mark == "G" or ahead is None:
                moves[:, state, action, state] = 1
            elif mark == "C" and move == "right":
                moves[:, state, action, state], moves[:, state, action, ahead] = blocked, 1 - blocked
            else:
                moves[:, state, action, ahead] = 1
    return Problem.from_arrays(
        with_slip(moves, slip), grid.where("G") - 1, grid.where("C"), grid.where("S"), horizon, **grid.labels()
    )
