"""The tables of benchmarks/README.md, and the headlines of docs/performance.md drawn from them."""

import re

from harness import ROOT

TABLES, PAGE = ROOT / "benchmarks" / "README.md", ROOT / "docs" / "performance.md"
HEADLINES = {
    "Regret matching, 10 actions": ("learners", "`RegretMatching`, 10 actions"),
    "64 runs of regret matching, 4 actions": ("lanes", "`simulate`, `RegretMatching`"),
    "Blackwell's strategy, 10 actions": ("blackwell", "Stage, 10 actions, skew"),
    "Self-play, 10 actions": ("selfplay", "10 actions"),
    "UCB1, 10 arms": ("bandits", "UCB1, 10 arms"),
    "Thompson sampling, 10 arms": ("bandits", "Thompson sampling, 10 arms"),
    "Exact values of 60 x 60 games": ("exact", "Value"),
    "A plain learner that does nothing, in `simulate`": ("release", "`simulate`"),
    "`audit` of 2 million rows over 3,000 days, in rows": ("release", "`audit"),
    "`check` of a plain learner, median": ("check", "Median"),
    "`prove` of a known algorithm, median": ("prove", "Median"),
    "`verify`, once compiled": ("verify", "`verify`"),
}
"""Each is the first row of a section whose work starts with these words."""


def _place(section):
    return re.compile(rf"(?<=<!-- {section} -->\n).*?(?=<!-- end -->)", re.S)


def replace(page, section, table):
    text, found = _place(section).subn(lambda _: table, page.read_text("utf-8"), count=1)
    if not found:
        raise SystemExit(f"{page} has no place for the section {section}; add its two comments")
    page.write_text(text, "utf-8")


def write(section, table):
    replace(TABLES, section, table)
    replace(PAGE, "headlines", headlines())


def headlines():
    lines = ["| Work | Result | Against | Section |", "| --- | --- | --- | --- |"]
    machines = set()
    for label, (section, work) in HEADLINES.items():
        table = _place(section).search(TABLES.read_text("utf-8"))[0]
        machines |= set(re.findall(r"^(.*); seed", table, re.M))
        cells = [[c.strip() for c in row.split("|")] for row in re.findall(r"^\|.*", table, re.M)]
        rows = (dict(zip(cells[0], own, strict=True)) for own in cells[2:])
        if row := next((own for own in rows if own["Work"].startswith(work)), None):
            result = f"{row['A second']} a second" if row.get("A second") else f"{row['Seconds']} s"
            against = row.get("Ratio") and f"{row['Ratio']} times {row['Against'].split(',')[0]}"
            lines.append(f"| {label} | {result} | {against or ''} | `{section}` |")
    return "\n".join([*lines, "", f"Measured on {' and '.join(sorted(machines))}.", ""])
