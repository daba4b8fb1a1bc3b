"""The `nconf-jax` command. Only the standard library loads until a verb runs."""

import sys
from collections.abc import Sequence

from nconf_jax import own_code
from nconf_jax.cli.parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    try:
        from nconf_jax.cli import verbs

        return getattr(verbs, options.verb)(options)
    except Exception as error:
        if own_code.frames_in_own_code(error):
            message = own_code.explain(error).splitlines()[0]
        elif isinstance(error, ValueError | OSError):
            message = " ".join(str(error).splitlines())
        else:
            raise
        print(f"nconf-jax: error: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("nconf-jax: interrupted", file=sys.stderr)
        return 130
