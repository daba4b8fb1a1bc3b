"""A fast, batched JAX simulator for non-cooperative configurable MDPs."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that `nconf-jax --help` need not wait for JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
