"""Help screens that say what to type after an option, where typer would show a Python type."""

from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from typer.core import TyperArgument, TyperCommand, TyperGroup

_WORDS = {bool: "", int: "N", float: "NUMBER", str: "NAME", Path: "FILE"}


def _placeholder(annotation: Any) -> str:
    """The word for an option of this type. One that is optional or repeated reads the same."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return "|".join(arguments)
    if origin is tuple:
        return "LOW HIGH"
    return _placeholder(arguments[0]) if arguments else _WORDS[annotation]


def _name_values(command: TyperCommand | TyperGroup, context: Any) -> None:
    """Give a placeholder to each option that has no `metavar` of its own."""
    annotations = get_type_hints(command.callback)
    for parameter in command.get_params(context):
        if isinstance(parameter, TyperArgument):  # typer has no setting that hides its type.
            vars(parameter)["display_type_rich"] = lambda ctx: None
        elif parameter.metavar is None:
            parameter.metavar = _placeholder(annotations.get(parameter.name or "", bool))


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _name_values(self, ctx)
        super().format_help(ctx, formatter)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _name_values(self, ctx)
        super().format_help(ctx, formatter)
