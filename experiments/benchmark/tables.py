"""The benchmark's tables. Each function measures one and returns it as rows, the first being the header."""

import functools
import subprocess
import sys
import tempfile
from typing import Any

import nconf_jax as nc
from experiments.baselines import workloads
from experiments.benchmark import measure
from experiments.benchmark.measure import Timing, Workload

Rows = list[list[Any]]

PUBLISHED = ("RfOCL", "AfOCL", "UCB1")
OPENING = 200  # episodes in which nothing has settled
AGREEMENT = 4.5  # standard errors; about one comparison in 150,000 exceeds this by chance

MAIN = [
    Workload.of("paper", "gridworld", 30, episodes=3_000),
    Workload.of("long", "marketplace", 100, episodes=100_000),
    Workload.of("wide", "gridworld", 1_000, episodes=20_000),
    Workload.of("dense", "dense_random", 50, 64, 8, 20, episodes=1_000),
]
UNTUNED = [
    Workload.of("random", "dense_random", 37, 23, 5, 12, 7, episodes=5_000, seeds=100),
    Workload.of("student", "student_teacher", 60, 3, episodes=4_000, seeds=100),
    Workload.of("tiny", "gridworld", 5, episodes=500, seeds=10),
]


def _figure(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _rate(value: float) -> str:
    return next(
        f"{_figure(value / size)}{unit}"
        for size, unit in ((1e6, " M"), (1e3, " k"), (1, ""))
        if value >= size or size == 1
    )


def _shown(timing: Timing, workload: Workload) -> str:
    return _rate(timing.rate) + "*" * (timing.episodes < workload.episodes)


def race(workload: Workload, budget: float) -> Rows:
    """A row for each published learner. It stops the benchmark if a baseline's regret differs from ours."""
    arrays, ours, compiling = workload.build(), {}, {}
    nc.solve(nc.Problem.from_arrays(*arrays))  # starts JAX
    for name in PUBLISHED:
        ours[name] = measure.ours(arrays, getattr(nc, name)(), workload.seeds)
        cold, warm = (measure.seconds(functools.partial(ours[name], 1))[0] for _ in range(2))
        compiling[name] = cold - warm
    # Our peak memory must be read before a baseline has run.
    alone = measure.side_by_side({name: (run, workload.episodes) for name, run in ours.items()}, budget / 100)
    peak = measure.peak_gigabytes()
    return [
        [workload.name, name, *_compare(workload, name, alone[name], budget), f"{compiling[name]:.1f}", f"{peak:.2f}"]
        for name in PUBLISHED
    ]


def _compare(workload: Workload, name: str, alone: Timing, budget: float) -> list[str]:
    from experiments.baselines import numba_loops, plain_jax

    arrays, seeds, episodes = workload.build(), workload.seeds, workload.episodes
    ours, unaided = (measure.ours(arrays, getattr(nc, name)(), seeds, shortcuts=on) for on in (True, False))
    numba, plain = (functools.partial(baseline.run, name, arrays, seeds=seeds) for baseline in (numba_loops, plain_jax))
    numba(1)
    # Numba's AfOCL gets faster as it settles, so only its RfOCL is cut short.
    runs = {
        "numba": (numba, measure.affordable(numba, episodes, budget) if name == "RfOCL" else episodes),
        "plain": (plain, measure.affordable(plain, episodes, budget / 2)),
    }
    plain(runs["plain"][1])
    repeatable = seeds * episodes / alone.rate < 2 * budget
    timed = {"ours": alone} | measure.side_by_side(runs | ({"ours": (ours, episodes)} if repeatable else {}), budget)
    for baseline, (_, count) in runs.items():
        regret = alone.regret if count == episodes else ours(count)[:, -1]
        if (apart := measure.standard_errors_apart(regret, timed[baseline].regret)) > AGREEMENT:
            raise SystemExit(f"{workload.name}, {name}: {baseline} is {apart:.1f} standard errors from our regret")

    opening = {"ours": (ours, OPENING)} | ({} if name == "RfOCL" else {"numba": (numba, OPENING)})
    early = timed | measure.side_by_side(opening, budget / 4)
    ratio, early_ratio = (t["ours"].rate / max(t["numba"].rate, t["plain"].rate) for t in (timed, early))
    off = timed["ours"]
    if name != "UCB1":  # it has no shortcuts
        count = measure.affordable(unaided, episodes, budget / 2)
        off = measure.side_by_side({"off": (unaided, count)}, budget / 4)["off"]
    rates = [_shown(timed[who], workload) for who in ("numba", "plain", "ours")]
    print(f"{workload.name}, {name}: {_figure(ratio)} times the faster baseline", file=sys.stderr)
    return [*rates, f"**{_figure(ratio)}**", _figure(early_ratio), _shown(off, workload)]


def _races(chosen: list[Workload], budget: float) -> Rows:
    header = ["Workload", "Learner", "Numba", "Plain JAX", "Ours", "Ratio", f"Ratio, first {OPENING}", "Shortcuts off"]
    rows = (row for workload in chosen for row in measure.in_fresh_process(race, workload, budget))
    return [[*header, "Compile, s", "Peak, GB"], *rows]


def main(budget: float) -> Rows:
    return _races(MAIN, budget)


def untuned(budget: float) -> Rows:
    return _races(UNTUNED, budget / 2)


def learners(budget: float) -> Rows:
    """The other learners, and the time that they take as a multiple of RfOCL's with its shortcuts off."""
    others = {name: kind() for name, kind in nc.learners.BY_NAME.items() if name not in PUBLISHED}
    others |= {
        'StochasticOCL(bonus="pooled")': nc.StochasticOCL(bonus="pooled"),
        "RewardSampling(patience=0)": nc.RewardSampling(patience=0),
        "InverseRL(patience=0)": nc.InverseRL(patience=0),
    }
    columns = []
    for workload, seeds, episodes in ((MAIN[0], 8, 3_000), (MAIN[3], 2, 200)):
        arrays = workload.build()
        runs = {name: (measure.ours(arrays, learner, seeds), episodes) for name, learner in others.items()}
        runs["off"] = (measure.ours(arrays, nc.RfOCL(), seeds, shortcuts=False), episodes)
        for run, _ in runs.values():
            run(1)
        timed = measure.side_by_side(runs, budget / 4)
        columns.append([(_rate(timed[name].rate), f"{timed['off'].rate / timed[name].rate:.2g}") for name in others])
    header = ["Learner", "paper: rate", "paper: time ÷ RfOCL's", "dense: rate", "dense: time ÷ RfOCL's"]
    return [header, *([name, *paper, *dense] for name, paper, dense in zip(others, *columns, strict=True))]


def batched(budget: float) -> Rows:
    """The path that accelerators and users' learners take, against the default one, on the paper workload."""
    rows: Rows = [["Learner", "Batched", "Default"]]
    arrays, seeds = MAIN[0].build(), 64
    for name in PUBLISHED:
        kind = getattr(nc, name)
        # A subclass has only the promises that it repeats, and `native` is not among these.
        twin = type(name, (kind,), {"shortcut": kind.shortcut} if hasattr(kind, "shortcut") else {})
        runs = {path: (measure.ours(arrays, each(), seeds), OPENING) for path, each in (("twin", twin), ("own", kind))}
        for run, _ in runs.values():
            run(1)
        rows.append([name, *(_rate(timing.rate) for timing in measure.side_by_side(runs, budget / 4).values())])
    return rows


def solve(budget: float) -> Rows:
    rows: Rows = [["Workload", "NumPy, ms", "`nc.solve`, ms"]]
    for workload in MAIN:
        arrays = workload.build()
        solvers = (
            functools.partial(workloads.solve, arrays),
            functools.partial(nc.solve, nc.Problem.from_arrays(*arrays)),
        )
        rows.append([workload.name, *(f"{1e3 * min(measure.seconds(f)[0] for _ in range(9)):.2g}" for f in solvers)])
    return rows


def growth(budget: float) -> Rows:
    """Seconds for a run, as each size alone grows from M = 30, S = 9, K = 3,000 and B = 64."""
    rows: Rows = [["Grown", *(f"{name}, s" for name in PUBLISHED)]]
    usual = {"M": 30, "S": 9, "K": 3_000, "B": 64}
    for change in [{}, *({axis: size * factor} for axis, size in usual.items() for factor in (3, 10))]:
        sizes = usual | change
        arrays = workloads.dense_random(sizes["M"], sizes["S"], 4, 10)
        runs = {name: (measure.ours(arrays, getattr(nc, name)(), sizes["B"]), sizes["K"]) for name in PUBLISHED}
        for run, _ in runs.values():
            run(1)
        times = (sizes["B"] * sizes["K"] / timing.rate for timing in measure.side_by_side(runs, budget / 8).values())
        rows.append(
            [
                ", ".join(f"{axis} = {size:,}" for axis, size in change.items()) or "nothing",
                *map("{:.2g}".format, times),
            ]
        )
    return rows


def _extreme(configs: int, episodes: int, seeds: int, name: str) -> list[str]:
    run = measure.ours(workloads.gridworld(configs), getattr(nc, name)(), seeds)
    return [f"{measure.seconds(lambda: run(episodes))[0]:.1f}", f"{measure.peak_gigabytes():.2f}"]


def extremes(budget: float) -> Rows:
    """Large jobs and the first command, each in a new process and with its compilation."""
    rows: Rows = [["Job", "Seconds", "Peak, GB"]]
    for configs, episodes, seeds in ((10_000, 20_000, 32), (30, 3_000, 10_000)):
        for name in ("AfOCL", "RfOCL"):
            title = f"{name}, `gridworld({configs:_})`, K = {episodes:,}, {seeds:,} seeds"
            rows.append([title, *measure.in_fresh_process(_extreme, configs, episodes, seeds, name)])
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "nconf_jax", "run", "gridworld", "--out", folder]
        taken, _ = measure.seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    return [*rows, ["`nconf-jax run gridworld`", f"{taken:.1f}", ""]]
