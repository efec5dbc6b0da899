"""Learners as people write them, each with a true bound. `CORRECT` need no hint."""

import math
import operator
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from verigame.numerics import onto_simplex


def root(n, s):
    return s.span * math.sqrt(s.actions / n)


def sharp_root(n, s):
    return s.span * ((s.actions - 1) / n) ** 0.5


def twice_root(n, s):
    return 2 * np.sqrt(s.actions) / np.sqrt(n)


def fixed(eta):
    return lambda n, s: math.log(s.actions) / (eta * n) + eta / 8


def entropy_root(c):
    return lambda n, s: c * math.sqrt(math.log(s.actions) / n)


class Sums:
    def __init__(self, setting):
        self.n = setting.actions
        self.regret = np.zeros(self.n)

    def mix(self):
        positive = np.maximum(self.regret, 0)
        total = positive.sum()
        if total > 0:
            self.x = positive / total
        else:
            self.x = np.ones(self.n) / self.n
        return self.x

    def observe(self, action, payoffs):
        self.regret += payoffs - self.x @ payoffs


class Means:
    t = 0

    def __init__(self, setting):
        self.mean = np.zeros(setting.actions)

    def mix(self):
        if not np.any(self.mean > 0):
            return np.full(len(self.mean), 1.0 / len(self.mean))
        w = np.where(self.mean > 0, self.mean, 0.0)
        return w / np.sum(w)

    def observe(self, action, payoffs):
        r = np.asarray(payoffs, dtype=float) - float(np.dot(self.mix(), payoffs))
        self.t += 1
        self.mean += (r - self.mean) / self.t


def proportional(weights, least=0):
    total = weights.sum()
    return weights / total if total > least else np.ones_like(weights) / weights.size


class Apart:
    def __init__(self, setting):
        self.gains, self.earned, self.x = np.zeros(setting.actions), 0, None

    def mix(self):
        self.x = proportional((self.gains - self.earned).clip(min=0), 1e-12)
        return self.x.copy()

    def observe(self, action, payoffs):
        self.gains = self.gains + payoffs
        self.earned += (self.x * payoffs).sum()


class Cached:
    def __init__(self, setting):
        self.k, self.t = setting.actions, 0
        self.mean, self.p = np.zeros(self.k), np.full(self.k, 1 / self.k)
        self.played = np.zeros(self.k)

    def mix(self):
        self.played += self.p
        return self.p

    def observe(self, action, payoffs):
        losses = 1 - payoffs
        self.mean = (self.t * self.mean + self.p @ losses - losses) / (self.t + 1)
        self.t += 1
        self.p = proportional(self.mean * (self.mean > 0))


class Lists:
    def __init__(self, setting):
        self.n = setting.actions
        self.regret = [0.0] * self.n

    def mix(self):
        strategy, total = [], 0
        for r in self.regret:
            strategy.append(r if r > 0 else 0)
        for a in range(self.n):
            total += strategy[a]
        for a in range(self.n):
            if total > 0:
                strategy[a] /= total
            else:
                strategy[a] = 1.0 / self.n
        return strategy

    def observe(self, action, payoffs):
        value = sum(p * u for p, u in zip(self.mix(), payoffs, strict=True))
        for a, u in enumerate(payoffs):
            self.regret[a] = max(0.0, self.regret[a] + u - value)


class Base(ABC):
    def __init__(self, actions):
        self._q = np.zeros(actions)

    @property
    def weights(self):
        return np.clip(self._q, 0, None)

    def mix(self):
        w = self.weights
        if w.max() <= 0:
            w = np.ones(len(w))
        return w / w.sum()

    @abstractmethod
    def observe(self, action, payoffs): ...


class Plus(Base):
    def __init__(self, setting):
        super().__init__(setting.actions)

    def observe(self, action, payoffs):
        self._q += payoffs - self.mix().dot(payoffs)
        self._q[self._q < 0] = 0


@dataclass
class Predictive:
    actions: int
    q: np.ndarray = field(init=False)
    last: np.ndarray | None = None

    def __post_init__(self):
        self.q = np.zeros(self.actions)

    def mix(self):
        theta = np.maximum(self.q if self.last is None else self.q + self.last, 0)
        total, uniform = theta.sum(), np.full(self.actions, 1 / self.actions)
        self.x = np.divide(theta, total, out=uniform, where=total != 0)
        return self.x

    def observe(self, action, payoffs):
        self.last = payoffs - self.x @ payoffs
        np.maximum(self.q + self.last, 0, out=self.q)


class Hedge:
    def __init__(self, setting, eta=0.37):
        self.eta, self.gains = eta, np.zeros(setting.actions)

    def mix(self):
        z = self.eta * self.gains
        w = np.exp(z - z.max())
        return w / w.sum()

    def observe(self, action, payoffs):
        self.gains += payoffs


class Weights:
    def __init__(self, setting):
        self.eta = math.sqrt(8 * math.log(setting.actions) / setting.horizon)
        self.w = np.ones(setting.actions)

    def mix(self):
        return self.w / self.w.sum()

    def observe(self, action, payoffs):
        self.w *= np.exp(-self.eta * (1 - payoffs))
        self.w /= self.w.sum()


class Logits:
    def __init__(self, setting):
        self.z = np.full(setting.actions, -np.log(setting.actions))

    def mix(self):
        return np.exp(self.z)

    def observe(self, action, payoffs):
        z = self.z + 0.1 * payoffs
        self.z = z - logsumexp(z)


class Falling:
    def __init__(self, setting):
        self.losses, self.t = np.zeros(setting.actions), 1

    def rate(self):
        return np.sqrt(8 * np.log(len(self.losses)) / self.t)

    def mix(self):
        return softmax(-self.rate() * self.losses)

    def observe(self, action, payoffs):
        self.losses += 1.0 - payoffs
        self.t += 1


class Late:
    def __init__(self, setting):
        self.k, self.mean, self.t = setting.actions, np.zeros(setting.actions), 0

    def mix(self):
        if self.t == 0 or self.k == 1:
            return [1 / self.k for _ in range(self.k)]
        scores = [math.sqrt(self.t * math.log(self.k)) * g for g in self.mean]
        best = max(scores)
        w = [math.exp(s - best) for s in scores]
        return [v / sum(w) for v in w]

    def observe(self, action, payoffs):
        self.t += 1
        self.mean += (payoffs - self.mean) / self.t


class Capped(Falling):
    def rate(self):
        return min(1.0, math.sqrt(math.log(max(len(self.losses), 2)) / self.t))


class Plain(Falling):
    def rate(self):
        return (self.t + 1) ** -0.5


class Masked:
    def __init__(self, setting):
        self.rng, self.regret, self.log = setting.rng, np.zeros(setting.actions), []

    def mix(self):
        if not (ahead := self.regret > 0).any():
            return np.eye(self.regret.size)[0]
        x = np.zeros_like(self.regret)
        x[ahead] = self.regret[ahead] / self.regret[ahead].sum()
        return x

    def observe(self, action, payoffs):
        assert payoffs.shape == self.regret.shape and np.isfinite(payoffs).all()
        self.log.append(action)
        self.regret += payoffs - np.einsum("i,i->", self.mix(), payoffs)


class Hinted(Sums):
    """Its hint starts as a number, and becomes an array."""

    hint = 0.0

    def mix(self):
        w = np.maximum(self.regret + self.hint, 0)
        self.x = w / w.sum(keepdims=True) if w.any() else np.ones(self.n) / self.n
        return self.x

    def observe(self, action, payoffs):
        self.hint = payoffs - np.average(payoffs, weights=self.x)
        self.regret += self.hint


class Tables:
    def __init__(self, setting):
        self.arms = list(range(setting.actions))
        self.regret, self.stats = defaultdict(float), {"earned": [], "stages": 0}

    def policy(self):
        weights = {a: max(self.regret[a], 0.0) for a in self.arms}
        mass = sum(weights.values())
        if mass > 0:
            return {a: w / mass for a, w in weights.items()}
        return dict.fromkeys(self.arms, 1 / len(self.arms))

    def mix(self):
        return list(self.policy().values())

    def observe(self, action, payoffs):
        self.stats["earned"].append(sum(map(operator.mul, self.mix(), payoffs)))
        self.stats["stages"] += 1
        for a, u in enumerate(payoffs):
            self.regret[a] += u - self.stats["earned"][-1]


class Record(NamedTuple):
    queue: np.ndarray
    hint: np.ndarray


class Functional:
    def __init__(self, setting):
        self.state = Record(np.zeros(setting.actions), hint=np.zeros(setting.actions))

    def mix(self):
        queue, hint = self.state
        weights = np.maximum(queue + hint, 0)
        mass = weights.sum(keepdims=True)
        return np.where(mass > 0, weights / np.where(mass > 0, mass, 1.0), 1 / len(queue))

    def observe(self, action, payoffs):
        gain = payoffs - self.mix() @ payoffs
        self.state = self.state._replace(queue=np.maximum(self.state.queue + gain, 0), hint=gain)


class Leading(Sums):
    """While no regret is positive, it plays the leader."""

    def __init__(self, setting):
        super().__init__(setting)
        self.x = np.empty(self.n)

    def mix(self):
        positive = np.maximum(self.regret, 0)
        if np.count_nonzero(positive) > 0:
            np.divide(positive, positive.sum(), out=self.x)
        else:
            self.x.fill(0)
            self.x[np.argmax(self.regret)] = 1
        return self.x


class Massive:
    """Regret matching plus, kept as a law and its mass."""

    def __init__(self, setting):
        self.state = np.ones(setting.actions) / setting.actions, 0.0

    def mix(self):
        return self.state[0]

    def observe(self, action, payoffs):
        law, mass = self.state
        queue = np.maximum(mass * law + payoffs - law @ payoffs, 0)
        mass = queue.sum()
        self.state = queue / mass if mass > 0 else law, mass


class Doubled:
    """Predictive regret matching, with the prediction inside the sum."""

    def __init__(self, setting):
        self.sums, self.last = np.zeros(setting.actions), np.zeros(setting.actions)

    def mix(self):
        return proportional(np.maximum(self.sums, 0))

    def observe(self, action, payoffs):
        gain = payoffs - self.mix() @ payoffs
        self.sums, self.last = self.sums + 2 * gain - self.last, gain


class Rescaled:
    """Hedge on logarithms of weights, which shrink when the rate falls."""

    def __init__(self, setting):
        self.logits, self.eta, self.played = np.zeros(setting.actions), 1.0, []

    def mix(self):
        return softmax(self.logits, axis=-1)

    def observe(self, action, payoffs):
        self.played.append(action)
        eta = 1 / math.sqrt(len(self.played) + 1)
        self.logits = eta * (self.logits / self.eta + payoffs)
        self.logits -= self.logits.max()
        self.eta = eta


class Primed(Sums):
    """Its sums start above 0, and its prediction counts for half."""

    def __init__(self, setting):
        self.n, self.regret = setting.actions, np.full(setting.actions, 1e-6)
        self.last = np.zeros(self.n)

    def mix(self):
        self.x = proportional(np.maximum(self.regret + 0.5 * self.last, 0))
        return self.x

    def observe(self, action, payoffs):
        self.last = payoffs - self.x @ payoffs
        self.regret += self.last


CORRECT = {
    "sums": (Sums, sharp_root),
    "capped bound": (Sums, lambda n, s: min(1, s.actions / math.sqrt(n))),
    "means": (Means, root),
    "apart": (Apart, root),
    "cached": (Cached, twice_root),
    "lists": (Lists, root),
    "plus": (Plus, lambda n, s: math.sqrt(2 * s.actions * s.horizon) / n),
    "predictive": (lambda s: Predictive(s.actions), twice_root),
    "masked": (Masked, sharp_root),
    "hinted": (Hinted, twice_root),
    "hedge": (Hedge, fixed(0.37)),
    "looser": (partial(Hedge, eta=0.123456789), lambda n, s: 9 * np.log(s.actions) / n + 0.1),
    "weights": (Weights, lambda n, s: math.sqrt(s.horizon * math.log(s.actions) / 2) / n),
    "at the end": (Weights, lambda n, s: entropy_root(1)(n, s) if n == s.horizon else math.inf),
    "logits": (Logits, fixed(0.1)),
    "falling": (
        Falling,
        lambda n, s: entropy_root(2**0.5)(n, s) + (np.log(s.actions) / 8) ** 0.5 / n,
    ),
    "late": (Late, entropy_root(2)),
    "capped rate": (Capped, lambda n, s: 2 * math.sqrt(math.log(s.actions + 1) / n)),
    "plain rate": (Plain, lambda n, s: (2 * math.log(s.actions) + 1) / math.sqrt(n)),
    "primed": (Primed, lambda n, s: 1.5 * root(n, s) + 1e-6 * s.actions / n),
    "powers": (lambda s: Hedge(s, math.log(1.1)), lambda n, s: 10 * np.log(s.actions) / n + 0.1),
    "tables": (Tables, root),
    "functional": (Functional, twice_root),
    "leading": (Leading, root),
    "massive": (Massive, root),
    "doubled": (Doubled, twice_root),
    "rescaled": (Rescaled, lambda n, s: (math.log(s.actions) + 1) / math.sqrt(n)),
}


class Gradient:
    def __init__(self, setting):
        self.eta = 1 / math.sqrt(setting.actions * setting.horizon)
        self.x = np.full(setting.actions, 1 / setting.actions)

    def mix(self):
        return self.x

    def observe(self, action, payoffs):
        self.x = onto_simplex(self.x + self.eta * payoffs)


def gradient_invariant(me, play):
    distance = me.x @ me.x - 2 * me.x + 1
    return 2 * me.eta * play.regret + distance <= 1 + me.eta**2 * len(me.x) * play.stages


class Prod:
    eta = 0.1

    def __init__(self, setting):
        self.w = np.ones(setting.actions)

    def mix(self):
        return self.w / self.w.sum()

    def observe(self, action, payoffs):
        self.w = self.mix() * (1 + self.eta * payoffs)


def prod_invariant(me, play):
    return me.eta * play.regret - me.eta**2 * play.stages <= np.log(len(me.w) * me.mix())


def second_order(me, play):
    squares = play.total(lambda x, payoffs: payoffs**2)
    return (
        me.eta * play.regret - me.eta**2 * squares <= np.log(len(me.w) * me.mix()),
        play.regret <= np.log(len(me.w)) / me.eta + me.eta * squares,
        squares <= play.stages,
    )


def matching_invariant(me, play):
    squares = play.total(lambda x, payoffs: ((payoffs - x @ payoffs) ** 2).sum())
    return (
        play.regret <= me.regret,
        (np.maximum(me.regret, 0) ** 2).sum() <= squares,
        squares <= me.n * play.stages,
    )


def prod_bound(n, s):
    return math.log(s.actions) / (Prod.eta * n) + Prod.eta


NEW = {
    "gradient": (Gradient, lambda n, s: (s.actions * s.horizon) ** 0.5 / n, gradient_invariant),
    "prod": (Prod, prod_bound, prod_invariant),
    "second order": (Prod, prod_bound, second_order),
    "matching": (Sums, root, matching_invariant),
}


ETA = 0.2


class Stored:
    """Prod, which stores its mix. A subclass has another factor."""

    eta = ETA

    def __init__(self, setting):
        self.x = np.ones(setting.actions) / setting.actions

    def mix(self):
        return self.x

    def factor(self, u):
        return 1 + self.eta * u

    def observe(self, action, payoffs):
        w = self.x * self.factor(payoffs)
        self.x = w / w.sum()


class Losses(Stored):
    def factor(self, u):
        return 1 - self.eta * (1 - u)


class Resolvent(Stored):
    def factor(self, u):
        return 1 / (1 + self.eta * (1 - u))


def shares(me, play, squares):
    return me.eta * play.regret - me.eta**2 * squares <= np.log(len(me.x) * me.x)


def mean_squares(me, play):
    squares = play.total(lambda x, u: x @ (1 - u) ** 2)
    return shares(me, play, squares), squares <= play.stages


class Excess(Prod):
    """Its weights are never normalised."""

    def observe(self, action, payoffs):
        self.w = self.w * (1 + ETA * (payoffs - self.mix() @ payoffs))


def excess_invariant(me, play):
    squares = play.total(lambda x, u: (u - x @ u) ** 2)
    logs = ETA * play.regret - ETA**2 * squares <= np.log(me.w)
    return logs, me.w.sum() <= len(me.w), squares <= play.stages


class Penalised:
    """Exponential weights on the regrets, less their squares."""

    def __init__(self, setting):
        self.scores = np.zeros(setting.actions)

    def mix(self):
        w = np.exp(self.scores - self.scores.max())
        return w / w.sum()

    def observe(self, action, payoffs):
        r = payoffs - self.mix() @ payoffs
        self.scores += ETA * r - ETA**2 * r**2


def penalised_invariant(me, play):
    squares = play.total(lambda x, u: (u - x @ u) ** 2)
    scores = ETA * play.regret - ETA**2 * squares <= me.scores
    return np.exp(me.scores).sum() <= len(me.scores), scores, squares <= play.stages


class Forgiving(Sums):
    """Regret matching plus."""

    def observe(self, action, payoffs):
        self.regret = np.maximum(self.regret + payoffs - self.x @ payoffs, 0)


def blackwell(me, play):
    return play.regret <= me.regret, np.sum(np.maximum(me.regret, 0) ** 2) <= me.n * play.stages


class Centred(Stored):
    def observe(self, action, payoffs):
        self.x = onto_simplex(self.x + ETA * (payoffs - payoffs.mean()))


def centred_invariant(me, play):
    distance = me.x @ me.x - 2 * me.x + 1
    return 2 * ETA * play.regret + distance <= 1 + ETA**2 * len(me.x) * play.stages / 4


class Anytime(Stored):
    t = 0

    def observe(self, action, payoffs):
        self.t += 1
        self.x = onto_simplex(self.x + payoffs / np.sqrt(self.t))


def anytime_invariant(me, play):
    distance, root = me.x @ me.x - 2 * me.x + 1, np.sqrt(play.stages)
    return play.regret + root * distance / 2 <= (1 + len(me.x)) * root


class Exponential:
    """Hedge on losses."""

    def __init__(self, setting):
        self.loss = np.zeros(setting.actions)

    def mix(self):
        w = np.exp(-ETA * (self.loss - self.loss.min()))
        return w / w.sum()

    def observe(self, action, payoffs):
        self.loss += 1 - payoffs


def small_losses(me, play, share=1 / 2):
    """The potential of Hedge falls by η·loss, up to this share of η² times its second moment."""
    second, own = play.total(lambda x, u: x @ (1 - u) ** 2), play.total(lambda x, u: x @ (1 - u))
    potential = np.log(np.exp(-ETA * me.loss).sum() / len(me.loss))
    return (
        potential <= -ETA * own + share * ETA**2 * second,
        play.regret <= own - me.loss,
        second <= own,
        own <= play.stages,
        (1 - ETA / 2) * own <= me.loss + np.log(len(me.loss)) / ETA,
    )


def entropic(n, s):
    return np.log(s.actions) / ETA + ETA * n


ESTIMATED = {
    "stored": (Stored, entropic, lambda me, play: shares(me, play, play.stages)),
    "losses": (Losses, entropic, lambda me, play: shares(me, play, play.stages)),
    "resolvent": (Resolvent, entropic, mean_squares),
    "excess": (Excess, entropic, excess_invariant),
    "penalised": (Penalised, entropic, penalised_invariant),
    "small losses": (Exponential, lambda n, s: entropic(n / 2, s), small_losses),
    "matching": (Sums, lambda n, s: np.sqrt(s.actions * n), blackwell),
    "plus": (Forgiving, lambda n, s: np.sqrt(s.actions * n), blackwell),
    "centred": (Centred, lambda n, s: 1 / (2 * ETA) + ETA * s.actions * n / 8, centred_invariant),
    "anytime": (Anytime, lambda n, s: (1 + s.actions) * np.sqrt(n), anytime_invariant),
}
"""Learners with a bound on the total regret, and an invariant as a paper would state it."""
