"""What it takes for a file that an earlier release wrote, or read, to open whole."""

import json

import numpy as np

import verigame as vg
from verigame.guarantees.signals import SignalRegret
from verigame.model.catalog import problem_of


def opens(path, scratch):
    """The first word of the file's name says what it holds."""
    kinds = {"certificate": _certificate, "counterexample": _counterexample, "game": _game}
    kinds[path.name.partition("-")[0]](path, scratch)


def _certificate(path, scratch):
    report = vg.recheck(path)
    assert report.valid is True, report
    assert len(report.statements) == len(json.loads(path.read_bytes())["claims"])


class _FirstAction:
    """The learner that the stored counterexamples refute."""

    def __init__(self, setting):
        self.x = np.eye(setting.actions)[0]

    def mix(self):
        return self.x

    def observe(self, action, feedback):
        pass


def _counterexample(path, scratch):
    stored, found = json.loads(path.read_bytes()), vg.Counterexample.load(path)
    assert stored["reason"] in str(found)
    assert f"At stage {stored['stage']:,}" in str(found)
    found.save(scratch / "again.json")
    again = json.loads((scratch / "again.json").read_bytes())
    assert {key: again[key] for key in stored} == stored

    kind = vg.BanditRegret if "bandit" in stored["reason"] else vg.ExternalRegret
    kind = SignalRegret if "game" in stored else kind
    # The stored bound holds at the last stage, and one that no play can break holds before it.
    broken = kind(lambda n, setting: np.where(n < stored["stage"], 2, stored["right"]))
    replayed = found.replay(_FirstAction, broken)
    assert (replayed.verdict, replayed.stage) == (stored["verdict"], stored["stage"])
    assert replayed.left == stored["left"]
    assert found.replay(_FirstAction, kind(lambda n, setting: 2)) is None


def _game(path, scratch):
    contents = vg.read(path)
    problem = contents if isinstance(contents, vg.IncompleteGame) else problem_of(contents)
    assert vg.solve(problem).undecided == ()
