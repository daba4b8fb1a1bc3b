"""What the command line and experiment files assume when they are not told."""

from typing import Any

DEFAULTS: dict[str, Any] = {"episodes": 3000, "seeds": 256, "learners": ["UCB1", "AfOCL", "RfOCL"], "reward_noise": 0.1}
SEEDS_PER_TASK = 256  # on a cluster
