"""The machinery under `simulate`. It knows the learner contract, and no learner."""
