"""What every command shares: options, output files, and printing that treats text as text."""

import json
import os
import sys
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verigame.cli.inputs import require_distinct
from verigame.cli.supervised import stdout
from verigame.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

Inputs = str | Path | Sequence[str | Path | None] | None
"""The file or files that a command reads."""

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of every random draw.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the cluster of this Dask scheduler.")
]
StallLimit = Annotated[
    float,
    typer.Option(metavar="SECONDS", help="Give up if your own code makes no progress for so long."),
]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the result in a .png, .svg or .pdf file.")
]


def console(stderr: bool = False) -> "Console":
    """A console that reads no markup, so that users' names and labels print as they are."""
    from rich.console import Console

    return Console(
        file=sys.stderr if stderr else stdout(), markup=False, emoji=False, highlight=False
    )


def require_writable(path: Path | None, *endings: str, keep: Inputs = None) -> None:
    """Refuse, before the work starts, a file that could not be written or that is the input."""
    if path is None:
        return
    from tempfile import TemporaryFile

    if endings and path.suffix.lower() not in endings:
        raise InputError(f"cannot write {path}; give a name that ends in {' or '.join(endings)}")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file; give a file's name")
        require_distinct(path, [keep] if isinstance(keep, str | Path | None) else keep)
        TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}); check the path") from None


def require_picture(path: Path | None, *others: Path | None, keep: Inputs) -> None:
    """Refuse `--plot` before the work starts, unless it can be drawn and has a file of its own."""
    if path is not None:
        from verigame.report.pictures import require_matplotlib

        require_writable(path, ".png", ".svg", ".pdf", keep=keep)
        if os.path.realpath(path) in (os.path.realpath(other) for other in others if other):
            raise InputError(f"{path} is named for two outputs; give each its own file")
        require_matplotlib()


def draw(path: Path | None, result: object, **options: object) -> None:
    """Do what `--plot` asks, if it was given."""
    if path is not None:
        from verigame.report.pictures import save_plot

        save_plot(path, result, **options)


def print_json(fields: object) -> None:
    """Print one object. Exact numbers become strings such as "-3/7", and arrays become lists."""

    def plain(value: object) -> object:
        import numpy as np

        return str(value) if isinstance(value, Fraction) else np.asarray(value).tolist()

    show(json.dumps(fields, default=plain, allow_nan=False))


def show(*lines: str) -> None:
    """Print a report, where nothing that users' code prints can mix with it."""
    print(*lines, sep="\n", file=stdout(), flush=True)
