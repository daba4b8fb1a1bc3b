from . import agents, domains, learners, planning, plots, testing
from .description import describe
from .learners import UCB1, AfOCL, RfOCL
from .problem import Problem
from .results import load, save
from .simulation import simulate
from .solution import Solution, solve
from .summary import summarize

__version__: str
__all__ = [
    "UCB1",
    "AfOCL",
    "Problem",
    "RfOCL",
    "Solution",
    "agents",
    "describe",
    "domains",
    "learners",
    "load",
    "planning",
    "plots",
    "save",
    "simulate",
    "solve",
    "summarize",
    "testing",
]
