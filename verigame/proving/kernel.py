"""Running Lean on an export. A theorem counts only on Lean's positive answer for that theorem."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from graphlib import TopologicalSorter

from verigame.printing import brief
from verigame.proving.export import Export

AXIOMS = {"propext", "Classical.choice", "Quot.sound"}
"""Lean's standard axioms. A `sorry`, or a theorem that the kernel rejected, shows as another."""
MEGABYTES = 2800
"""What one Lean process may allocate."""
SECONDS = 900
"""How long one module may take."""
EXHAUSTED = re.compile(
    r": error: (\(kernel\) )?(excessive memory|out of memory|deep recursion|maximum recursion"
    r"|\(?deterministic\)? timeout)"
)
"""Lean's words for a limit that it reached, which says nothing about the theorem."""
INSTALL = (
    "Lean is not on the PATH. Install Lean 4.33, for example with "
    "`micromamba create -p DIR -c conda-forge lean4`, and add DIR/bin to the PATH"
)


@dataclass(frozen=True)
class Objection:
    """Why a theorem is not kernel-checked. It is `rejected` if Lean found a fault in it."""

    reason: str
    rejected: bool = False


def _compiled(lean: str, export: Export, module: str) -> str | Objection:
    """What Lean printed for a module, if it compiled."""
    folder = export.folder.resolve()
    source = export.file(module).resolve().relative_to(folder)
    built = source.with_suffix(".olean")
    (folder / built).unlink(missing_ok=True)
    try:
        run = subprocess.run(
            [lean, f"-M{MEGABYTES}", "-j1", "-o", built, source],
            cwd=folder,
            env=os.environ | {"LEAN_PATH": str(folder)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Objection(f"Lean did not finish {source}: {error}")
    if run.returncode:
        errors = re.findall(r"^\S+: error.*", run.stdout, re.MULTILINE)
        cause = errors[0] if errors else run.stderr.strip() or f"status {run.returncode}"
        # The first error decides, since the others may only follow from it.
        rejected = bool(errors) and not EXHAUSTED.search(cause)
        outcome = "refused" if rejected else "did not finish"
        return Objection(f"Lean {outcome} {source}: {brief(cause, str)}", rejected)
    return run.stdout


def _answer(name: str, output: str | Objection) -> Objection | None:
    if isinstance(output, Objection):
        return output
    pattern = (
        rf"^'{re.escape(name)}' (?:does not depend on any axioms|depends on axioms: \[([^]]*)\])$"
    )
    answers = re.findall(pattern, output, re.MULTILINE)
    if len(answers) != 1:
        return Objection(f"Lean gave no answer for {name}")
    if others := set(answers[0].replace(",", " ").split()) - AXIOMS:
        return Objection(f"{name} rests on {', '.join(sorted(others))}", rejected=True)
    return None


def check(
    export: Export, workers: int = 2, advance: Callable[[int], object] = lambda count: None
) -> dict[str, Objection | None]:
    """For each statement of the export, None if Lean accepted its whole theorem."""
    verdicts: dict[str, Objection | None] = {
        key: Objection(f"It was not sent to Lean: {why}") for key, why in export.left_out.items()
    }
    if not (export.goals and (lean := shutil.which("lean"))):
        return verdicts | dict.fromkeys(export.goals, Objection(INSTALL))
    outputs: dict[str, str | Objection] = {}

    def build(module: str) -> str | Objection:
        failures = (outputs[other] for other in export.imports[module])
        failure = next((f for f in failures if isinstance(f, Objection)), None)
        return failure or _compiled(os.path.abspath(lean), export, module)

    (order := TopologicalSorter(export.imports)).prepare()
    running: dict[Future[str | Objection], str] = {}
    with ThreadPoolExecutor(workers) as pool:
        while order.is_active():
            running |= {pool.submit(build, module): module for module in order.get_ready()}
            done, _ = wait(running, timeout=5, return_when=FIRST_COMPLETED)
            for future in done:
                outputs[module := running.pop(future)] = future.result()
                order.done(module)
            advance(len(done))
    return verdicts | {key: _answer(name, outputs[m]) for key, (m, name) in export.goals.items()}
