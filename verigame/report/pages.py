"""The report of `verify` as pages: one in HTML, and the claims and errata in Markdown."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from verigame.claims.checks import Kind
from verigame.claims.claim import Claim, Grade, Status
from verigame.claims.results import ErratumResult, Verification
from verigame.printing import text
from verigame.report.terminal import ON_ERRATA, ON_REFUTED, chapters
from verigame.symbolic.theorems import Theorem

THESIS = (
    "V. Perchet, Approchabilité, Calibration et Regret dans les Jeux à Observations Partielles "
    "(PhD thesis, Paris VI, 2010), and a lab on the two-armed bandit"
)
STATUSES = {
    Status.PROVED: "The prover derived the theorem shown beside the statement, for every size.",
    Status.CONDITIONAL: "A theorem was derived, but under assumptions that the statement lacks.",
    Status.CERTIFIED: "Exact certificates, on the instances listed only.",
    Status.TESTED: "Property or statistical tests found nothing against it. This is no proof.",
    Status.REFUTED: "False, with an exact witness and no repair.",
    Status.OUT_OF_REACH: "No finite check bears on the whole of it. The reason is given.",
    Status.FAILED: "A check did not pass.",
}
KINDS = {
    Kind.PROOF: "A symbolic proof, for every size, of the statement or of one step.",
    Kind.TIE: "The code, run on symbols at small sizes, is the formula that was proved.",
    Kind.CERTIFICATE: "Exact comparisons on given instances.",
    Kind.WITNESS: "An exact counterexample.",
    Kind.PROPERTY: "A search of random inputs for a counterexample.",
    Kind.STATISTICAL: "A test on simulated runs, with a stated false-alarm level.",
}
GRADES = {
    Grade.FALSE: "False as printed",
    Grade.GAP: "Gaps in proofs",
    Grade.SLIP: "Slips of print",
}

_PIECE = re.compile(
    r"""`(?P<code>[^`]+)`
    | (?<=[^\s_^])(?P<mark>[_^])(?P<script>
        \{(?:[^{}]|\{[^{}]*\})+\}
        | \((?:[^()]|\((?:[^()]|\([^()]*\))*\))+\)
        | [-−]?[0-9]+
        | (?<![a-z]{2}.)[A-Za-z]{2,3}(?![A-Za-z])  # c_ab, but not a name such as my_app.
        | (?:[A-Za-z](?![A-Za-z])|[Α-ωℓ∞*+⁺])[\u0300-\u036f]*
    )""",
    re.VERBOSE,
)


def formula(source: str, quote: Callable[[str], str] = escape) -> Markup:
    """HTML with subscripts, superscripts and `code` marked up. The text goes through `quote`.

    >>> print(formula("x_{n+1} < n^(−1/2)"))
    x<sub>n+1</sub> &lt; n<sup>−1/2</sup>
    """
    source, parts, done = text(" ".join(source.split())), list[str](), 0
    for found in _PIECE.finditer(source):
        if script := found["script"]:
            grouped = script[0] == "{" or found[0].startswith("^(")
            tag = "sub" if found["mark"] == "_" else "sup"
            inner: str = formula(script[1:-1], quote) if grouped else quote(script)
        else:
            tag, inner = "code", quote(found["code"])
        parts += [quote(source[done : found.start()]), f"<{tag}>{inner}</{tag}>"]
        done = found.end()
    return Markup("".join([*parts, quote(source[done:])]))


@dataclass(frozen=True)
class Used:
    """A theorem that a proof applies. `claim` is the id of a claim that it proves, if any."""

    name: str
    description: str
    cited: bool
    claim: str | None


def theorems_used(report: Verification, claims: Iterable[Claim]) -> dict[str, list[Used]]:
    """What the proofs of each claim with a theorem apply, directly or through other theorems.

    A report holds theorems as text only, so this runs the proofs of its `claims` again.
    """
    by_id = {claim.id: claim for claim in claims}
    originals = sorted(by_id.values(), key=lambda claim: claim.restates is not None)
    proofs = [(check, claim.id) for claim in originals for check in claim.proved_by]

    def proves(theorem: Theorem) -> str | None:
        # Comparing the names first avoids running the proofs of every other claim.
        named = ((check, id) for check, id in proofs if check.function.__name__ == theorem.name)
        return next((id for check, id in named if check.theorem is theorem), None)

    found = {}
    for id in (claim.id for claim in report if claim.theorem):
        used = (
            Used(t.name, t.description, t.source == "citation", proves(t))
            for check in by_id[id].proved_by
            for t in check.theorem.uses
        )
        found[id] = [one for one in dict.fromkeys(used) if one.claim != id]
    return found


def html(
    report: Verification, source: str = THESIS, used: Mapping[str, list[Used]] | None = None
) -> str:
    """One page that needs no other file, no script and no network.

    With what `theorems_used` returns as `used`, it also lists what each proof applies.
    """
    return _render("report.html", report, source, used=used or {})


def markdown(report: Verification, source: str = THESIS) -> dict[str, str]:
    """Two pages by their file names. They leave out all that depends on the seed or the budget."""
    return {name: _render(name, report, source) for name in ("claims.md", "errata.md")}


def _render(name: str, report: Verification, source: str, **more: object) -> str:
    templates = Environment(
        loader=PackageLoader("verigame.report"),
        autoescape=select_autoescape(),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "formula": formula,
        "text": text,
        "md": lambda words: formula(words, _in_markdown),
        "md_text": lambda words: _in_markdown(text(words)),
    }
    errata = _errata(report)
    return templates.get_template(name).render(
        report=report,
        source=source,
        chapters=chapters(report),
        errata=errata,
        erratum_count=len({id for group in errata.values() for id in group}),
        on_errata=ON_ERRATA,
        on_refuted=ON_REFUTED,
        statuses=STATUSES,
        kinds=KINDS,
        **more,
    )


def _errata(report: Verification) -> dict[str, dict[str, dict[ErratumResult, list[str]]]]:
    """By grade, then by number: each part of an erratum, and the claims that it bears on."""
    groups: dict[str, dict[str, dict[ErratumResult, list[str]]]] = {g: {} for g in GRADES.values()}
    pairs = ((erratum, claim.id) for claim in report for erratum in claim.errata)
    for erratum, id in sorted(pairs, key=lambda pair: int(pair[0].id[1:])):
        parts = groups[GRADES[erratum.grade]].setdefault(erratum.id, {})
        parts.setdefault(erratum, []).append(id)
    return {title: group for title, group in groups.items() if group}


def _in_markdown(words: str) -> str:
    return re.sub(r"[\\`*_\[<>&|~$]", r"\\\g<0>", words).replace("\n", " ")
