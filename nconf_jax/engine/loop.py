"""The compiled loop over episodes, written for one seed."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from nconf_jax.draws import Purpose, learner_key
from nconf_jax.engine.settings import Settings
from nconf_jax.engine.world import World
from nconf_jax.learners.contract import View, feedback_of, require_like
from nconf_jax.native import at, put

BLOCK = 4096  # the most episodes between two visits to the host
BURST = 32  # episodes whose dice are rolled together, and after which a seed may be found settled
SEED_AXIS = "seed"


class Setup(NamedTuple):
    """What all seeds share."""

    settings: Settings
    view: View
    world: World
    may_settle: Array  # bool[]


class Run(NamedTuple):
    """One seed, part-way through its episodes."""

    seed: Array  # uint32[]
    state: Any  # the learner's
    choice: Array  # int32[], the latest
    settled: Array  # bool[], whether every later episode repeats that choice, at no regret


def init(setup: Setup, seed: Array) -> Any:
    state = setup.settings.learner().init(setup.view, learner_key(seed, Purpose.INIT, 0))
    return jax.tree.map(jnp.asarray, state)


def start(setup: Setup, lane: tuple[Array, Array], common_state: Any = None) -> Run:
    """The run for a `lane`'s seed. A lane that is only padding counts as settled."""
    seed, padding = lane
    return Run(seed, init(setup, seed) if common_state is None else common_state, jnp.int32(0), padding)


def advance(setup: Setup, run: Run, played: Array, count: Array) -> tuple[Run, Array, Array]:
    """Play `count` more episodes, or stop once settled. Returns the run, its choices `[BLOCK]` and their number."""
    learner, view, world = setup.settings.learner(), setup.view, setup.world

    def burst(carry: tuple[Run, Array, Array]) -> tuple[Run, Array, Array]:
        run, choices, done = carry
        dice = world.roll(run.seed, played + done, BURST)

        def episode(row: Array, carry: tuple[Run, Array]) -> tuple[Run, Array]:
            (run, choices), number = carry, played + done + row + 1
            config = _as_choice(learner, learner.select(view, run.state, learner_key(run.seed, Purpose.SELECT, number)))
            shown = world.play(dice, row, number, config, feedback_of(learner))
            state = learner.update(view, run.state, shown, learner_key(run.seed, Purpose.UPDATE, number))
            require_like(f"{type(learner).__name__}.update", run.state, state)
            return run._replace(state=state, choice=config), put(choices, config, row)

        length = jnp.minimum(BURST, count - done)
        run, latest = lax.fori_loop(jnp.int32(0), length, episode, (run, jnp.zeros(BURST, jnp.int32)))
        if world.deterministic and "settled" in vars(type(learner)):
            settled = lax.cond(
                setup.may_settle & at(world.optimal, run.choice),
                lambda: learner.settled(view, run.state, run.choice, at(world.policy, run.choice).astype(jnp.int32)),
                lambda: jnp.bool(False),
            )
            run = run._replace(settled=run.settled | settled)
        return run, put(choices, latest, done), done + length

    def unfinished(carry: tuple[Run, Array, Array]) -> Array:
        run, _, done = carry
        # One verdict for a whole batch: otherwise vmap would copy every state to hold the settled ones still.
        settled = lax.pmin(run.settled.astype(jnp.int32), SEED_AXIS) > 0 if view.batched else run.settled
        return (done < count) & ~settled

    run, choices, done = lax.while_loop(unfinished, burst, (run, jnp.zeros(BLOCK, jnp.int32), jnp.int32(0)))
    return run, jnp.where(jnp.arange(BLOCK) < done, choices, run.choice), done


def inspect(setup: Setup, run: Run) -> dict[str, Array]:
    return dict(setup.settings.learner().inspect(setup.view, run.state))


def contradictions(setup: Setup, run: Run) -> Array:
    return setup.settings.learner().contradictions(run.state)


def _as_choice(learner: Any, choice: Any) -> Array:
    if choice is None or jnp.shape(choice) != () or not jnp.issubdtype(jnp.result_type(choice), jnp.integer):
        shown = jax.typeof(choice) if isinstance(choice, Array) else repr(choice)
        raise ValueError(f"{type(learner).__name__}.select must return one integer, not {shown}")
    return jnp.asarray(choice, jnp.int32)
