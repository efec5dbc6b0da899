"""Theorems: what they state, how they are used, and the rules that suppose something."""

from fractions import Fraction as F

import pytest

from verigame.symbolic import (
    BITS,
    STAGES,
    Histories,
    IndexSet,
    Lemma,
    Process,
    Proof,
    Unproved,
    library,
    log,
)
from verigame.symbolic.library.foundations import (
    archimedes,
    below_maximum,
    maximum_attained,
    on_the_diagonal,
)
from verigame.symbolic.library.functions import exp_increases
from verigame.symbolic.library.limits import square_root_limit
from verigame.symbolic.library.processes import any_process, stages
from verigame.symbolic.prose import cited, findings

LIBRARY = {
    name: lemma
    for module in library.__all__
    for name, lemma in vars(getattr(library, module)).items()
    if isinstance(lemma, Lemma)
}


@pytest.fixture
def p():
    return Proof()


@pytest.mark.parametrize("name", LIBRARY)
def test_the_library_assumes_nothing(name):
    theorem = LIBRARY[name].theorem
    assert theorem.assumptions == []
    assert theorem.source == "proof" or theorem.module.endswith("foundations")


def test_the_list_of_cited_results_is_short_and_a_theorem_names_its_own():
    assert {name for name, lemma in LIBRARY.items() if lemma.theorem.source == "citation"} == {
        *("archimedes", "two_point_inequality", "minimax"),
        *("limit_from_windows", "windows_from_limit"),
    }
    assert cited(LIBRARY["azuma"].theorem) == ["Hoeffding's two-point inequality"]
    assert cited(LIBRARY["maximal"].theorem) == []


def test_each_index_and_variable_is_printed_under_a_name_of_its_own(p):
    (I,) = p.sets("I")
    A, u, other, k = p.real("A", I, I), p.real("u", I), p.real("u"), I.element("k")
    facts = p.given_equal(A, A.T), p.given_at_most(u[k], other), p.given_at_most(u, 0)
    p.at_most(u.sum(), 0, slack=facts[2].sum())
    assert str(p.theorem()).splitlines() == [
        "Let I be finite and not empty; A: I × I → ℝ; u: I → ℝ; u′ ∈ ℝ; k ∈ I.",
        "Suppose",
        "  A[i, l] = A[l, i], for all i, l ∈ I;",
        "  u[k] ≤ u′;",
        "  u[i] ≤ 0, for all i ∈ I.",
        "Then Σ_i u[i] ≤ 0.",
    ]


def test_a_theorem_shows_terms_as_they_were_written(p):
    x = p.positive("x")
    p.equal(x / x + (x - x), 1)
    assert str(p.theorem()).endswith("Then x/x + (x − x) = 1.")


def test_hypotheses_that_fail_only_late_have_no_instance(p):
    u, n = p.nonnegative("u", STAGES), STAGES.any()
    p.given_at_most(u[n.next] + 1, u[n])
    p.at_most(0, u[n] ** 2)
    with pytest.raises(Unproved, match="no instance"):
        p.theorem()


def test_a_given_instance_is_checked(p):
    x = p.real("x")
    p.at_most(0, x, by=p.given_equal(7 * x, 3))
    for wrong in ({}, {"x": F(1, 2)}, {"y": 0}):
        p.instance(wrong)
        with pytest.raises(Unproved, match="instance"):
            p.theorem()
    p = Proof()
    p.at_most(0, x := p.real("x"), by=p.given_equal(7 * x, 3))
    p.instance(x=F(3, 7))
    assert list(findings(p.theorem())) == ["the hypotheses hold at x = 3/7"]


def test_a_false_assumption_is_shown_with_its_counterexample(p):
    z = p.real("z")
    inside = p.at_most(0, 1 + z, slack=p.given_at_most(F(-1, 2), z), strict=True)
    p.assume_at_most(log(inside), z)
    p.assume_at_most(z - z**2 / 2, log(inside))
    _, true, false = findings(p.theorem())
    assert true.endswith("(no counterexample found)")
    assert false.endswith("(FALSE at z = −1/2)")


def test_a_conclusion_must_be_established_and_not_granted(p):
    x, other = p.real("x"), Proof()
    p.conclude(p.given_at_most(x, 1))
    with pytest.raises(Unproved, match="only repeat"):
        p.theorem()
    p.conclude(other.at_most(0, other.positive("x")))
    with pytest.raises(Unproved, match="a fact of this proof"):
        p.theorem()
    with pytest.raises(Unproved, match="different proofs"):
        x + other.real("y")


def test_using_a_theorem_needs_its_hypotheses_and_domains(p):
    a, b = p.real("a"), p.real("b")
    with pytest.raises(Unproved, match="a premise of exp_increases"):
        p.use(exp_increases)
    with pytest.raises(Unproved, match="a premise of log_tangent"):
        p.use(LIBRARY["log_tangent"], x=a)
    with pytest.raises(Unproved, match="no single variable c"):
        p.use(exp_increases, c=1)
    p.conclude(*p.use(exp_increases, by=p.given_at_most(a + 1, b)))
    assert str(p.theorem()).endswith("Then exp(a) ≤ exp(b).")


def test_an_assumption_of_a_used_theorem_must_be_met(p):
    @Lemma
    def wishful(q):
        q.at_most(x := q.real("x"), 1, by=q.assume_at_most(x, 0))

    with pytest.raises(Unproved, match="a premise of wishful"):
        p.use(wishful, x=p.real("y"))


def test_a_witness_depends_on_the_indices_that_it_was_found_for(p):
    I, J = p.sets("I J")
    A, j, other = p.real("A", J, I), J.any(), J.any()
    best = p.use(maximum_attained, u=A[j])
    i = best.element("best")
    with pytest.raises(Unproved):
        p.equal(A[other, i], A[other].max(), by=best)
    with pytest.raises(Unproved, match="witness"):
        p.given_at_most(A[j, i], 0)
    p.conclude(p.equal(A[other, i.subs(j, other)], A[other].max(), by=best))
    assert "Then, for some best: J → I," in str(p.theorem())


def test_nothing_of_a_case_outlives_it(p):
    x, kept = p.real("x"), []

    def case(supposed):
        kept.extend([supposed, p.use(archimedes, x=x).element("N").value, x > 0 and 1 / x])
        with pytest.raises(Unproved, match="move it outside"):
            p.given_at_most(x, 5)
        return p.at_most(x, x.plus)

    p.split(x, 0, case)
    low, witness, _, _, _, inverse = kept
    for wrong in ((x, 0, low), (0, witness), (0, inverse**2)):
        with pytest.raises(Unproved):
            p.at_most(*wrong)
    with pytest.raises(Unproved, match="same fact"):
        p.split(x, 0, lambda low: low, lambda high: high)
    with pytest.raises(Unproved, match="holds in it"):
        p.split(x, 0, lambda _: low)


def test_induction_checks_its_base_and_its_step_at_a_fixed_stage(p):
    n = STAGES.any()
    u = p.recursion("u", STAGES, 1, lambda u, n: 2 * u)
    for part, *goal in [("base", 2, "≤", u[n]), ("step", u[n], "≤", 1), ("step", u[n], "=", 1)]:
        with pytest.raises(Unproved, match=f"the {part} of"), p.induction_on(n, *goal):
            pass
    with pytest.raises(Unproved):
        p.at_most(u[n], 1)
    with p.induction_on(n, n.value + 1, "≤", u[n]):
        pass
    with (
        pytest.raises(Unproved, match="from `any`"),
        p.induction_on(m := STAGES.element(), u[m], "≤", 1),
    ):
        pass


def test_induction_on_an_array_is_entry_by_entry(p):
    (I,) = p.sets("I")
    n, centred = (
        STAGES.any(),
        p.recursion("u", STAGES, -p.nonnegative("w", I), lambda u, n: u - u.mean()),
    )
    with pytest.raises(Unproved, match="step"), p.induction_on(n, centred[n], "≤", 0) as fact:
        p.at_most(centred[n].mean(), 0, slack=fact.mean())


def test_a_recursion_cannot_look_ahead_or_hide_an_index(p):
    H, i = Histories(BITS), BITS.any()
    with pytest.raises(Unproved, match="only on its present"):
        p.recursion("u", H, 0, lambda u, h, w: u.subs(h, h.then(w)) + 1)
    for first, rise in ((i.value, 0), (0, i.value)):
        with pytest.raises(Unproved, match="an index that it does not take"):
            p.recursion("u", H, first, lambda u, h, w, rise=rise: u + rise)


def test_the_rule_for_stages_gives_a_walk_its_variance_and_no_less(p):
    H = Histories(BITS)
    play = Process(p, H.each(lambda h: BITS.each(lambda b: F(1, 2))))
    S = p.recursion("S", H, 0, lambda S, h, b: S + 2 * b.value - 1)
    p.use(stages, q=play.law, V=S**2, b=lambda n: n.value, a=1)
    with pytest.raises(Unproved):
        p.use(stages, q=play.law, V=S**2, b=lambda n: n.value / 2, a=1)
    with pytest.raises(Unproved):
        p.use(square_root_limit, q=play.law, V=S**2, X=S, K=1)
    with pytest.raises(Unproved, match="premise"):
        Process(p, play.law * 2)


def test_a_hypothesis_may_speak_of_a_recursion_with_no_closed_form(p):
    H = Histories(BITS)
    count, h = p.recursion("N", H, 0, lambda N, h, b: N + b.value), H.any()
    c = p.real("c")
    p.at_most(c * count[h], 1, by=p.given_at_most(c * count[h], 0))
    assert list(findings(p.theorem())) == ["the hypotheses hold at c = 0"]


@pytest.mark.parametrize("axis", [STAGES, Histories(BITS)], ids=["stages", "histories"])
@pytest.mark.parametrize("result", [maximum_attained, below_maximum, on_the_diagonal])
def test_a_theorem_on_finite_sets_is_not_applied_to_an_infinite_one(axis, result):
    """A largest stage n would give n + 1 ≤ n."""
    p = Proof()
    with pytest.raises(Unproved, match="needs a finite set as I"):
        p.use(result, u=p.real("u", axis))
    with pytest.raises(Unproved, match="not a finite set"):
        IndexSet(axis.sort)


def test_an_index_does_not_make_a_theorems_set_infinite():
    @Lemma
    def some_element(p):
        (I,) = p.sets("I")
        p.at_most(0, I.identity[I.element("i"), I.first] * I.size)

    with pytest.raises(Unproved, match="needs a finite set as I"):
        Proof().use(some_element, i=STAGES.first)


def test_a_real_variable_is_no_axis():
    t = Proof().real("t")
    with pytest.raises(Unproved, match="only an index"):
        t.over(t)


def test_a_process_at_0_is_no_instance_of_a_limit_that_fails():
    play = any_process(p := Proof())
    p.given_equal(X := p.real("X", play.histories), 0)
    p.given_at_most(play.limit(X), 1, strict=True)
    p.at_most(0, X**2)
    with pytest.raises(Unproved, match="no instance"):
        p.theorem()
