"""The `nconf-jax` command. Only the standard library loads until a verb runs."""

import sys
from collections.abc import Sequence

from nconf_jax.cli.parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    try:
        from nconf_jax.cli import verbs

        return getattr(verbs, options.verb)(options)
    except (ValueError, OSError) as error:
        print(f"nconf-jax: error: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("nconf-jax: interrupted", file=sys.stderr)
        return 130
