"""Lean's kernel accepts the prover's theorems, and refuses tampered ones. `.ci/run` has Lean."""

import shutil
from dataclasses import replace

import pytest
from manual import DOCS, save_files
from proving.test_prove import derived
from random_proofs import RandomProof
from written import ESTIMATED

from verigame.proving import export, kernel
from verigame.symbolic import STAGES, Lemma, Unproved, library

pytestmark = pytest.mark.skipif(not shutil.which("lean"), reason="Lean is not installed")


@Lemma
def doubling(p):
    """2^n ≥ n + 1. -/ axiom free : False /-"""
    n, u = STAGES.any("n"), p.recursion("fun", STAGES, 1, lambda u, n: 2 * u)
    p.real("x» : Nat) («y")
    with p.induction_on(n, n.value + 1, "≤", u[n]):
        pass


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """An export that Lean has accepted, so its prelude is compiled."""
    written = export.write({"it": ("", [doubling.theorem])}, tmp_path_factory.mktemp("lean"))
    assert kernel.check(written) == {"it": None}
    return written


def without_prelude(written):
    own = {module for module in written.imports if module.startswith("Theorems.")}
    return replace(written, imports={m: [*own.intersection(written.imports[m])] for m in own})


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("= 2 * ", "= 1 * ", "(kernel)"),
        (":= by replay 1", ":= sorry", "sorryAx"),
        (":= by replay 1", ":= Extra.elim", "Extra"),
        ("#print axioms", "#check", "no answer"),
    ],
    ids=["a false theorem", "a sorry", "an added axiom", "no answer"],
)
def test_a_tampered_theorem_is_refused(built, old, new, complaint):
    written = export.write({"it": ("", [doubling.theorem])}, built.folder)
    file = written.file(written.goals["it"][0])
    text = file.read_text(encoding="utf-8")
    assert old in text
    text = text.replace("open Verigame\n", "open Verigame\naxiom Extra : False\n")
    file.write_text(text.replace(old, new), encoding="utf-8")
    assert complaint in kernel.check(without_prelude(written))["it"].reason


@Lemma
def long_identity(p):
    """A power of a sum with fractions, multiplied out in two ways."""
    *others, last = (p.real(f"x{k}") / (k + 2) for k in range(5))
    most = sum(others)
    p.equal((most + last) ** 8, (most**2 + 2 * most * last + last**2) ** 4)


def test_a_long_identity_needs_little_memory(built, monkeypatch):
    monkeypatch.setattr(kernel, "MEGABYTES", kernel.MEGABYTES * 2 // 3)
    written = export.write({"it": ("", [long_identity.theorem])}, built.folder)
    assert kernel.check(without_prelude(written)) == {"it": None}


def test_a_lack_of_memory_is_no_rejection(built, monkeypatch):
    monkeypatch.setattr(kernel, "MEGABYTES", 100)
    written = export.write({"it": ("", [doubling.theorem])}, built.folder)
    objection = kernel.check(without_prelude(written))["it"]
    assert "did not finish" in objection.reason and not objection.rejected


def test_the_library_is_accepted(built):
    lemmas = (v for module in library.__all__ for v in vars(getattr(library, module)).values())
    theorems = {lemma.theorem for lemma in lemmas if isinstance(lemma, Lemma)}
    goals = {t.name: ("", [t]) for t in sorted(theorems, key=str) if t.source != "citation"}
    verdicts = kernel.check(without_prelude(export.write(goals, built.folder)))
    assert verdicts == dict.fromkeys(goals)


def test_random_proofs_are_accepted(built):
    goals = {}
    for seed in range(12):
        deduction = RandomProof(seed).run().p._deduction
        try:  # Their hypotheses have instances already, which need not be simple ones.
            theorem = deduction.theorem(deduction.known[-1:])
        except Unproved:
            continue
        goals[f"random{seed}"] = "", [replace(theorem, name="random", module=f"random{seed % 2}")]
    written = export.write(goals, built.folder)
    assert len(written.goals) >= 8
    verdicts = kernel.check(without_prelude(written))
    assert [verdicts[key] for key in written.goals] == [None] * len(written.goals)


@pytest.mark.parametrize("name", ["resolvent", "penalised", "plus"])
def test_a_proof_by_estimates_is_accepted(built, name):
    theorem = derived(*ESTIMATED[name], total=True)
    written = export.write({"it": ("", [theorem])}, built.folder)
    assert kernel.check(without_prelude(written)) == {"it": None}


@pytest.mark.parametrize("learner", ["prod:Prod", "RegretMatchingPlus", "Hedge"])
def test_the_theorem_on_a_learner_is_accepted(learner, typed, tmp_path):
    save_files(DOCS / "proving.md", tmp_path)
    status, report, _ = typed(f"prove {learner} --stages 100 --lean theorems --json")
    assert (status, report["proved"], report["kernel_checked"]) == (0, True, True)
