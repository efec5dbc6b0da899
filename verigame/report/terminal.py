"""The report of `verify` in a terminal: counts by chapter, a list of claims, or one in full."""

import re
from collections.abc import Iterator
from itertools import groupby

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from verigame.claims.checks import Kind
from verigame.claims.claim import Status
from verigame.claims.results import FEW, IN_DOUBT, ClaimResult, Verification
from verigame.printing import text

COLOURS = {
    Status.PROVED: "green",
    Status.CONDITIONAL: "dark_orange",
    Status.CERTIFIED: "cyan",
    Status.TESTED: "blue",
    Status.REFUTED: "magenta",
    Status.OUT_OF_REACH: "yellow",
    Status.FAILED: "bold red",
}
SHORT = {Kind.CERTIFICATE: "cert", Kind.PROPERTY: "prop", Kind.STATISTICAL: "stat"}
ID_WIDTH = 26
ON_ERRATA = (
    "The errata of the thesis were found in a text conversion of its 2010 edition, which may have "
    "caused some of the slips. They say nothing of the journal versions."
)
ON_MORE = (
    "For more, add --all (every claim), --html FILE (a web page), a chapter (5), "
    "a claim (lemma-5.3) or an erratum (E31)."
)
ON_REFUTED = "Refuted as expected, by an exact counterexample"
ON_SENSITIVITY = (
    "In brackets, the smallest violation that a tested claim would have caught: on the inputs "
    "tried (>), and in a sample mean as a share of its bound (%). A ? marks a part with no figure."
)


class _Trimmed(Group):
    """A group that is rendered without the spaces that Rich adds to fill each line."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        for segments in console.render_lines(Group(*self.renderables), options, pad=False):
            line = Text.assemble(*((part.text, part.style or "") for part in segments))
            line.rstrip()
            yield line


def rendered(report: Verification) -> Group:
    """A single claim in full; otherwise the table, and in full each claim that is in doubt."""
    single = len(report.claims) == 1
    parts: list[RenderableType] = [] if single else [*_table(report), Text()]
    for claim in report:
        if single or claim.status in IN_DOUBT:
            parts += [*_in_full(claim), Text()]
    return _Trimmed(*parts, *_verdict(report), *_footnotes(report))


def overview(report: Verification) -> Group:
    """The counts by chapter, in full each claim that is in doubt, and how to see more."""
    rows = {_title(chapter): counts for chapter, counts in report.counts_by_chapter.items()}
    totals = {status: report.counts[status] for status in next(iter(rows.values()))}
    grid = Table("", box=None, pad_edge=False, padding=(0, 0, 0, 2))
    for status in totals:
        grid.add_column(_text(status, COLOURS[status] if totals[status] else ""), justify="right")
    for title, counts in rows.items():
        grid.add_row(_text(title), *(str(n or "-") for n in counts.values()))
    grid.add_row("All", *map(str, totals.values()), style="bold")
    parts: list[RenderableType] = [grid, Text()]
    for claim in report:
        if claim.status in IN_DOUBT:
            parts += [*_in_full(claim), Text()]
    more = ". ".join(filter(None, (_errata(report), ON_MORE)))
    return _Trimmed(*parts, *_verdict(report), _text(more, "dim"))


def _title(chapter: str) -> str:
    return f"Chapter {chapter}" if chapter.isdigit() else chapter.title()


def chapters(report: Verification) -> list[tuple[str, list[ClaimResult]]]:
    """The title of each chapter, and its claims."""
    groups = groupby(report, key=lambda claim: claim.chapter)
    return [(_title(chapter), list(claims)) for chapter, claims in groups]


def _table(report: Verification) -> Iterator[Text]:
    """A line for each claim. A long id pushes its checks to the right, so that no id is cut."""
    width = min(ID_WIDTH, max((len(claim.id) for claim in report), default=0))
    status = max((len(claim.status) for claim in report), default=0)
    yield _text(f"{'Status':{status}}  {'Claim':{width}}  Checks; errata", "bold")
    for title, claims in chapters(report):
        yield Text()
        if title:
            yield _text(title, "bold")
        for claim in claims:
            kinds = dict.fromkeys(SHORT.get(check.kind, check.kind) for check in claim.checks)
            checks = f"see {claim.restates}" if claim.restates else " ".join(kinds)
            errata = " ".join(dict.fromkeys(erratum.id for erratum in claim.errata))
            caught = claim.sensitivity if claim.status is Status.TESTED else None
            notes = "; ".join(filter(None, (checks, errata, f"[{caught.brief}]" if caught else "")))
            yield Text.assemble(
                _text(f"{claim.status:{status}}", COLOURS[claim.status]),
                _text(f"  {claim.id:{width}}  {notes}"),
            )


def _in_full(claim: ClaimResult) -> Iterator[RenderableType]:
    place = f" (section {claim.section})" if claim.section[:1].isdigit() else ""
    yield _text(claim.id, "bold") + _text(f"{place}: ") + _text(claim.status, COLOURS[claim.status])
    yield Padding(_text(claim.statement), (1, 0, 0, 2), expand=False)
    grid = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2, 0, 0))

    def row(label: str, *lines: str, style: str = "") -> None:
        grid.add_row()
        grid.add_row(_text(label, style), _text("\n".join(filter(None, lines))))

    if claim.theorem:
        row("theorem", claim.theorem, *claim.legend, style="bold")
    if claim.kernel_checked:
        row("Lean", "The kernel accepted this theorem.", style="green")
    elif claim.kernel_objection:
        row("Lean", f"{claim.kernel_objection}.", style="bold red")
    elif claim.theorem:
        row("Lean", "Not checked in this run. To have it checked, add --lean FOLDER.")
    if claim.restates:
        row("restates", f"{claim.restates}, and shares its checks.")
    for check in claim.checks:
        verdict, style = ("passed", "green") if check.passed else ("FAILED", "bold red")
        details = *check.details, *[f"would catch: {check.sensitivity}"] * bool(check.sensitivity)
        row(check.kind, check.description, f"{verdict}: " + "\n  ".join(details), style=style)
    if claim.sensitivity:
        row("would catch", f"{str(claim.sensitivity).capitalize()}.")
    if claim.reason:
        row("not checked", claim.reason, style="yellow")
    for erratum in claim.errata:
        broken = erratum.confirmed is False
        row(
            f"erratum {erratum.id}",
            f"{erratum.grade.capitalize()}.",
            f"Printed: {erratum.printed}",
            erratum.witness and f"{'FAILED' if broken else 'Witness'}: {erratum.witness}",
            f"Corrected: {erratum.correction}",
            style="bold red" if broken else "magenta",
        )
    yield Padding(grid, (0, 0, 0, 2), expand=False)


def _verdict(report: Verification) -> Iterator[Text]:
    # Breaking the line inside "0 failed" would leave the word alone, like an alarm.
    counts = re.sub(r"^(?=.{81})(.{1,79},) ", "\\1\n", f"{report!r}.")
    yield _text(counts, "bold" if report.passed else "bold red")
    if refuted := [claim.id for claim in report if claim.status is Status.REFUTED]:
        yield _text(f"{ON_REFUTED}: {_some(refuted)}.")
    if checked := sum(claim.kernel_checked for claim in report):
        theorems = sum(claim.theorem is not None for claim in report)
        yield _text(f"Lean's kernel accepted the theorems of {checked} of {theorems} claims.")
    objections: dict[str, list[str]] = {}
    for claim in (claim for claim in report if claim.kernel_objection):
        objections.setdefault(claim.kernel_objection, []).append(claim.id)
    for objection, ids in objections.items():
        yield _text(f"Not kernel-checked: {_some(ids)}. {objection}.", "bold red")
    budget = f"{'Thorough' if report.thorough else 'Quick'} run, seed {report.seed}."
    if level := report.false_alarm_level:
        budget += f" Total false-alarm level of the statistical tests: {level:.2g}."
    yield _text(budget)


def _footnotes(report: Verification) -> Iterator[Text]:
    if errata := _errata(report):
        yield _text(f"{errata}. {ON_ERRATA}", "dim")
    if len(report.claims) > 1:
        if report.counts[Status.TESTED]:
            yield _text(ON_SENSITIVITY, "dim")
        yield _text(
            "Give one id to see its statement, its theorem, its checks and its errata.", "dim"
        )


def _errata(report: Verification) -> str:
    """How many errata there are, in words, or nothing if there are none."""
    count = len({erratum.id for claim in report for erratum in claim.errata})
    return f"{count} {'errata' if count > 1 else 'erratum'}" if count else ""


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:FEW]) + f" and {len(ids) - FEW} more" * (len(ids) > FEW)


def _text(words: str, style: str = "") -> Text:
    return Text(text(words), style)
