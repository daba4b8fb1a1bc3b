import numpy as np

from nconf_jax.domains._grid import MOVES, Grid, Layout, Size, blank_plan, refuse_both, with_slip
from nconf_jax.domains._tensor import blank_transitions, generator
from nconf_jax.problem import Problem

_SHELVES = ((0, 2), (1, 1), (2, 0), (3, 1))  # the products in each square of 4 by 4 cells


def marketplace(
    num_configs: int = 30,
    seed: int = 0,
    slip: float = 0.1,
    horizon: int = 15,
    *,
    size: Size | None = None,
    layout: Layout | None = None,
) -> Problem:
    """A customer walks from S past the wanted product W to the exit E; the shop earns 1 at W and each product P.

    A configuration is a random chance of being blocked, for each aisle. The customer pays 1 a step, gains 0.9
    at W and nothing at the absorbing exit. It cannot stand still on W, or it would loiter there.

    In a shop of `size`, S and E are opposite corners and W is next to E. A `layout` replaces that shop: rows of
    text, with "." for floor and "#" for walls. The default is "S.P. .P.. P..W .P.E".
    """
    refuse_both(size, layout)
    if layout is None:
        plan = blank_plan(4 if size is None else size, least=(2, 2))
        for y, x in _SHELVES:
            plan[y::4, x::4] = "P"
        plan[0, 0], plan[-2, -1], plan[-1, -1] = "S", "W", "E"
        layout = ["".join(row) for row in plan]
    grid = Grid(layout, once="SW", some="E", optional="P")
    moves = blank_transitions(num_configs, len(grid), len(MOVES))
    blocked = np.triu(generator(seed).uniform(0, 0.8, (len(moves), len(grid), len(grid))))
    blocked += blocked.mT
    for state, mark in enumerate(grid.marks):
        neighbours = [None] * len(MOVES) if mark == "E" else grid.neighbours(state)
        pushed_to = [cell for cell in neighbours if cell is not None and mark == "W"] or [state]
        for action, ahead in enumerate(neighbours):
            stopped = np.ones(len(moves)) if ahead is None else blocked[:, state, ahead]
            if ahead is not None:
                moves[:, state, action, ahead] += 1 - stopped
            moves[:, state, action, pushed_to] += stopped[:, None] / len(pushed_to)
    customer = np.select([grid.marks == "W", grid.marks == "E"], [0.9, 0.0], -1.0)
    return Problem.from_arrays(
        with_slip(moves, slip), customer, grid.where("PW"), grid.where("S"), horizon, **grid.labels()
    )
