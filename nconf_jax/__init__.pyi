from . import agents, domains, learners, planning, plots, testing
from .comparison import compare
from .configurator import Configurator
from .description import describe
from .learners import EXP3, KLUCB, UCB1, AfOCL, InverseRL, RewardSampling, RfOCL, StochasticOCL, Thompson
from .problem import Problem
from .results import load, save
from .simulation import simulate
from .solution import Solution, solve
from .summary import summarize
from .sweeps import JobsFailed, list_jobs, run_experiment

__version__: str
__all__ = [
    "EXP3",
    "KLUCB",
    "UCB1",
    "AfOCL",
    "Configurator",
    "InverseRL",
    "JobsFailed",
    "Problem",
    "RewardSampling",
    "RfOCL",
    "Solution",
    "StochasticOCL",
    "Thompson",
    "agents",
    "compare",
    "describe",
    "domains",
    "learners",
    "list_jobs",
    "load",
    "planning",
    "plots",
    "run_experiment",
    "save",
    "simulate",
    "solve",
    "summarize",
    "testing",
]
