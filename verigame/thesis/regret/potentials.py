"""Potential-based strategies and polynomial weights (section 4.3)."""

import numpy as np

from verigame.analysis.regret import regrets
from verigame.claims import (
    Claim,
    Evidence,
    Example,
    Grade,
    Sample,
    erratum,
    exact_play,
    for_all,
    keeps,
    proof,
    statistical,
    uneven,
)
from verigame.model.catalog import GAMES
from verigame.strategies import PolynomialWeights
from verigame.symbolic import Proof


@proof
def gradients(p: Proof) -> None:
    """For any gradient g ≥ 0, x ∝ g makes the next regret ω orthogonal to g. So along r' = ω − r
    the potential has the derivative −⟨g, r⟩."""
    (I,) = p.sets("I")
    x, total, U, r = p.law("x", I), p.positive("Σg"), p.real("U", I), p.real("r", I)
    g, omega = total * x, U - x @ U
    p.equal(g @ omega, 0)
    p.equal(g @ (omega - r), -(g @ r))


@for_all(20)
def powers_on_fractions(t: Example) -> None:
    """For p = 2, 3 and 4, exactly: x ∝ (r̄⁺)^(p−1), and ‖r̄⁺‖_p^(2p) ≤ ((p − 1)Δ²/n)^p (I − 1)²."""
    game, p = t.game(), t.integer(2, 4)
    history = exact_play(t, PolynomialWeights(p), game, stages=4)
    weights = np.maximum(history.mean(history.instant_regrets, before=True), 0) ** (p - 1)
    t.equal(history.mixes * weights.sum(axis=1, keepdims=True), weights)
    norms = (np.maximum(history.mean(history.instant_regrets), 0) ** p).sum(axis=1)
    step = (p - 1) * np.ptp(game.payoffs.exact) ** 2 / history.stages.astype(object)
    t.at_most(norms**2, step**p * (game.actions - 1) ** 2)
    t.reach("unequal weights at p > 2", p > 2 and uneven(history))


@statistical()
def powers_against_adversaries(t: Sample) -> None:
    """Polynomial weights keep their bound, with p = 2 ln I and with p = 5."""
    for strategy in PolynomialWeights(), PolynomialWeights(5):
        keeps(t, strategy, stages=150, actions=4)


@erratum(
    19,
    Grade.SLIP,
    printed="N(r) holds the ω with ‖ω‖ ≤ ‖ρ‖_∞, and dP/dt is written with ⟨P(r), ·⟩.",
    correction="Regrets reach 2‖ρ‖_∞ in the sup norm, and the derivative takes ∇P(r).",
)
def E19(t: Evidence) -> None:
    payoffs = GAMES["matching-pennies"].game.payoffs.exact
    largest, size = regrets(np.array([[0, 1], [0, 0]]), payoffs).max(), abs(payoffs).max()
    t.refute(largest <= size, f"matching pennies has a regret of {largest}, and ‖ρ‖_∞ = {size}")
    t.at_most(abs(payoffs - payoffs[:, None]), 2 * size)


POTENTIALS = Claim(
    "algorithm-potentials",
    "4.3",
    """Playing in proportion to the gradient of a potential at r̄ gives no external regret. For the
    potential ‖r⁺‖_p² with p ≥ 2, the regret on mixed payoffs of range Δ is at most
    Δ√((p − 1)(I − 1)^(2/p)/n) on every path.""",
    [gradients, powers_on_fractions, powers_against_adversaries],
    unchecked="the limit for a general potential; the internal version is Proposition 5.4",
    errata=[E19],
)
