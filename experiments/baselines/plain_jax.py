"""UCB1, AfOCL and RfOCL transcribed directly: vmap over seeds of a scan that replans everything."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from experiments.baselines.workloads import Arrays, solve


@partial(jax.jit, static_argnums=(0, 1))
def _choices(learner, episodes, p, r_o, r_c, mu, policy, noise, keys):
    (M, S, A, _), H = p.shape, policy.shape[1] + 1
    cdf, start, steps = p.cumsum(-1)[..., :-1], mu.cumsum()[:-1], jnp.arange(H - 1)
    expect = partial(jnp.einsum, "msat,mt->msa", p, precision="highest")

    def agent_q(reward):
        def back(v, _):
            q = reward[:, None] + expect(v)
            return q.max(-1), q

        return lax.scan(back, jnp.tile(reward, (M, 1)), length=H - 1, reverse=True)[1]

    def optimistic(mask):
        def back(v, allowed):
            return r_c + jnp.where(allowed, expect(v), -jnp.inf).max(-1), None

        return (lax.scan(back, jnp.tile(r_c, (M, 1)), mask, reverse=True)[0] * mu).sum(-1)

    def index(mask, visits, sums, plays, gains, k):
        if learner == "UCB1":
            bonus = H * jnp.ptp(r_c) * jnp.sqrt(2 * jnp.log(k) / plays)
            return jnp.where(plays > 0, gains / plays + bonus, jnp.inf)
        if learner == "RfOCL":
            n = jnp.maximum(visits, 1)
            radius = jnp.where(visits > 0, 2 * noise * jnp.sqrt((np.log(S * H) + 3 * jnp.log(k)) / n), jnp.inf)
            low, high = (agent_q(jnp.clip(sums / n + d, r_o.min(), r_o.max())) for d in (-radius, radius))
            mask = jnp.where(mask.all(-1, keepdims=True), high >= low.max(-1, keepdims=True) - 1e-5, mask)
        return optimistic(mask)

    def one_seed(key):
        def episode(state, k):
            mask, visits, sums, plays, gains = state
            values = index(*state, k)
            i = (values >= values.max() - 1e-5).argmax()
            move_key, noise_key = jax.random.split(jax.random.fold_in(key, k))
            u = jax.random.uniform(move_key, (H,))
            path = [(start <= u[0]).sum()]
            for h in range(H - 1):
                path.append((cdf[i, path[-1], policy[i, h, path[-1]]] <= u[h + 1]).sum())
            s = jnp.stack(path)
            mask = mask.at[steps, i, s[:-1]].set(jax.nn.one_hot(policy[i, steps, s[:-1]], A, dtype=bool))
            sums = sums.at[s].add(r_o[s] + noise * jax.random.normal(noise_key, (H,)))
            return (mask, visits.at[s].add(1), sums, plays.at[i].add(1), gains.at[i].add(r_c[s].sum())), i

        state = jnp.ones((H - 1, M, S, A), bool), jnp.zeros(S), jnp.zeros(S), jnp.zeros(M), jnp.zeros(M)
        return lax.scan(episode, state, jnp.arange(1, episodes + 1))[1]

    return jax.vmap(one_seed)(keys)


def run(learner: str, problem: Arrays, episodes: int, seeds: int, noise: float = 0.1) -> np.ndarray:
    """Cumulative expected regret [seeds, episodes]."""
    policy, values = solve(problem)
    keys = jax.random.split(jax.random.key(0), seeds)
    choices = _choices(learner, episodes, *(x.astype(np.float32) for x in problem[:4]), policy, noise, keys)
    return (values.max() - values)[np.asarray(choices)].cumsum(-1)
