"""The bounds and the per-stage conditions that several strategies share."""

from dataclasses import replace

import numpy as np

from verigame.guarantees.history import PRECISION, History, Inequality
from verigame.learners.setting import Setting
from verigame.numerics import Array

OPENING = 300
"""A condition that must follow a recursion stage by stage is judged on this many stages."""


def blackwell_bound(n: int, setting: Setting) -> float:
    """Δ√((I − 1)/n)."""
    return float(setting.span * ((setting.actions - 1) / n) ** 0.5)


def pythagoras(history: History, regrets: Array, squares: Array) -> Inequality:
    """‖(mean regret)⁺‖² ≤ Σ‖stage regret‖²/n², given the means and each stage's squared norm."""
    excess = np.maximum(regrets, 0).reshape(len(regrets), -1)
    rounding = history.rounding * (2 * excess.sum(axis=1) + history.rounding * excess.shape[1])
    total = history.mean(squares) / history.stages.astype(squares.dtype)
    return Inequality("‖regret⁺‖² ≤ Σ‖stage regret‖²/n²", (excess**2).sum(axis=1), total, rounding)


def orthogonality(history: History, name: str, coefficients: Array) -> Inequality:
    """Blackwell's condition for every next payoff at once, in units of the payoff range.

    The inner product with the next regret is ⟨c, U⟩ for `coefficients` c that sum to 0, so its
    largest value over payoff vectors U of range 1 is Σ c⁺.
    """
    worst = np.maximum(coefficients, 0).sum(axis=1)
    return Inequality(name, worst, 0, 2 * history.setting.actions * history.rounding)


def proportional(history: History, name: str, weights: Array) -> Inequality:
    """x ∝ weights, as max_U ⟨weights, U − ⟨x,U⟩⟩ ≤ 0 (Lemma 5.3)."""
    spread = weights - history.at(history.mixes) * weights.sum(axis=1, keepdims=True)
    return orthogonality(history, name, spread)


def balance(history: History, name: str, rates: Array) -> Inequality:
    """x is invariant for `rates`, as max_U Σ rates[i,k] x_i (U_k − U_i) ≤ 0 (Lemma 5.5)."""
    flows = history.at(history.mixes)[:, :, None] * rates
    return orthogonality(history, name, flows.sum(axis=1) - flows.sum(axis=2))


def follows_softmax(
    history: History, scores: Array, rates: Array, rounding: Array, exploration: float = 0
) -> Inequality:
    """x = (1 − exploration)·softmax(rates · scores) + exploration/I, scores known to `rounding`."""
    weights = np.exp(rates[:, None] * (scores - scores.max(axis=1, keepdims=True)))
    law = weights / weights.sum(axis=1, keepdims=True)
    declared = (1 - exploration) * law + exploration / history.setting.actions
    gap = abs(history.at(history.mixes) - declared).sum(axis=1)
    # The softmax is flat where one action leads, so there rounding in the scores excuses little.
    shift = np.minimum(2 * rates * rounding, 50)
    allowance = 2 * np.expm1(shift) * (1 - law.max(axis=1) + history.epsilon)
    floor = PRECISION + 64 * history.setting.actions * history.epsilon
    return Inequality("‖x − the declared softmax‖₁ ≤ 0", gap, 0, allowance + floor)


def delayed(values: Array) -> Array:
    """Row n is row n − 1 of `values`, and the first is zero."""
    return np.concatenate([values[:1] - values[:1], values[:-1]])


def opening(history: History, inequality: Inequality) -> Inequality:
    """`inequality` on the first `OPENING` stages, and nothing after them."""
    left = np.where(history.stages <= OPENING, inequality.left, inequality.right)
    return replace(inequality, left=left)
