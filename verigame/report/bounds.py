"""Which measure of simulated play a guarantee bounds. A bound is drawn over no other."""

from typing import Any

import numpy as np

from verigame.guarantees.approachability import Approachability, mean_payoff
from verigame.guarantees.guarantee import DataBound, Guarantee
from verigame.guarantees.regret import BanditRegret, ExternalRegret, InternalRegret, SwapRegret
from verigame.guarantees.signals import RegretByType, SignalRegret
from verigame.guarantees.stochastic import PseudoRegret
from verigame.learners.setting import Setting
from verigame.model.numbers import Floats, Integers
from verigame.play.bandit import BanditRun
from verigame.play.runs import Run


def bounded_measure(held: Guarantee[Any], run: Run | BanditRun) -> str | None:
    """The name of the measure of `run` that `held` bounds, if there is one."""
    if isinstance(run, BanditRun):
        return "pseudo_regret" if _bounds_pseudo_regret(held, run) else None
    game, names = run.game, dict[object, str]()
    if held.reads_play or held.game not in (None, game) or held.actions not in (None, game.actions):
        return None
    if isinstance(held, Approachability):
        if held.target == run.target and held.average is mean_payoff:
            names[Approachability.measure] = "distance"
    elif game.scalar and game.signals is None:
        names[ExternalRegret.measure] = names[SignalRegret.measure] = "external_regret"
        names[InternalRegret.measure] = "internal_regret"
        names[SwapRegret.measure] = "swap_regret"
    elif game.scalar:
        names[SignalRegret.measure] = "external_regret"
        if run.counts.shape[2] > 1 or not getattr(held, "spread", None):
            names[RegretByType.measure] = "internal_regret"
    return names.get(type(held).measure)


def _bounds_pseudo_regret(held: Guarantee[Any], run: BanditRun) -> bool:
    """Whether the arms meet the hypotheses of `held`. Nothing is known of a user's own rewards.

    A bound on the expected regret against every sequence also bounds the pseudo-regret, since the
    expectation of a maximum is at least the maximum of the expectations.
    """
    if isinstance(held.bound, DataBound) or held.game or held.actions not in (None, len(run.theta)):
        return False
    bernoulli, (low, high) = run.variances is None, run.payoff_range
    if type(held) is BanditRegret:
        return bernoulli and not held.delta and not held.reads_play
    if type(held) is not PseudoRegret:
        return False
    if held.rewards == "gaussian":
        in_range = low <= run.theta.min() and run.theta.max() <= high
        return bool(in_range and np.all(run.variances == held.sigma**2))
    return bernoulli and (held.rewards == "bounded" or (low, high) == (0, 1))


def average_bounds(held: Guarantee[Any], run: Run | BanditRun, stages: Integers) -> Floats:
    """The bound at each of `stages`, as an average per stage, in the setting of `run`."""
    horizon, gaps = int(run.stages[-1]), []
    if isinstance(run, Run):
        setting = Setting.of(run.game, horizon)
    else:
        setting = Setting(len(run.theta), horizon, run.payoff_range)
        gaps = [run.theta.max() - run.theta] * isinstance(held, PseudoRegret)
    return np.array([held.average_bound(n, setting, *gaps) for n in stages.tolist()], float)
