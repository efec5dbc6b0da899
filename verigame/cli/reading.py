"""The options that settle a table with two plausible readings."""

from typing import Annotated, Literal

import typer

_PANEL = "If a table is refused as ambiguous"


def _switch(name: str, description: str) -> object:
    flags = f"--{name}/--no-{name}"
    return typer.Option(flags, help=description, show_default=False, rich_help_panel=_PANEL)


Header = Annotated[bool | None, _switch("header", "Whether the first row names the columns.")]
RowNames = Annotated[bool | None, _switch("row-names", "Whether the first column names the rows.")]
Totals = Annotated[
    bool | None, _switch("totals", "Whether the table ends in totals, to be left out.")
]
Decimal = Annotated[
    Literal[".", ","] | None,
    typer.Option(metavar="MARK", help="The decimal mark: . or ,", rich_help_panel=_PANEL),
]
ExactLabels = Annotated[
    bool,
    typer.Option(
        "--exact-labels",
        help="Keep apart groups with similar labels, such as a and A.",
        rich_help_panel=_PANEL,
    ),
]
DateFormat = Annotated[
    str | None,
    typer.Option(
        metavar="FORMAT",
        help="How to read --order: a format such as %d.%m.%Y, or number, or parts.",
        rich_help_panel=_PANEL,
    ),
]
