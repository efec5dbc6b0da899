"""A convex set is approachable or excludable: Theorem 2.4 and Corollaries 6.7, 8.5 and 8.6."""

import numpy as np

import verigame as vg
from verigame.claims import Claim, Example, for_all
from verigame.model.auxiliary import excesses
from verigame.strategies import Excluding, FromLearner, ResponseBased
from verigame.thesis.approachability.b_sets import minimisers_approach, obtuse_at_projection
from verigame.thesis.approachability.blackwell import on_every_path
from verigame.thesis.approachability.instances import any_polyhedron, approachable_polyhedron
from verigame.thesis.stepping import holds_compiled


@for_all(25)
def approachable_or_excludable(t: Example) -> None:
    """On random polyhedra, either a random y has a response in the set, and a random half-space
    around it has a safe mix; or one y keeps every row beyond a half-space around it, which has no
    safe mix, and the excluding Nature finds a column beyond it."""
    game, target = any_polyhedron(t)
    witness = (decision := vg.decide(game, target)).witness
    t.true(decision.approachable is not None, "the question is decided")
    q = witness.weights.exact if witness else t.law(len(target.offsets))
    excess = excesses(game, target)[0].vectors @ q
    if witness:
        t.less(0, witness.gap)
        t.at_most(witness.gap, excess @ witness.mixes[0].exact)
        t.less(vg.value(-excess).value, 0)
        x = t.law(game.actions)
        j = Excluding(target, adaptive=True).state(game).choose(x.astype(float), 0.0)
        t.at_most(witness.gap, x @ excess[:, j], tolerance=1e-12)
    else:
        y = t.law(game.outcomes)
        t.true(decision.response(y).exact @ (y @ game.vectors) in target, "the response lands")
        t.at_most(0, vg.value(-excess).value)
    t.reach("an excludable set", witness is not None)
    t.reach("an approachable set that some payoff leaves", not witness and excess.max() > 0)


@for_all(12)
def aims_at_responses(t: Example) -> None:
    """On random polyhedra, each compiled stage of the response-based strategy aims at a point a of
    the set, with ⟨λ, ρ(x,j) − a⟩ ≤ 0 for every column, where λ sums the payoffs less the aims."""
    (game, target), sums = approachable_polyhedron(t), []
    strategy = ResponseBased(target, sampled=t.integer(0, 1) == 1)
    history = holds_compiled(t, strategy, game, watch=lambda state: sums.append(state.gap.copy()))
    steps = np.diff(sums, axis=0, prepend=0)
    aims, gaps = history.earned.reshape(steps.shape) - steps, sums - steps
    t.at_most((aims @ target.normals.floats.T - target.offsets.floats).max(), 0, 1e-7)
    replies = np.tensordot(history.mixes, game.vectors.astype(float), 1) - aims[:, None]
    t.at_most((replies @ gaps[..., None]).max(), 0, 1e-6)
    t.reach("aims that move", np.ptp(aims, axis=0).max() > 0.1)


@for_all(8)
def driven_by_a_learner(t: Example) -> None:
    """On random polyhedra, each compiled stage of the strategy that Hedge drives keeps the mean
    excess at most 0 against every column, under the law that Hedge puts on the constraints."""
    game, target = approachable_polyhedron(t)
    history = holds_compiled(t, FromLearner(target, vg.Hedge()), game)
    excess = game.vectors.astype(float) @ target.normals.floats.T - target.offsets.floats
    span = vg.Setting.of(excesses(game, target)[0]).payoff_range
    hedge = vg.Hedge().start(vg.Setting(len(target.offsets), len(history), span))
    for x, j in zip(history.mixes, np.asarray(history.outcomes), strict=True):
        t.at_most((x @ (excess @ hedge.mix())).max(), 0, 1e-6)
        hedge.observe(0, x @ excess[:, j])
    t.reach("unequal weights on the constraints", np.ptp(hedge.mix()) > 0.1)


THEOREM_2_4 = Claim(
    "theorem-2.4",
    "2.1",
    """A closed convex set is approachable if and only if each half-space around it is, if and only
    if every y has an x with ρ(x,y) in the set. Otherwise a constant y excludes it.""",
    [
        obtuse_at_projection,
        minimisers_approach,
        approachable_or_excludable,
        on_every_path,
        aims_at_responses,
        driven_by_a_learner,
    ],
    unchecked="that a convex set other than a polyhedron is excludable if some y has no response",
)
COROLLARY_6_7 = Claim(
    "corollary-6.7",
    "6.1",
    """A closed convex set is approachable if and only if every y has an x with ρ(x,y) in it. If
    not, a constant y excludes it.""",
    restates=THEOREM_2_4,
)
COROLLARY_8_5 = Claim("corollary-8.5", "8.1", COROLLARY_6_7.statement, restates=THEOREM_2_4)
COROLLARY_8_6 = Claim(
    "corollary-8.6",
    "8.1",
    """Under full monitoring a closed convex set is approachable or excludable, and approachable if
    and only if each half-space around it is.""",
    restates=THEOREM_2_4,
)
