"""The Lean files for some theorems: the prelude, and a module for each Python module of proofs."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from verigame.errors import InputError
from verigame.proving.certificates import Unexportable
from verigame.proving.scripts import Script, hypothesis
from verigame.symbolic.theorems import Theorem
from verigame.writing import write_whole

PRELUDE = ("Definitions", "Algebra", "Polynomials", "Sums", "Signs", "Replay")
"""Each of these modules imports the one before."""
MARK = "-- Written by verigame, which replaces this file at each export.\n"
_OPTIONS = """open Verigame
set_option autoImplicit false
set_option linter.all false
set_option linter.unusedVariables false
set_option maxRecDepth 100000
set_option maxHeartbeats 0
"""


@dataclass
class Export:
    """The modules in a `folder`, with their `imports`.

    `goals` gives each statement's module and Lean name, and `left_out` says why one has none.
    """

    folder: Path
    imports: dict[str, list[str]] = field(default_factory=dict)
    goals: dict[str, tuple[str, str]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    def file(self, module: str) -> Path:
        return self.folder.joinpath(*module.split(".")).with_suffix(".lean")


def _word(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_") or "it"


def _unique(name: str, taken: Iterable[str]) -> str:
    folded = {other.lower() for other in taken}  # Some file systems do not tell cases apart.
    while name.lower() in folded:
        name += "_"
    return name


def _comment(text: str) -> list[str]:
    safe = "".join(filter(str.isprintable, text)).replace("-/", "- /").replace("/-", "/ -")
    return textwrap.wrap(f"/-- {safe} -/", 100, break_on_hyphens=False) if safe else []


class _Writer:
    def __init__(self, folder: Path) -> None:
        self.export = Export(folder)
        self.texts: dict[str, list[str]] = {}
        self.steps: dict[str, list[str]] = {}
        self.names: dict[Theorem, str] = {}
        self.modules: dict[str, str] = {}

    def module(self, python: str) -> str:
        if python not in self.modules:
            parts = python.removeprefix("verigame.").removeprefix("symbolic.").split(".")
            name = "Theorems.T" if not parts[0][:1].isalpha() else "Theorems."
            name += "".join(_word(part).title().replace("_", "") for part in parts)
            self.modules[python] = _unique(name, self.modules.values())
        return self.modules[python]

    def add(self, module: str, lines: list[str], uses: Iterable[Theorem]) -> None:
        self.texts.setdefault(module, []).append("\n".join(lines))
        known = self.export.imports.setdefault(module, [f"Verigame.{PRELUDE[-1]}"])
        needed = dict.fromkeys(self.module(theorem.module) for theorem in uses)
        known += [other for other in needed if other not in (*known, module)]

    def header(self, name: str, cited: Iterable[Theorem]) -> list[str]:
        given = (f"    ({hypothesis(result)} : {self.names[result]})" for result in cited)
        return [f"theorem {name} [Reals]", *given]

    def theorem(self, theorem: Theorem) -> None:
        module = self.module(theorem.module)
        stem = f"{module.removeprefix('Theorems.')}.{_word(theorem.name)}"
        name, script = _unique(stem, self.names.values()), Script(theorem, self.names.__getitem__)
        if theorem.source == "citation":
            lines = [
                f"def {name} [Reals] : Prop :=",
                *(f"  {line}" for line in script.proposition()),
            ]
        else:
            *binders, last = [
                *self.header(name, theorem.citations),
                *(f"    {b}" for b in script.binders()),
            ]
            lines = [*binders, f"{last} :", *(f"    {line}" for line in script.conclusion())]
            lines[-1] += " := by"
            lines += [f"  {line}" for line in script.proof()]
        self.names[theorem], self.steps[name] = name, script.certificates
        self.add(module, [*_comment(theorem.description), *lines], theorem.uses)

    def goal(self, key: str, sentence: str, theorems: Sequence[Theorem]) -> None:
        """Write the conjunction of `theorems`, and the command that prints the axioms it uses."""
        needed = dict.fromkeys(t for theorem in theorems for t in (*theorem.uses, theorem))
        for theorem in needed:
            if theorem not in self.names:
                self.theorem(theorem)
        taken = (name for _, name in self.export.goals.values())
        name = _unique(f"Claims.claim_{_word(key)}", taken)
        lines = self.header(name, (theorem for theorem in needed if theorem.source == "citation"))
        lines[-1] += " :"
        for place, theorem in enumerate(theorems, 1):
            text = "\n     ".join(Script(theorem, self.names.__getitem__).proposition())
            lines.append(f"    ({text}){' ∧' if place < len(theorems) else ' :='}")
        proofs = [" ".join([self.names[t], *map(hypothesis, t.citations)]) for t in theorems]
        lines += [
            f"  ⟨{', '.join(proofs)}⟩" if proofs[1:] else f"  {proofs[0]}",
            f"#print axioms {name}",
        ]
        homes = [self.module(theorem.module) for theorem in theorems]
        module = (
            homes[0]
            if len(set(homes)) == 1
            else _unique(f"Theorems.{name[7:].title()}", self.texts)
        )
        self.add(module, [*_comment(f"{key}: {sentence}"), *lines], needed)
        self.export.goals[key] = module, name

    def files(self) -> dict[Path, str]:
        export, prelude = self.export, resources.files("verigame.proving") / "Verigame"
        files = {}
        for module, texts in self.texts.items():
            imports = "".join(f"import {other}\n" for other in export.imports[module])
            files[export.file(module)] = f"{MARK}{imports}{_OPTIONS}\n" + "\n\n".join(texts) + "\n"
        for place, name in enumerate(PRELUDE):
            export.imports[f"Verigame.{name}"] = [f"Verigame.{m}" for m in PRELUDE[:place][-1:]]
            text = (prelude / f"{name}.lean").read_text(encoding="utf-8")
            files[export.file(f"Verigame.{name}")] = MARK + text
        for name, lines in self.steps.items():
            if lines:
                files[export.folder / "steps" / f"{name}.jsonl"] = "\n".join(lines) + "\n"
        return files


def write(goals: Mapping[str, tuple[str, Sequence[Theorem]]], folder: Path) -> Export:
    """Write, for each key, one Lean theorem that states all its theorems, beside its sentence."""
    writer = _Writer(folder)
    for key, (sentence, theorems) in goals.items():
        try:
            writer.goal(key, sentence, theorems)
        except Unexportable as error:
            writer.export.left_out[key] = str(error)
    files = writer.files()
    for path in files:
        if (
            path.suffix == ".lean"
            and path.exists()
            and not path.read_bytes().startswith(MARK.encode())
        ):
            raise InputError(f"{path} was not written by verigame; choose another folder")
    for path, text in files.items():
        with suppress(OSError):  # Writing then says what is wrong with the path.
            path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text)
    return writer.export
