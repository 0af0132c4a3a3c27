"""What the commands' output has in common."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def add_output(parser: argparse.ArgumentParser, about: str) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help=about)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier files in DIR")


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """A bar that shows only on a terminal and after a second, and leaves nothing behind."""
    from tqdm import tqdm

    form = "{percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1, delay=1, leave=False, disable=None, miniters=0, bar_format=form) as bar:

        def report(done: int, total: int) -> None:
            bar.total, bar.n = total, done
            bar.update(0)

        yield report
