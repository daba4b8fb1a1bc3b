"""The tables in docs/learners.md: `python -m experiments.learner_suite`."""

import argparse
import statistics
from collections.abc import Iterable

import nconf_jax as nc
from nconf_jax.domains import dense_random, gridworld, marketplace, student_teacher

EPISODES, LONG, STOCHASTIC_EPISODES = 4_000, 40_000, 20_000
RIVALS = {"RewardSampling": "RfOCL", "InverseRL": "AfOCL"}


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    row("---", *["--:"] * (len(titles) - 1))


def final_regret(problem: nc.Problem, learners: object, episodes: int, seeds: int, **settings: object) -> dict:
    results = nc.simulate(problem, learners, episodes, seeds, record_episodes=[], progress=False, **settings)
    return nc.summarize(results)["regret"].to_dict()


def against_rivals(problems: Iterable[tuple[str, nc.Problem]], seeds: int) -> None:
    """A seed is stuck if most of the last tenth of a long run is spent in wrong configurations."""
    header("Problem", "RfOCL", "RewardSampling", "Stuck", "AfOCL", "InverseRL", "Stuck")
    ratios: dict[str, list[float]] = {name: [] for name in RIVALS}
    ending = range(LONG - LONG // 10 + 1, LONG + 1)
    for title, problem in problems:
        rivals, cells = final_regret(problem, [nc.RfOCL(), nc.AfOCL()], EPISODES, seeds), []
        for name, rival in RIVALS.items():
            run = nc.simulate(
                problem, getattr(nc, name)(), LONG, seeds, record_episodes=[EPISODES, *ending], progress=False
            )
            regret = float(run["regret"].sel(episode=EPISODES).mean())
            wrong = run["gap"].sel(config=run["choice"].sel(episode=ending)) > 0
            ratios[name].append(regret / rivals[rival])
            cells += [rivals[rival], regret, int((wrong.mean("episode") > 0.5).sum())]
        row(f"`{title}`", *cells)
    means = [f"{statistics.geometric_mean(ratios[name]):.3f}" for name in RIVALS]
    row("Geometric mean of the ratio", "", means[0], "", "", means[1], "")


def suite(seeds: int) -> None:
    problems = [(f"gridworld({configs})", gridworld(configs)) for configs in (100, 1000)]
    for domain in (student_teacher, marketplace):
        problems += [(f"{domain.__name__}(100, seed={seed})", domain(100, seed)) for seed in range(5)]
    against_rivals(problems, seeds)


def outside(seeds: int) -> None:
    random = [(f"dense_random(40, 16, 4, 10, seed={seed})", dense_random(40, 16, 4, 10, seed)) for seed in range(5)]
    against_rivals([("gridworld(3, slip=0)", gridworld(3, slip=0)), *random], seeds)


def growth(seeds: int) -> None:
    sizes = (10, 20, 30, 50, 100, 200, 300, 500, 1000)
    header("M", *map(str, sizes))
    row(
        "RewardSampling",
        *(final_regret(gridworld(size), nc.RewardSampling(), EPISODES, seeds)["RewardSampling"] for size in sizes),
    )


def stochastic(seeds: int) -> None:
    learners = {
        type(each).__name__: each for each in (nc.UCB1(), nc.EXP3(), nc.KLUCB(), nc.Thompson(), nc.StochasticOCL())
    }
    learners |= {"pooled": nc.StochasticOCL(bonus="pooled"), "InverseRL": nc.InverseRL()}
    header("Agent, domain", *learners)
    for title, agent in (
        ("Softmax(0.1)", nc.agents.Softmax(0.1)),
        ("EpsilonGreedy(0.1)", nc.agents.EpsilonGreedy(0.1)),
    ):
        for domain in (gridworld, student_teacher, marketplace):
            regrets = final_regret(domain(30), learners, STOCHASTIC_EPISODES, seeds, agent=agent)
            row(f"`{title}`, {domain.__name__}", *(f"{regret:,.0f}" for regret in regrets.values()))


def main() -> None:
    parts = {part.__name__: part for part in (suite, outside, growth, stochastic)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=32)
    options = parser.parse_args()
    for name in options.only:
        parts[name](options.seeds)


if __name__ == "__main__":
    main()
