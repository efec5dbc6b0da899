"""The bounds and the per-stage conditions that several strategies share.

I is the number of actions, Δ the range of the payoffs U, and x the mix of a stage.
"""

from dataclasses import dataclass, replace

import numpy as np

from verigame.guarantees.history import PRECISION, History, Inequality
from verigame.guarantees.regret import BanditRegret
from verigame.learners.setting import Setting
from verigame.numerics import Array

OPENING = 300
"""A condition that must follow a recursion stage by stage is judged only up to this stage."""
_LARGEST_SHIFT = 50
"""A cap on the rounding error of a logit. It already allows any mix, and avoids an overflow."""


@dataclass(frozen=True)
class FollowsRule(BanditRegret):
    """For a bandit rule with no regret bound: give `trivial_bound`, and the rule as a condition."""

    name = "regret (trivially bounded)"
    in_expectation = False


def trivial_bound(n: int, setting: Setting) -> float:
    """Δ, which bounds the regret of any learner."""
    return setting.span


def blackwell_bound(n: int, setting: Setting) -> float:
    """Δ√((I − 1)/n), the bound that Blackwell's condition gives for the orthant of regrets."""
    return float(setting.span * ((setting.actions - 1) / n) ** 0.5)


def regret_at_most(history: History, name: str, bound: Array) -> Inequality:
    """The external regret is at most `bound`, which has an entry for each stage judged."""
    regret = history.mean(history.instant_regrets).max(axis=1)
    return Inequality(name, regret, bound, history.setting.actions * history.rounding)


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


def plays(history: History, what: str, law: Array, rounding: Array | float) -> Inequality:
    """x is `law` at each stage judged, up to `rounding`. A report calls that law `what`."""
    gap = abs(history.at(history.mixes) - law).sum(axis=1)
    return Inequality(f"‖x − {what}‖₁ ≤ 0", gap, 0, rounding)


def follows_softmax(
    history: History, scores: Array, rates: Array, rounding: Array, exploration: float = 0
) -> Inequality:
    """x = (1 − exploration)·softmax(rates · scores) + exploration/I, scores known to `rounding`."""
    weights = np.exp(rates[:, None] * (scores - scores.max(axis=1, keepdims=True)))
    law = weights / weights.sum(axis=1, keepdims=True)
    declared = (1 - exploration) * law + exploration / history.setting.actions
    # The softmax is flat where one action leads, so rounding in the scores matters little.
    shift = np.minimum(2 * rates * rounding, _LARGEST_SHIFT)
    allowance = 2 * np.expm1(shift) * (1 - law.max(axis=1) + history.epsilon)
    floor = PRECISION + 64 * history.setting.actions * history.epsilon
    return plays(history, "the declared softmax", declared, allowance + floor)


def delayed(values: Array) -> Array:
    """Row n is row n − 1 of `values`, and the first is zero."""
    return np.concatenate([values[:1] - values[:1], values[:-1]])


def relative_payoffs(history: History) -> Array:
    """Each stage's payoffs less that of action 0, which keeps the digits of their differences."""
    return np.asarray(history.payoffs - history.payoffs[:, :1])


def past_gains(history: History) -> Array:
    """At each stage n that is judged, (1/n) Σ_{m<n} U_m, less that of action 0."""
    return history.mean(relative_payoffs(history), before=True)


def past_regrets(history: History, clipped: bool = False) -> Array:
    """The cumulative regret before each stage, or if `clipped` the Q of Q ← (Q + r)⁺.

    Q is the cumulative regret less its running minimum, as for the length of a queue.
    """
    sums = delayed(history.instant_regrets).cumsum(axis=0)
    return np.asarray(sums - np.minimum.accumulate(sums) if clipped else sums)


def opening(history: History, inequality: Inequality) -> Inequality:
    """`inequality` on the first `OPENING` stages, and nothing after them."""
    left = np.where(history.stages <= OPENING, inequality.left, inequality.right)
    return replace(inequality, left=left)
