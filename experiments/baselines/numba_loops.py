"""UCB1, AfOCL and RfOCL as compiled loops, seeds in parallel: what a capable researcher writes by hand.

AfOCL replans only the played configuration, only when it saw a new action, and stops once its choice is
settled. RfOCL replans every configuration in every episode, as published, with the configuration axis
innermost for SIMD, skipping the transitions that no configuration has.
"""

import numba
import numpy as np

from experiments.baselines.workloads import Arrays, solve

UCB1, AFOCL, RFOCL = range(3)
F = np.float32
jit = numba.njit(fastmath=True, error_model="numpy")


@jit
def _draw(cdf):
    u, s = np.random.random(), 0
    while s < len(cdf) - 1 and cdf[s] <= u:
        s += 1
    return s


@jit
def _first_near_best(values):
    bar, i = values[np.argmax(values)] - F(1e-5), 0
    while values[i] < bar:
        i += 1
    return i


@jit
def _one_value(p, seen, r_c, mu, v, scratch):
    v[:] = r_c
    for h in range(len(seen) - 1, -1, -1):
        for s in range(len(v)):
            best = F(-1e9)
            for a in range(p.shape[1]):
                if seen[h, s] < 0 or seen[h, s] == a:
                    q = F(0)
                    for t in range(len(v)):
                        q += p[s, a, t] * v[t]
                    best = max(best, q)
            scratch[s] = r_c[s] + best
        v[:] = scratch
    return (v * mu).sum()


@jit
def _all_values(p_last, support, seen, low, high, r_c, mu, values):
    S, A, _, M = p_last.shape
    v, nxt = np.empty((3, S, M), F), np.empty((3, S, M), F)
    q_low, q_high, q_c = np.empty((A, M), F), np.empty((A, M), F), np.empty((A, M), F)
    for s in range(S):
        v[0, s], v[1, s], v[2, s] = low[s], high[s], r_c[s]
    for h in range(seen.shape[1] - 1, -1, -1):
        for s in range(S):
            q_low[:], q_high[:], q_c[:] = 0, 0, 0
            for a in range(A):
                for t in range(S):
                    if not support[s, a, t]:
                        continue
                    for m in range(M):
                        p = p_last[s, a, t, m]
                        q_low[a, m] += p * v[0, t, m]
                        q_high[a, m] += p * v[1, t, m]
                        q_c[a, m] += p * v[2, t, m]
            for m in range(M):
                lo, hi, best = q_low[0, m], q_high[0, m], F(-1e9)
                for a in range(1, A):
                    lo, hi = max(lo, q_low[a, m]), max(hi, q_high[a, m])
                if seen[m, h, s] >= 0:
                    best = q_c[seen[m, h, s], m]
                else:
                    for a in range(A):
                        if high[s] + q_high[a, m] >= low[s] + lo - F(1e-5):
                            best = max(best, q_c[a, m])
                nxt[0, s, m], nxt[1, s, m], nxt[2, s, m] = low[s] + lo, high[s] + hi, r_c[s] + best
        v, nxt = nxt, v
    values[:] = 0
    for s in range(S):
        for m in range(M):
            values[m] += mu[s] * v[2, s, m]


@jit
def _one_seed(algorithm, p, p_last, support, cdf, mu, r_o, r_c, policy, truth, noise, seed, regret):
    np.random.seed(seed)
    best_value, gaps, i, news = truth.max(), truth.max() - truth, 0, True
    M, S, H = len(p), len(mu), policy.shape[1] + 1
    start, seen = np.cumsum(mu), np.full((M, H - 1, S), -1, np.int8)
    visits, sums, plays, mean, root = np.zeros(S), np.zeros(S), np.zeros(M), np.zeros(M, F), np.zeros(M, F)
    values, low, high = np.zeros(M, F), np.zeros(S, F), np.zeros(S, F)
    least, most, span, total = r_o.min(), r_o.max(), H * (r_c.max() - r_c.min()), 0.0
    if algorithm == AFOCL:
        for m in range(M):
            values[m] = _one_value(p[m], seen[m], r_c, mu, low, high)
    for k in range(len(regret)):
        if algorithm == UCB1:
            bonus = F(span * np.sqrt(2 * np.log(k + 1)))
            for m in range(M):
                values[m] = mean[m] + bonus * root[m]
        elif algorithm == RFOCL:
            log_term = np.log(S * H) + 3 * np.log(k + 1)
            for s in range(S):
                low[s], high[s] = least, most
                if visits[s] > 0:
                    centre, radius = sums[s] / visits[s], 2 * noise * np.sqrt(log_term / visits[s])
                    low[s] = min(most, max(least, centre - radius))
                    high[s] = max(least, min(most, centre + radius))
            _all_values(p_last, support, seen, low, high, r_c, mu, values)
        if algorithm != AFOCL or news:
            i = k if algorithm == UCB1 and k < M else _first_near_best(values)
        if algorithm == AFOCL and news and gaps[i] == 0:
            index, values[i] = values[i], best_value
            settled = _first_near_best(values) == i
            values[i] = index
            if settled:
                regret[k:] = total
                return
        s, gain, news = _draw(start), 0.0, False
        for h in range(H):
            gain += r_c[s]
            if algorithm == RFOCL:
                visits[s] += 1
                sums[s] += r_o[s] + noise * np.random.randn()
            if h < H - 1:
                a = policy[i, h, s]
                if algorithm != UCB1 and seen[i, h, s] < 0:
                    seen[i, h, s], news = a, True
                s = _draw(cdf[i, s, a])
        if algorithm == UCB1:
            plays[i] += 1
            mean[i] += (gain - mean[i]) / plays[i]
            root[i] = 1 / np.sqrt(plays[i])
        elif algorithm == AFOCL and news:
            values[i] = _one_value(p[i], seen[i], r_c, mu, low, high)
        total += gaps[i]
        regret[k] = total


@numba.njit(parallel=True)
def _all_seeds(algorithm, p, p_last, support, cdf, mu, r_o, r_c, policy, truth, noise, regret):
    for seed in numba.prange(len(regret)):
        _one_seed(algorithm, p, p_last, support, cdf, mu, r_o, r_c, policy, truth, noise, seed, regret[seed])


def run(learner: str, problem: Arrays, episodes: int, seeds: int, noise: float = 0.1) -> np.ndarray:
    """Cumulative expected regret [seeds, episodes]."""
    p, r_o, r_c, mu, _ = problem
    policy, values = solve(problem)
    regret = np.empty((seeds, episodes))
    _all_seeds(
        ["UCB1", "AfOCL", "RfOCL"].index(learner),
        p.astype(F), np.ascontiguousarray(p.transpose(1, 2, 3, 0), F), p.any(0), p.cumsum(-1),
        mu.astype(F), r_o, r_c.astype(F), policy, values, noise, regret,
    )  # fmt: skip
    return regret
