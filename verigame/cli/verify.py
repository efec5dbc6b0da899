"""`verigame verify`: run the checks of the thesis's claims, or of a user's own."""

import math
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from verigame.cli.inputs import Guard
from verigame.cli.loading import import_from
from verigame.cli.output import (
    AsJson,
    Scheduler,
    Seed,
    StallLimit,
    console,
    print_json,
    require_writable,
)
from verigame.cli.statuses import FAILED, UNDECIDED
from verigame.cli.supervisor import delegate
from verigame.errors import require_positive
from verigame.writing import write_whole


def command(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ID",
            help="Ids (lemma-5.3), prefixes (lemma), chapters (5, lab) or errata (E31).",
        ),
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="List every claim, in place of the counts by chapter.")
    ] = False,
    module: Annotated[
        list[str] | None,
        typer.Option(help="Take the claims from this module or package, not from the thesis."),
    ] = None,
    thorough: Annotated[
        bool,
        typer.Option(
            "--thorough/--quick", help="A thorough run tries ten times more examples and samples."
        ),
    ] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the report as one web page.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also write claims.md and errata.md.")
    ] = None,
    lean: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Write each theorem there in Lean, and have it checked."
        ),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(help="The number of processes. By default, up to one for each core."),
    ] = None,
    scheduler: Scheduler = None,
    stall_limit: StallLimit = 300,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Check the claims of the thesis, and count them by chapter.

    With ids or chapters, list those claims. With one id, show its theorem, checks and errata.
    """
    require_positive(stall_limit=stall_limit)
    delegate(math.inf if scheduler else stall_limit, "raise --stall-limit", pulses=True)
    require_writable(html, ".html", ".htm")
    written = [markdown / name for name in ("claims.md", "errata.md")] if markdown else []
    for path in written:
        require_writable(path, keep=html)
    from verigame.claims.catalogue import THESIS, discover
    from verigame.claims.runner import verify
    from verigame.play.executors import cluster
    from verigame.report import pages
    from verigame.report.terminal import overview, rendered

    guard = Guard(html, *written)
    if module:
        import_from(Path())
    with redirect_stdout(sys.stderr), cluster(scheduler) as executor:
        report = verify(
            *ids or (),
            modules=module or THESIS,
            seed=seed,
            thorough=thorough,
            workers="auto" if workers is None else workers,
            executor=executor,
            lean=lean,
        )
        used = pages.theorems_used(report, discover(module or [THESIS])) if html else {}
    guard.check()
    if as_json:
        print_json({"passed": report.passed, "counts": report.counts, **asdict(report)})
    else:
        console().print(rendered(report) if ids or module or every else overview(report))
    source = ", ".join(module) if module else pages.THESIS
    if html:
        write_whole(html, pages.html(report, source, used))
    if markdown:
        for name, page in pages.markdown(report, source).items():
            write_whole(markdown / name, page)
    if not report.passed:
        wrong = any(claim.status == "failed" or claim.kernel_rejected for claim in report)
        raise typer.Exit(FAILED if wrong else UNDECIDED)
