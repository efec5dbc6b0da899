"""The tables of a printed audit."""

from verigame.printing import one_line


def aligned(header: list[str], rows: list[list[str]]) -> list[str]:
    """Aligned lines: the first and last columns hold text, the others numbers."""
    table = [list(map(one_line, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    formats = [f"{'>' if 0 < k < len(widths) - 1 else '<'}{w}" for k, w in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in table]
