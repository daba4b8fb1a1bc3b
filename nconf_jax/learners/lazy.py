"""Finding the best of M indices while computing few of them.

The argument needs one property: a configuration's index never falls when the reward intervals widen. Then

- an index computed with widened intervals is a *ceiling*, which holds while the real intervals stay inside the
  widened ones and that configuration shows no new action. Only configurations whose ceiling could win need a
  second look, first with less widening and at last with none;
- the winner's index with narrowed intervals is a *floor*, which holds while the real intervals contain the
  narrowed ones. If it wins even at its floor, the choice is *certified*, and stands with no planning at all
  until an interval leaves its band or a new action is seen.

Nothing here assumes that the intervals hold the true rewards.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from nconf_jax.learners.choosing import first, highest
from nconf_jax.learners.contract import View
from nconf_jax.learners.rewards import OUTWARDS
from nconf_jax.native import at, put, when

# How far each end of an interval is moved, as a share of its width. These affect speed alone.
COARSE, FINE = 0.15, 0.015
STALE, BOUNDED, TIGHT, EXACT = range(4)  # how well an index is known; each look moves it up one

Index = Callable[[Array, Array], Array]
"""The optimistic value of a configuration, given reward intervals `[2, R, L]`."""


class Bounds(NamedTuple):
    """Intervals are stored flat and with the lower ends negated, so that wider means greater in every entry."""

    ceilings: Array  # float32[M]; infinite where stale
    widened: Array  # float32[M, 2·R·L], the intervals behind each ceiling
    outer: Array  # float32[2·R·L], inside all of those
    inner: Array  # float32[2·R·L], the intervals behind the floor; infinite without a certificate
    choice: Array  # int32[]


class _Search(NamedTuple):
    bounds: Bounds
    upper: Array  # float32[M], the ceiling, or the index itself where it is known
    knowledge: Array  # int32[M], STALE to EXACT
    best_exact: Array  # float32[]
    config: Array  # int32[], the next to look at, or the winner
    found: Array  # bool[]


def _reach(intervals: Array) -> Array:
    return (intervals * OUTWARDS).ravel()


def _stretch(view: View, intervals: Array, share: Array | float) -> Array:
    # The constant covers the rounding of a mean, which is all that moves an interval of no width.
    moved = share * (intervals[1] - intervals[0] + 2e-5)
    return jnp.clip(intervals + OUTWARDS * moved[None], 0, view.agent_top)


def no_bounds(view: View, intervals: Array) -> Bounds:
    unknown = jnp.full(intervals.size, jnp.inf, jnp.float32)
    ceilings = jnp.full(view.num_configs, jnp.inf, jnp.float32)
    return Bounds(ceilings, jnp.tile(unknown, (view.num_configs, 1)), unknown, unknown, jnp.int32(-1))


def decide(
    view: View,
    bounds: Bounds,
    index: Index,
    intervals: Array,  # [2, R, L]
    played: Array,  # int32[]
    news: Array,  # bool[], whether `played` showed a new action
    cap: Array | None,  # float32[M], which every index is cut down to
) -> Bounds:
    """Bring `bounds` up to date. Their `choice` is then the one that computing every index would give."""
    reach = _reach(intervals)

    def expire(bounds: Bounds) -> Bounds:
        holds = (reach[None] <= bounds.widened).all(1)
        outer = jnp.where(holds[:, None], bounds.widened, jnp.inf).min(0)
        return bounds._replace(ceilings=jnp.where(holds, bounds.ceilings, jnp.inf), outer=outer)

    def certify(bounds: Bounds) -> Bounds:
        narrowed = _stretch(view, intervals, -FINE)
        floor, configs = index(bounds.choice, narrowed), jnp.arange(view.num_configs)
        beaten = jnp.where(
            configs < bounds.choice,
            bounds.ceilings < floor - view.tolerance,
            bounds.ceilings - view.tolerance <= floor,
        )
        wins = (beaten | (configs == bounds.choice)).all()
        return bounds._replace(inner=jnp.where(wins, _reach(narrowed), jnp.inf))

    def revise(bounds: Bounds) -> Bounds:
        bounds = when((reach > bounds.outer).any(), expire, bounds)
        ceilings = put(bounds.ceilings, jnp.where(news, jnp.inf, at(bounds.ceilings, played)), played)
        bounds = bounds._replace(ceilings=ceilings, inner=jnp.full_like(reach, jnp.inf))
        bounds = _search(view, bounds, index, intervals, cap)
        # A cap moves in every episode, and a choice that has just changed is unlikely to last.
        return bounds if cap is not None else when(~news & (bounds.choice == played), certify, bounds)

    return when(news | ((reach > bounds.outer) | (reach < bounds.inner)).any(), revise, bounds)


def _search(view: View, bounds: Bounds, index: Index, intervals: Array, cap: Array | None) -> Bounds:
    def look(search: _Search) -> _Search:
        config, knowledge = search.config, at(search.knowledge, search.config) + 1
        share = jnp.where(knowledge == BOUNDED, COARSE, jnp.where(knowledge == TIGHT, FINE, 0)).astype(jnp.float32)
        widened = _stretch(view, intervals, share)
        value = index(config, widened)

        def keep(bounds: Bounds) -> Bounds:
            reach = _reach(widened)
            return bounds._replace(
                ceilings=put(bounds.ceilings, value, config),
                widened=put(bounds.widened, reach, config),
                outer=jnp.minimum(bounds.outer, reach),
            )

        capped = value if cap is None else jnp.minimum(value, at(cap, config))
        upper, known = put(search.upper, capped, config), put(search.knowledge, knowledge, config)
        best_exact = jnp.where(knowledge == EXACT, jnp.maximum(search.best_exact, capped), search.best_exact)
        # Configurations before `leader` are out. It wins if its index is known and no ceiling is clear of it.
        top = highest(upper)
        leader, rival = first(upper >= best_exact - view.tolerance), first(upper == top)
        found = (at(known, leader) == EXACT) & (at(upper, leader) >= top - view.tolerance)
        following = jnp.where(found | (at(known, rival) == EXACT), leader, rival)
        return _Search(when(knowledge < EXACT, keep, search.bounds), upper, known, best_exact, following, found)

    upper = bounds.ceilings if cap is None else jnp.minimum(bounds.ceilings, cap)
    knowledge = jnp.where(bounds.ceilings < jnp.inf, jnp.int32(BOUNDED), STALE)
    start = _Search(bounds, upper, knowledge, jnp.float32(-jnp.inf), first(upper == highest(upper)), jnp.bool(False))
    end = lax.while_loop(lambda search: ~search.found, look, start)
    return end.bounds._replace(choice=end.config)
