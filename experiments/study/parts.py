"""The parts of the study that measure regret. Each returns its figures and tables."""

import xarray as xr
from matplotlib.figure import Figure

import nconf_jax as nc
from experiments.study.cases import TUNED, Case, cases, number, with_margin
from experiments.study.page import Exhibits, Table
from experiments.study.runs import SHORT_RUN, Runner

BANDITS = ("UCB1", TUNED, "Thompson")
PUBLISHED = ("AfOCL", "RfOCL")
SAMPLING = ("RewardSampling", "InverseRL")
BOUNDING = ("StochasticOCL", "StochasticOCL(bonus='pooled')")
LITERAL = "RfOCL(sigma=0.5)"

# Final regrets read off the plots on the authors' poster: UCB1, AfOCL, RfOCL. Its UCB1 often leaves the plot.
POSTER = {
    "gridworld(10)": ("650", 325, 75),
    "gridworld(30)": ("1,080", 660, 135),
    "student_teacher(40)": ("above 4,000", 950, 900),
    "student_teacher(60)": ("above 4,000", 1450, 1200),
    "student_teacher(100)": ("above 4,000", 2500, 1700),
    "marketplace(30)": ("above 2,000", 770, 550),
}


def claims(runner: Runner) -> Exhibits:
    names = ("gridworld", "no_slip", "student_teacher", "marketplace", "well_mixing")
    grids, no_slip, lessons, (shop,), mixing = (cases(runner.results(name)) for name in names)
    early_shop = shop.until(SHORT_RUN)
    every = [*grids, *no_slip, *lessons, early_shop, shop, *mixing]
    whole = [case for case in every if case is not early_shop]
    learners = (*BANDITS, *PUBLISHED, *SAMPLING, "StochasticOCL")
    return {
        "regret.png": _curves([grids[-1], lessons[-1], early_shop], learners),
        "claims.png": _curves(every, learners),
        "regret": [
            _heading(case) | {"c": case.best_c[len("UCB1(c=") : -1]} | case.cells(*BANDITS, *PUBLISHED)
            for case in every
        ],
        "against_bandits": [
            _heading(case)
            | {f"{ours} v. {bandit}": case.score(ours, bandit) for ours in PUBLISHED for bandit in BANDITS}
            for case in every
        ],
        "reward_feedback": [_heading(case) | _reward_feedback(case) for case in every],
        "poster": [_heading(case) | _poster(case) for case in whole if case.title in POSTER],
        "bound": [_heading(case) | _bound(case) for case in whole],
        "sampling": [_heading(case) | _sampling(case) for case in every if case.cells(*SAMPLING)],
    }


def scaling(runner: Runner) -> Exhibits:
    points = [*cases(runner.results("scaling")), *cases(runner.results("scaling_largest"))]
    groups = {
        domain: list({case.num_configs: case for case in points if case.domain == domain}.values())
        for domain in dict.fromkeys(case.domain for case in points)
    }
    long, learners = [case for group in groups.values() for case in group], (TUNED, "Thompson", *PUBLISHED)
    short = [case.until(SHORT_RUN) for case in long]
    sweeps = {domain: _over_sizes(group, learners) for domain, group in groups.items()}
    for domain in groups:
        early = [case for case in short if case.domain == domain]
        sweeps[f"{domain}, a shorter run"] = _over_sizes(early, (*PUBLISHED, *SAMPLING))
    return {
        "scaling.png": nc.plots.panels(
            sweeps, lambda part, ax: nc.plots.regret_against(part, "num_configs", ax), columns=len(groups)
        ),
        "scaling": [_heading(case) | case.cells(*learners) | _ratio(case, "RfOCL", "AfOCL") for case in long],
        "scaling_sampling": [_heading(case) | case.cells("RfOCL", *SAMPLING) for case in short],
    }


def noise(runner: Runner) -> Exhibits:
    sweeps = {case.title: case.of(*PUBLISHED, "RewardSampling") for case in cases(runner.results("noise"))}
    return {"noise.png": nc.plots.panels(sweeps, lambda part, ax: nc.plots.regret_against(part, "reward_noise", ax))}


def stochastic(runner: Runner) -> Exhibits:
    results = runner.results("stochastic")
    every = {
        f"{case.title}, {agent}": case for agent in results["agent"].values for case in cases(results.sel(agent=agent))
    }
    shown = ("UCB1", "Thompson", "AfOCL", *BOUNDING, "InverseRL")
    learners = (*BANDITS, "KLUCB", "EXP3", *PUBLISHED, *BOUNDING, *SAMPLING)
    return {
        "stochastic.png": nc.plots.panels({title: case.of(*shown) for title, case in every.items()}, columns=3),
        "stochastic": _by_learner(every, learners),
    }


def deceptive(runner: Runner) -> Exhibits:
    every = {case.title: case for case in cases(runner.results("deceptive"))}
    stakes = {"agent_gain": "The agent gains, per episode", "configurator_loss": "The configurator loses, per episode"}
    return {
        "deception": [
            {"": text} | {title: number(float(case.results[name].mean())) for title, case in every.items()}
            for name, text in stakes.items()
        ],
        "deceptive": _by_learner(every, (TUNED, "Thompson", *PUBLISHED, *SAMPLING)),
    }


def _curves(shown: list[Case], learners: tuple[str, ...]) -> Figure:
    titles = [case.title for case in shown]
    return nc.plots.panels(
        {
            case.title + f", {case.episodes:,} episodes" * (titles.count(case.title) > 1): case.of(*learners)
            for case in shown
        }
    )


def _over_sizes(group: list[Case], learners: tuple[str, ...]) -> xr.Dataset:
    sweep = xr.concat([case.of(*learners) for case in group], "num_configs", join="outer")
    return sweep.sel(learner=[label for label in learners if label in sweep["learner"]])  # joining sorts them


def _by_learner(every: dict[str, Case], learners: tuple[str, ...]) -> Table:
    columns = {title: case.cells(*learners) for title, case in every.items()}
    return [
        {"Learner": label} | {title: cells.get(label, "") for title, cells in columns.items()} for label in learners
    ]


def _heading(case: Case) -> dict[str, str]:
    return {"Problem": f"`{case.title}`", "Episodes": f"{case.episodes:,}"}


def _ratio(case: Case, first: str, second: str) -> dict[str, str]:
    return {f"{first} ÷ {second}": number(case.mean(first) / case.mean(second))}


def _reward_feedback(case: Case) -> dict[str, str]:
    paired = nc.compare(case.of(*PUBLISHED).mean("instance"), "RfOCL", "AfOCL").iloc[0]
    return {
        "Visits to the rarest state": f"{min(nc.describe(problem).rarest_visits for problem in case.problems()):.2g}",
        "RfOCL − AfOCL": with_margin(paired["difference"], paired["difference_high"] - paired["difference"]),
        "RfOCL v. AfOCL": case.score("RfOCL", "AfOCL"),
        **case.cells(LITERAL),
    }


def _poster(case: Case) -> dict[str, str]:
    ucb1, afocl, rfocl = POSTER[case.title]
    return {
        "Poster: UCB1": ucb1,
        "Poster: AfOCL": f"{afocl:,}",
        "Poster: RfOCL": f"{rfocl:,}",
        "Poster: RfOCL ÷ AfOCL": number(rfocl / afocl),
        "Here": number(case.mean("RfOCL") / case.mean("AfOCL")),
        "Here, the slides' radius": number(case.mean(LITERAL) / case.mean("AfOCL")),
    }


def _bound(case: Case) -> dict[str, str]:
    """For the instance that comes nearest to its bound, which is on expected regret."""
    bounds = xr.DataArray([nc.describe(problem).afocl_bound for problem in case.problems()], dims="instance")
    measured = case.of("AfOCL")["regret"].isel(episode=-1, learner=0).mean("seed")
    nearest = (measured / bounds).argmax(...)
    bound, regret = float(bounds[nearest]), float(measured[nearest])
    return {"Bound": number(bound), "AfOCL, worst instance": number(regret), "Bound ÷ regret": number(bound / regret)}


def _sampling(case: Case) -> dict[str, str]:
    rivals = {"RewardSampling": "RfOCL", "InverseRL": "AfOCL"}  # what sees the same feedback
    scores = {f"{new} v. {old}": case.score(new, old) for new, old in rivals.items()}
    return case.cells(*SAMPLING) | scores | case.cells(*BOUNDING)
