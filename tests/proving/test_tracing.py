"""The formulas that are read from a learner are what its code does, and the rest is refused."""

import ast
import importlib.util
import random
import warnings
from collections import Counter
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from models import Model, Undecided, sign

import verigame as vg
from verigame.proving.tracing import primitives
from verigame.proving.tracing.dynamics import trace
from verigame.proving.tracing.play import NOW
from verigame.proving.tracing.values import AXIS, Refused

SOURCE = (Path(__file__).parents[1] / "written.py").read_text(encoding="utf-8")
STAGES = 4
SWAPS = [
    [ast.Add, ast.Sub, ast.Mult, ast.Div],
    [ast.Gt, ast.GtE, ast.Lt, ast.LtE, ast.Eq, ast.NotEq],
    ["maximum", "minimum"],
    ["sum", "max", "min", "mean", "copy"],
    ["any", "all"],
    ["zeros", "ones"],
    ["exp", "sqrt", "abs", "asarray"],
    [0, 1, 2, 0.0, 1.0, 0.5],
]


def loaded(text, file):
    file.write_text(text, encoding="utf-8")
    spec = importlib.util.spec_from_file_location(file.stem, file)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def _other(value, rng):
    kin = next((group for group in SWAPS if any(value is v or value == v for v in group)), [value])
    return rng.choice(kin)


def _mutate(node, rng):
    match node:
        case ast.BinOp() | ast.AugAssign():
            node.op = _other(type(node.op), rng)()
        case ast.Compare():
            node.ops[0] = _other(type(node.ops[0]), rng)()
        case ast.Attribute():
            node.attr = _other(node.attr, rng)
        case ast.Constant():
            node.value = _other(node.value, rng)
        case ast.If(orelse=[_, *_]):
            node.body, node.orelse = node.orelse, node.body
        case ast.FunctionDef(body=[_, _, *_]):
            # Another order of statements, or an update in place, shows what shares an array.
            k = rng.randrange(len(node.body) - 1)
            first, second = node.body[k : k + 2]
            node.body[k : k + 2] = second, first
            if isinstance(first, ast.Assign) and isinstance(first.targets[0], ast.Name):
                update = ast.parse(f"{first.targets[0].id} *= 2").body[0]
                node.body[k : k + 2] = first, update, second


def mutant(seed, folder):
    """A learner with one or two changes, in its class or in a base or a helper, and its bound."""
    rng, tree = random.Random(seed), ast.parse(SOURCE)
    parts = {node.name: node for node in tree.body if hasattr(node, "name")}
    key = rng.choice([*(original := cached(folder)).CORRECT, *original.NEW])
    make = (original.CORRECT | original.NEW)[key][0]
    names = [kind.__name__ for kind in type(make(vg.Setting(2, 9))).__mro__] + ["proportional"]
    nodes = [node for name in names if name in parts for node in ast.walk(parts[name])]
    for _ in range(rng.choice([1, 2])):
        while True:
            before = ast.dump(node := rng.choice(nodes))
            _mutate(node, rng)
            if ast.dump(node) != before:
                break
    module = loaded(ast.unparse(tree), folder / f"mutant_{seed}.py")
    return (module.CORRECT | module.NEW)[key][:2]


@cache
def cached(folder):
    return loaded(SOURCE, folder / "original.py")


class Exact(Model):
    """The traced recursion on exact payoffs. A case that is not taken needs no value."""

    def __init__(self, dynamics, payoffs):
        super().__init__(payoffs.shape[1], {"U": payoffs, "T": 8, "action": lambda n: 0})
        self.values["x"] = lambda n, k: self.at(dynamics.mix, n, k)
        for field in dynamics.fields:
            self.values[field.variable.name] = lambda n, k=0, f=field: (
                self.at(f.step, n - 1, k) if n else self.at(f.first, 0, k)
            )
        for leader, scores in dynamics.leaders.items():
            self.values[leader.name] = lambda n, v=scores: max(
                range(payoffs.shape[1]), key=lambda k: float(self.at(v, n, k))
            )

    def at(self, node, n, k=0):
        return self(
            node, dict.fromkeys((v for v in node.free if v.schematic), k) | {NOW: n, AXIS: k}
        )

    def _value(self, node, indices, bound):
        if node.head != "cases":
            return super()._value(node, indices, bound)
        a, b, u, v = node.args
        holds = sign(self(b, indices, bound) - self(a, indices, bound)) >= 0
        return self(u if holds else v, indices, bound)


def compared(make, bound, rng, actions):
    """How many stages agree. While the obligations hold, the code must do just as the formulas."""
    dynamics = trace(make, bound, (0, 1))
    payoffs = np.array(
        [[Fraction(rng.randrange(65), 64) for _ in range(actions)] for _ in range(STAGES)]
    )
    model, learner = Exact(dynamics, payoffs), None
    for n in range(STAGES):
        try:
            for o in dynamics.obligations:
                if min(sign(model.at(o.node, n, k)) for k in range(actions)) < (o.relation == "<"):
                    return n
            expected = [float(model.at(dynamics.mix, n, k)) for k in range(actions)]
        except (Undecided, ZeroDivisionError):
            return n
        if not max(map(abs, expected)) < 1e6:  # Doubles soon lose such a run.
            return n
        learner = learner or make(vg.Setting(actions, 8))
        with warnings.catch_warnings(action="ignore"):
            assert list(learner.mix()) == pytest.approx(expected, rel=1e-7, abs=1e-9)
            learner.observe(0, payoffs[n].astype(float))
    return STAGES


def test_the_formulas_of_mutated_learners_are_what_their_code_does(tmp_path):
    outcomes = Counter()
    for seed in range(300):
        make, bound = mutant(seed, tmp_path)
        try:
            stages = [compared(make, bound, random.Random(seed), size) for size in (1, 2, 3)]
            outcomes["whole" if stages[-1] == STAGES else "undefined"] += 1
        except Refused:
            outcomes["refused"] += 1
        except AssertionError as error:
            raise AssertionError(f"mutant {seed}") from error
    assert outcomes["whole"] > 130, outcomes


def test_the_comparison_notices_a_misread_function(tmp_path, monkeypatch):
    monkeypatch.setitem(primitives.FUNCTIONS, id(np.maximum), primitives.FUNCTIONS[id(np.minimum)])
    with pytest.raises(AssertionError):
        compared(*cached(tmp_path).CORRECT["sums"], random.Random(0), 3)


TEMPLATE = """
import itertools, random
import numpy as np
COUNT, CLOCK, MEMORY = 0, itertools.count(), np.zeros(3)
def counter():
    calls = 0
    def bump():
        nonlocal calls  # Here.
        calls += 1
    return bump
bump = counter()
class Learner:
    calls = 0
    def __init__(self, setting):
        self.R, self.counts = np.zeros(setting.actions), np.full(setting.actions, 0)
        self.rng, self.log = setting.rng, []
        hidden = np.zeros(setting.actions)
        self.note = lambda u: np.add(hidden, u, out=hidden)  # There.
    def mix(self):
        return np.full(len(self.R), 1 / len(self.R))
    def observe(self, action, payoffs):
        if len(payoffs) > 5000:
            {}
"""


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("global COUNT", "outside the learner"),
        ("Learner.calls += 1", "outside the learner"),
        ("bump()", "outside the learner"),
        ("self.note(payoffs)", "hides state"),
        ("MEMORY[0] = 1", "outside the learner"),
        ("next(CLOCK)", "`next`"),
        ("self.R += random.random()", "`random`"),
        ("try: pass\n            except ValueError: pass", "handles an exception"),
        ("isinstance(payoffs, list)", "tests a type"),
        ("self.R += int(payoffs[0])", "rounds"),
        ("self.R += payoffs.astype(np.float32)", "rounds"),
        ("self.counts[action] = 0.5", "integers"),
        ("self.R[1] = 0", "at an action or at 0"),
        ("self.R += self.rng.random()", "hide state"),
        ("self.log.append(1); self.R += self.log[0]", "only the length and the last"),
        ("while False: pass", "outside the subset"),
        ("for k in range(len(payoffs)): self.R[k] = self.R.sum()", "other turns"),
        ("self.R = np.sort(self.R)", "`sort`"),
    ],
)
def test_what_is_outside_the_subset_is_refused_at_its_line(statement, cause, tmp_path):
    text, file = TEMPLATE.format(statement), tmp_path / "hidden.py"
    mark = {"bump()": "# Here.", "self.note(payoffs)": "# There."}.get(
        statement, statement.split("\n")[0]
    )
    line = max(n for n, row in enumerate(text.splitlines(), 1) if mark in row)
    with pytest.raises(Refused, match=cause) as refusal:
        trace(loaded(text, file).Learner, lambda n, s: 1, (0, 1))
    assert str(refusal.value).startswith(f"{file}:{line}: ")


def test_the_bound_is_read_by_the_same_rules(tmp_path):
    make = loaded(TEMPLATE.format("pass"), tmp_path / "plain.py").Learner
    with pytest.raises(Refused, match="`round`"):
        trace(make, lambda n, s: round(1 / n), (0, 1))


def test_a_users_module_is_read_although_its_name_starts_like_numpys(tmp_path):
    make = loaded(TEMPLATE.format("pass"), tmp_path / "numpy_hedge.py").Learner
    with pytest.raises(Refused, match="`round`"):  # The bound is read last.
        trace(make, lambda n, s: round(1 / n), (0, 1))


def test_a_file_that_changed_since_its_import_is_refused(tmp_path):
    module = loaded(TEMPLATE.format("self.R += 1"), file := tmp_path / "edited.py")
    file.write_text(TEMPLATE.format("self.R += 2"), encoding="utf-8")
    with pytest.raises(Refused, match="has changed"):
        trace(module.Learner, lambda n, s: 1, (0, 1))
