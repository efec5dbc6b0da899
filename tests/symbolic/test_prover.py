"""The prover accepts only what is true. The oracle evaluates the same formulas on numpy arrays."""

import math
import random
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

from verigame.symbolic import PI, Proof, Unproved, exp, log, sqrt, term
from verigame.symbolic.prose import findings

AXES = {"x": "I", "y": "I", "u": "J", "A": "II", "B": "II", "C": "IJ", "a": "", "b": ""}
IDENTITIES = [
    ("(x @ A) @ y", "x @ (A @ y)"),
    ("(A @ B).T", "B.T @ A.T"),
    ("((x - y) ** 2).sum()", "x @ x - 2 * (x @ y) + y @ y"),
    ("(A * B.T).sum()", "((A @ B) * E).sum()"),
    ("(x + a).sum() ** 2", "x.sum() ** 2 + 2 * a * n * x.sum() + (a * n) ** 2"),
    ("(E * x).sum(axis=1) + E.sum()", "x + n"),
    ("(C * u).sum(axis=1) @ x", "(x @ C) @ u"),
    ("(A @ A @ B * E).sum()", "(A @ B @ A * E).sum()"),
    ("(x * y / (1 + y ** 2)).sum() / n", "((x / n) * (y / (y ** 2 + 1))).sum()"),
    ("(x / (1 + x @ x)) @ x", "1 - 1 / (1 + x @ x)"),
    ("((A - b) ** 2).sum(axis=0)", "(A * A).sum(axis=0) - 2 * b * A.T.sum(axis=1) + n * b ** 2"),
    ("(C + 1).sum()", "C.sum() + n * m"),
]
SWAPS = [
    *("xy", "yx", "AB", "BA", "ab", "ba", "nm", "mn", "+-", "-+", "12", "21", "01", "10"),
    *(("E", "A"), ("A", "A.T"), ("B", "B.T"), (".T", ""), ("A", "E"), ("x", "(x * x)")),
]


def perturbed(text, rng):
    old, new = rng.choice([swap for swap in SWAPS if swap[0] in text])
    text = text.replace("axis", "§").replace("sum", "¤")
    places = [k for k in range(len(text)) if text.startswith(old, k)] or [None]
    if (k := rng.choice(places)) is not None:
        text = text[:k] + new + text[k + len(old) :]
    return text.replace("§", "axis").replace("¤", "sum")


def accepted(left, right):
    p = Proof()
    sets = dict(zip("IJ", p.sets("I J"), strict=True))
    names = {name: p.real(name, *map(sets.get, axes)) for name, axes in AXES.items()}
    names |= {"E": sets["I"].identity, "n": sets["I"].size, "m": sets["J"].size}
    try:
        p.equal(eval(left, names), eval(right, names))
    except Unproved:
        return False
    return True


def true_at_small_sizes(left, right):
    rng = np.random.default_rng(0)
    for n, m in [(1, 2), (2, 1), (3, 4)]:
        shapes = {name: [{"I": n, "J": m}[axis] for axis in axes] for name, axes in AXES.items()}
        names = {
            k: rng.integers(2, 99, shape).astype(object) * F(1, 7) for k, shape in shapes.items()
        }
        names |= {"E": np.eye(n, dtype=int).astype(object), "n": F(n), "m": F(m)}
        if np.any(eval(left, names) != eval(right, names)):
            return False
    return True


@pytest.mark.parametrize(("left", "right"), IDENTITIES)
def test_true_identities_pass_and_false_perturbations_do_not(left, right):
    assert true_at_small_sizes(left, right)
    assert accepted(left, right)
    rng, rejected = random.Random(left), 0
    for _ in range(25):
        pair = perturbed(f"{left} == {right}", rng).split(" == ")
        if "axis=2" in "".join(pair):
            continue
        if accepted(*pair):
            assert true_at_small_sizes(*pair), pair
        else:
            rejected += 1
    assert rejected >= 10


def test_the_false_zeros_of_simplify_are_refused():
    x, i, n, z = sympy.IndexedBase("x"), *sympy.symbols("i n z")
    f = sympy.Piecewise((1, x[i] > 0), (0, True))
    for false_zero in (
        sympy.Sum(f, (i, 1, n)) - n * f,
        180 * sympy.acos(sympy.Rational(7823207, 7823209)) / sympy.pi,
        sympy.Sum(1, (i, 5, 2)),
        (z**2 - 1) / (z - 1) - (z + 1),
        sympy.Float(1e-30) * z,
        sympy.sqrt(z**2) - z,
    ):
        with pytest.raises(Unproved):
            Proof().equal(false_zero, 0)


@pytest.fixture
def p():
    return Proof()


def test_no_index_is_captured_and_none_escapes(p):
    (I,) = p.sets("I")
    x, k, leaked = p.real("x", I), I.element(), []
    shares = I.each(lambda j: I.sum(lambda i: leaked.append(i) or x[i] * x[j]))
    p.equal(shares[leaked[0]], x.sum() * x[leaked[0]])
    for wrong in (x @ x, I.size * x[k] ** 2):
        with pytest.raises(Unproved):
            p.equal(shares[k], wrong)
    with pytest.raises(Unproved):
        p.equal(x.plus.sum(), I.size * x.plus[k])


def test_sums_inside_functions_keep_their_own_indices(p):
    (I,) = p.sets("I")
    A = p.positive("A", I, I)
    p.equal(log(A.sum(axis=1)).sum(), I.sum(lambda i: log(I.sum(lambda k: A[i, k]))))
    for wrong in (log(A.sum(axis=0)).sum(), I.size * log((A * I.identity).sum())):
        with pytest.raises(Unproved):
            p.equal(log(A.sum(axis=1)).sum(), wrong)


def test_two_elements_are_neither_equal_nor_distinct(p):
    (I,) = p.sets("I")
    i, k = I.element(), I.element()
    p.equal(I.identity[i, k] ** 2, I.identity[k, i])
    for value in (0, 1):
        with pytest.raises(Unproved):
            p.equal(I.identity[i, k], value)


def test_an_axis_meets_only_its_own_set(p):
    I, J = p.sets("I I")
    x, y = p.real("x", I), p.real("x", J)
    for wrong in (
        lambda: x[J.element()],
        lambda: x @ y,
        lambda: x + y,
        lambda: x.sum()[I.element()],
    ):
        with pytest.raises(Unproved, match="axes"):
            wrong()
    with pytest.raises(Unproved):
        p.equal(x.sum(), y.sum())


def test_denominators_logarithms_and_roots_stay_in_their_domains(p):
    (I,) = p.sets("I")
    z, w, x = p.real("z"), p.nonnegative("w", I), p.positive("x", I)
    p.equal((x * (w / x)).sum(), w.sum())
    for pole in ("z / z", "w / w", "w.sum() / w.sum()", "1 / (I.size - 1)", "log(z)", "sqrt(z)"):
        with pytest.raises(Unproved, match="not shown"):
            p.equal(0 * eval(pole), 0)
    gap = p.assume_at_most(1, z, strict=True)
    p.equal((z**2 - 1) / gap, z + 1)
    assert "Assume 1 < z." in str(p.theorem())


@pytest.mark.parametrize(
    "hidden",
    [
        "(z - z) / (z - z)",
        "0 * log(-1)",
        "(1 / z) ** 0",
        "sympy.Integer(1) / z * z",
        "I.each(lambda i: (x[i] - x) / (x[i] - x))[k, k]",
        "log(-t).diff(t)",
        "sqrt(z**2).diff(z).subs(z, 0)",
        "(t / t).subs(t, 0)",
        "(z / p.assume_at_most(0, z, strict=True)).subs(z, 0)",
    ],
)
def test_no_cancellation_or_substitution_hides_a_pole(p, hidden):
    (I,) = p.sets("I")
    names = {"I": I, "k": I.element(), "x": p.real("x", I), "z": p.real("z"), "t": p.positive("t")}
    with pytest.raises(Unproved, match="not shown"):
        eval(hidden, globals() | names | {"p": p})


def test_nothing_is_declared_under_a_binder(p):
    (I,) = p.sets("I")
    x = p.real("x", I)
    # Each would look like an arbitrary family, and have all its entries equal.
    for entry in (lambda i: p.real("y"), lambda i: p.law("q", I), lambda i: x[I.element()]):
        with pytest.raises(Unproved, match="declare a family outside"):
            I.each(entry)
    p.equal(I.each(lambda i: x[i])[k := I.element()], x[k])


@pytest.mark.parametrize("way", ["given", "assume"])
@pytest.mark.parametrize(
    "absurd",
    [
        "p.grant_at_most(1, 0)",
        "p.grant_equal(I.size, 0)",
        "p.grant_at_most(z**2, 0, strict=True)",
        "p.grant_at_most(1, z), p.grant_at_most(z, 0)",
        "p.grant_equal(z, 0), p.grant_equal(z, 1)",
    ],
)
def test_a_plain_contradiction_is_refused(p, absurd, way):
    (I,) = p.sets("I")
    z = p.real("z")
    with pytest.raises(Unproved, match="contradictory"):
        eval(absurd.replace("grant", way), {"p": p, "I": I, "z": z})
        p.at_most(0, z**4)
        p.theorem()


def test_a_fact_about_one_element_says_nothing_of_another(p):
    (I,) = p.sets("I")
    x, k = p.real("x", I), I.element()
    fact = p.assume_at_most(0, x[I.element()])
    everywhere = I.each(lambda i: fact)
    for right, slack in ((x[k], everywhere[k]), (x.sum(), everywhere.sum()), (x, fact)):
        with pytest.raises(Unproved):
            p.at_most(0, right, slack)


def test_only_equalities_justify_an_equality(p):
    (I,) = p.sets("I")
    x, a = p.real("x", I), p.real("a")
    total, bound = p.assume_equal(x.sum(), 1), p.assume_at_most(a, 1)
    for using in (0, total, a * (x.sum() - 2)):
        with pytest.raises(Unproved):
            p.equal((a * x).sum(), 2 * a, using)
    with pytest.raises(Unproved):
        p.equal(1, a, using=bound)
    p.equal((a * x).sum(), a, using=a * total)


def test_inequalities_need_a_slack_that_is_non_negative_and_fits(p):
    (I,) = p.sets("I")
    x, u, a = p.law("x", I), p.real("u", I), p.real("a")
    variance = x @ (u - x @ u) ** 2
    p.at_most((x @ u) ** 2, x @ u**2, slack=variance)
    for left, right, slack in [
        (x @ u**2, (x @ u) ** 2, variance),
        (x @ u**2, (x @ u) ** 2, -variance),
        (0, x @ u, x @ u),
        (0, a**3, a**3),
        (0, a, 0),
        (0, a * p.assume_at_most(0, p.real("v", I)).sum(), 0),
        (2, I.size, 0),
    ]:
        with pytest.raises(Unproved):
            p.at_most(left, right, slack)
    with pytest.raises(Unproved):
        p.at_most(0, a**2, strict=True)


def test_positive_parts_split_into_cases(p):
    a, b = p.real("a"), p.real("b")
    p.equal(abs(a) ** 2, a**2)
    p.equal(a.plus + a.minus, a)
    for left, right in [(a.plus, a), (a.plus, 0), ((a + b).plus, a.plus + b.plus)]:
        with pytest.raises(Unproved):
            p.equal(left, right)


def test_positive_parts_simplify_under_a_sum(p):
    z = p.real("z", *p.sets("I"))
    p.at_most(z.plus.norm2(), z.norm2(), slack=z.minus.norm2())
    with pytest.raises(Unproved):
        p.at_most(z.norm2(), z.plus.norm2(), slack=z.minus.norm2())


@pytest.mark.parametrize(
    "branch",
    ["i == k", "i != k", "i < k", "{i: 1}", "i in [k]", "bool(i)", "[1, 2][i]", "(i,) == (k,)"],
)
def test_code_cannot_branch_on_an_index(p, branch):
    (I,) = p.sets("I")
    with pytest.raises(Unproved, match="cannot branch on an index"):
        eval(branch, {"i": I.element(), "k": I.element()})


@pytest.mark.parametrize(
    "leak",
    [
        "math.floor(log(1000) / log(10))",
        "math.sqrt(term(2))",
        "int(term(2))",
        "sympy.sqrt(w)",
        "sympy.exp(sympy.log(w))",
        "w + 0.5",
        "np.float64(0.5) * w",
        "w ** 0.5",
        "w + sympy.Symbol('w')",
        "w + sympy.Float(1)",
        "w + sympy.log(8, 2, evaluate=False)",
        "np.dot(x, x)",
        "np.ones(2, int) * x",
    ],
)
def test_nothing_inexact_or_foreign_gets_in(p, leak):
    names = {"w": p.nonnegative("w"), "x": p.real("x", *p.sets("I")), "math": math}
    with pytest.raises((Unproved, TypeError)):
        eval(leak, globals() | names)


def test_the_gradient_of_log_sum_exp_is_softmax(p):
    (I,) = p.sets("I")
    u, t, k = p.real("u", I), p.real("t"), I.element()
    moved = exp(u + t * I.identity[k])
    p.equal(log(moved.sum()).diff(t), moved[k] / moved.sum())
    p.equal(exp(u - t) / exp(u - t).sum(), exp(u) / exp(u).sum())
    with pytest.raises(Unproved):
        p.equal(log(moved.sum()).diff(t), 1)
    p.equal(log(moved.sum()).diff(t).subs(t, 0), exp(u[k]) / exp(u).sum())
    with pytest.raises(Unproved):
        t.plus.diff(t)


def test_a_fact_does_not_survive_substitution(p):
    t = p.real("t")
    with pytest.raises(Unproved):
        p.at_most(0, -1, slack=p.assume_at_most(0, t).subs(t, -1))


def test_intervals_decide_constants_or_refuse():
    assert log(1 + F(1, 10**100)) > 0
    assert F(314159, 10**5) < PI < F(355, 113)
    assert not exp(1) <= F(2718281828459045235360287, 10**24)
    assert sqrt(F(1, 9)) == F(1, 3)
    for undecided in (lambda: log(4) < 2 * log(2), lambda: sqrt(-1) > 0, lambda: term(0.5)):
        with pytest.raises(Unproved):
            undecided()


def test_too_many_denominators_are_refused_at_once(p):
    y, sums = p.real("y"), [1 + p.positive(f"x{k}") for k in range(30)]
    facts = [p.given_at_most(1 / each, y) for each in sums]
    with pytest.raises(Unproved, match=r"too large to clear .*\(30 of them"):
        p.at_most(y, 1, by=facts)
    with pytest.raises(Unproved, match="too large to clear"):
        p.at_most(sum(1 / each for each in sums), 30)
    p.at_most(1 / sums[0] + 1 / sums[1], 2 * y, by=facts)


def test_an_instance_is_found_among_facts_too_large_to_clear(p):
    (I,) = p.sets("I")
    u, y, k = p.real("u", I), p.real("y"), I.element()
    idle = [p.given_at_most(1 / (1 + p.positive(f"x{n}")), y) for n in range(30)]
    p.at_most(u[k], 2, by=[p.given_at_most(u, 1), *idle])


def test_a_counterexample_names_the_indices_as_its_assumption_does(p):
    (I,) = p.sets("I")
    A = p.real("A", I, I)
    p.equal(A.sum(), 0, using=p.assume_equal(A, 0).sum())
    (finding,) = findings(p.theorem())
    assert finding.startswith("assumes A[i, k] = 0") and finding.endswith("i = 0, k = 0)")
