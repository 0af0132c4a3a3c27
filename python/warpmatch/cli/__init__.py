"""The `warpmatch` command.

Each subcommand is a module here. Its docstring is its help, `configure(parser)` declares its
arguments and `run(arguments)` does the work. It imports anything heavy inside `run`, so that
`--help` is instant, and it reports a fault by raising.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from warpmatch import __version__
from warpmatch.cli import cluster, demo, gesture

_COMMANDS = {"cluster": cluster, "demo": demo, "gesture": gesture}
# These carry a message written for the user. Any other exception is shown with its type.
_EXPLAINED = (ValueError, TypeError, OSError, MemoryError, ImportError)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _complain(f"{message} (see '{self.prog} --help')")
        self.exit(2)


def _complain(message: str) -> None:
    print("warpmatch: error:", *message.split(), file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="warpmatch", description="Compare, cluster and classify sequences and gestures."
    )
    parser.add_argument("--version", action="version", version=f"warpmatch {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        about = module.__doc__ or ""
        command = commands.add_parser(name, help=about.partition("\n")[0], description=about)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv` (by default the process's own), and return the exit status."""
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Users' names may be beyond its encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        _complain("interrupted")
        return 130
    except BrokenPipeError:  # as in `warpmatch demo | head -1`; keep the flush at exit quiet too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        _complain(str(error) if isinstance(error, _EXPLAINED) and str(error) else repr(error))
        return 1
    return 0
