"""The options that settle a table with two plausible readings."""

from typing import Annotated, Literal

import typer

_PANEL = "If a table is refused as ambiguous"


def _switch(name: str, description: str) -> object:
    flags = f"--{name}/--no-{name}"
    return typer.Option(flags, help=description, show_default=False, rich_help_panel=_PANEL)


Header = Annotated[bool | None, _switch("header", "Whether the first row names the columns.")]
RowNames = Annotated[bool | None, _switch("row-names", "Whether the first column names the rows.")]
Totals = Annotated[bool | None, _switch("totals", "Whether it closes with totals to leave out.")]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option(help="The decimal mark.", rich_help_panel=_PANEL)
]
ExactLabels = Annotated[
    bool, typer.Option("--exact-labels", help="Groups a and A differ.", rich_help_panel=_PANEL)
]
DateFormat = Annotated[
    str | None,
    typer.Option(metavar="FORMAT", help="Such as %d.%m.%Y, or number.", rich_help_panel=_PANEL),
]
