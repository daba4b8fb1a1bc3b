"""What every domain's builder starts with."""

import numpy as np

from nconf_jax import checks


def blank_transitions(num_configs: int, states: int, actions: int) -> np.ndarray:
    """Zeros `[M, S, A, S]`, unless building the problem would exhaust memory."""
    configs = checks.whole_number("num_configs", num_configs)
    needed = 32 * configs * states * actions * states  # the tensor, the problem's copy and temporaries
    checks.require_memory(f"a problem with M={configs:,} and S={states:,}", needed, "use a smaller one")
    return np.zeros((configs, states, actions, states))


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(checks.whole_number("seed", seed, least=0))
