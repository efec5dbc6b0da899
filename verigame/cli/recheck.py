"""`verigame recheck`: verify a certificate without the code that found it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verigame.cli.output import AsJson, print_json
from verigame.cli.reading import Decimal, Header, RowNames, Totals
from verigame.cli.statuses import FAILED, UNDECIDED
from verigame.errors import InputError
from verigame.exact.deadline import Deadline, OutOfTime

if TYPE_CHECKING:
    from verigame.checker import CertificateReport
    from verigame.files.games import Options


def command(
    certificate: Annotated[
        Path, typer.Argument(metavar="CERTIFICATE", help="A file from `solve --certificate`.")
    ],
    game: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Fail unless the certificate is about this game and its target."
        ),
    ] = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="Give up after so long, with status 3.")
    ] = 60,
    header: Header = None,
    row_names: RowNames = None,
    totals: Totals = None,
    decimal: Decimal = None,
    as_json: AsJson = False,
) -> None:
    """Verify a certificate exactly, and say what it proves."""
    from verigame.checker import Unreadable, recheck

    layout: Options = {
        "header": header,
        "row_names": row_names,
        "totals": totals,
        "decimal": decimal,
    }
    try:
        report = (
            _against(game, layout, certificate, time_limit)
            if game is not None
            else recheck(certificate, time_limit)
        )
    except Unreadable as error:
        raise InputError(str(error)) from None
    print_json(vars(report)) if as_json else print(report)
    if not as_json and report.fingerprint:
        print(f"Fingerprint of the game: {report.fingerprint}")
        for target in dict.fromkeys(report.targets):
            print(f"Fingerprint of the target: {target}")
    if not report:
        raise typer.Exit(UNDECIDED if report.valid is None else FAILED)


def _against(
    file: str, layout: "Options", certificate: Path, time_limit: float
) -> "CertificateReport":
    """Recheck the certificate against the game in `file`, whose reading counts in the limit."""
    from verigame.analysis.certificates import recheck
    from verigame.checker import CertificateReport
    from verigame.files.games import load

    deadline = Deadline(time_limit)
    try:
        with deadline.watching():
            problem = load(file, **layout)
    except OutOfTime as error:
        return CertificateReport(None, "a game", reason=f"reading your game: {error}")
    return recheck(certificate, deadline.remaining, game=problem)
