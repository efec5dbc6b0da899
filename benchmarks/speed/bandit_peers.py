"""The section on bandit learners, against each library that has the same algorithm."""

import random
import sys
from contextlib import redirect_stdout
from functools import cache, partial

import numba
import scipy.special
from harness import figure, peer, rate, versus

import verigame as vg
from verigame import strategies as s

GAMMA = 0.01
OURS = {
    "UCB1": s.UCB1(),
    "KL-UCB": s.KLUCB(),
    "Thompson sampling": s.ThompsonSampling(),
    "Exp3": s.Exp3(gamma=GAMMA),
}


def river(name, arms):
    from river import bandit, proba

    policy = {
        "UCB1": lambda: bandit.UCB(delta=1),
        "Thompson sampling": lambda: bandit.ThompsonSampling(proba.Beta()),
        "Exp3": lambda: bandit.Exp3(gamma=GAMMA),
    }[name]()
    return partial(policy.pull, arms), policy.update


def mabwiser(name, arms):
    from mabwiser.mab import MAB, LearningPolicy

    model = MAB(
        arms, LearningPolicy.UCB1(1) if name == "UCB1" else LearningPolicy.ThompsonSampling()
    )
    model.fit(arms, [1] * len(arms))
    return model.predict, lambda arm, reward: model.partial_fit([arm], [int(reward)])


@cache
def _policies():
    """SMPyBandits imports two names that scipy and numba have since moved."""
    scipy.special.btdtri, sys.modules["numba.decorators"] = scipy.special.betaincinv, numba
    with redirect_stdout(None):
        from SMPyBandits import Policies
    return Policies


def SMPyBandits(name, arms):
    kind = {"UCB1": "UCB", "KL-UCB": "klUCB", "Thompson sampling": "Thompson"}.get(name, name)
    policy = getattr(_policies(), kind)(len(arms), **{"gamma": GAMMA} if name == "Exp3" else {})
    policy.startGame()
    return policy.choice, policy.getReward


PEERS = {
    "UCB1": (river, mabwiser, SMPyBandits),
    "KL-UCB": (SMPyBandits,),
    "Thompson sampling": (river, mabwiser, SMPyBandits),
    "Exp3": (river, SMPyBandits),
}


def played(library, name, theta, stages):
    pull, update = library(name, list(range(len(theta))))
    for _ in range(stages):
        update(arm := pull(), random.random() < theta[arm])


def verigame(strategy, theta, stages):
    vg.Bandit(theta).play(strategy, stages=stages, checkpoints=[])


def bandits(rng):
    for theta in rng.random(2).tolist(), rng.random(10).tolist():
        for name, strategy in OURS.items():
            ours = rate(partial(verigame, strategy, theta))
            rates = {
                p.__name__: peer(p.__name__, partial(played, p, name, theta)) for p in PEERS[name]
            }
            # A library that is missing might be the fastest, so it makes the row skipped.
            first, *others = sorted(rates, key=lambda own: -(rates[own] or float("inf")))
            row = versus(f"{name}, {len(theta)} arms", ours, first, rates[first], 50)
            yield row | {
                "Others": "; ".join(f"{k}, {figure(rates[k])}" for k in others if rates[k])
            }
