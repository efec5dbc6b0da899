"""The doubling trick: restart a strategy on blocks of growing length, each with a known horizon."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property, partial
from itertools import count
from typing import Any, TypeVar, cast

import numpy as np

from verigame.compiler.kernels import compiled
from verigame.compiler.references import borrow
from verigame.errors import InputError, LimitError, whole
from verigame.guarantees.guarantee import Guarantee
from verigame.guarantees.history import History, Inequality
from verigame.guarantees.regret import BanditRegret, ExternalRegret, InternalRegret, SwapRegret
from verigame.learners.feedback import Feedback, FeedbackOrName, as_feedback, feedback_of
from verigame.learners.protocols import Maker, State
from verigame.learners.setting import Setting
from verigame.learners.strategy import Strategy, state
from verigame.model.numbers import Integers
from verigame.numerics import Array
from verigame.strategies.combinators import adjusted, inherit_scoring

Seen = TypeVar("Seen")

NEVER = 2**62
"""The length of a block that does not end."""
MAX_BLOCKS = 10_000
"""The most blocks in one play. If the horizon is known, all of them are started before stage 1."""


@compiled
@dataclass(frozen=True)
class DoublingState:
    """Plays `states[k]` for `lengths[k]` stages. `played` counts the stages of the `block`."""

    states: list[Any]
    lengths: Integers
    block: Integers
    played: Integers

    def mix(self) -> Array:
        if self.played[0] >= self.lengths[self.block[0]]:
            self.block[0], self.played[0] = self.block[0] + 1, 0
        x: Array = borrow(self.states[self.block[0]]).mix()
        return x

    def observe(self, action: int, feedback: Any) -> None:
        borrow(self.states[self.block[0]]).observe(action, feedback)
        self.played[0] += 1


@compiled
@dataclass(frozen=True)
class TypedDoublingState(DoublingState):
    """For blocks with private types. The type of a stage is the one that its block reports."""

    types: int

    def last_type(self) -> int:
        label: int = self.states[self.block[0]].last_type()
        return label


class _EndlessDoublingState:
    """Without a horizon, each block is started when play reaches it, and nothing is compiled."""

    def __init__(self, doubling: Doubling[Any], setting: Setting) -> None:
        self._start = partial(doubling._start, setting)
        self._block = 0
        self._state, self._left = self._start(0)

    def mix(self) -> Array:
        if self._left == 0:
            self._state, self._left = self._start(self._block + 1)
            self._block += 1
        return self._state.mix()

    def observe(self, action: int, feedback: Any) -> None:
        self._state.observe(action, feedback)
        self._left -= 1

    def __getattr__(self, name: str) -> Any:
        if name not in ("types", "last_type"):
            raise AttributeError(name)
        return getattr(self._state, name)


def powers_of_two(block: int) -> int:
    return 1 << block


@dataclass(frozen=True)
class Doubling(Strategy[Seen]):
    """On block k = 0, 1, … play a fresh `inner`, or `blocks(k)`, with the horizon `length(k)`.

    A block never ends if its length is None, or if it contains the setting's horizon. Private
    types keep the numbers that their blocks give them. `learns_from` names the feedback of a plain
    learner; a strategy declares its own. For late feedback, use `Delayed(Doubling(...))`.

    If block k has lasted n_k stages and has the bound b_k, the bound is Σ n_k b_k(n_k)/n. For
    external, internal and swap regret it holds for the whole play. For any other measure it holds
    for the mean of the blocks' measures, weighted by their lengths. The guarantees of all blocks
    must be on the same measure, scored in the same way.

    >>> list(Doubling(vg.Hedge()).spans(10))
    [range(0, 1), range(1, 3), range(3, 7), range(7, 10)]
    """

    inner: Maker[Seen] | None = None
    _: KW_ONLY
    blocks: Callable[[int], Maker[Seen]] | None = None
    length: Callable[[int], int | None] = powers_of_two
    learns_from: FeedbackOrName = "payoffs"

    def __post_init__(self) -> None:
        if (self.inner is None) == (self.blocks is None) or not callable(self.length):
            raise InputError(
                "give Doubling(strategy) or Doubling(blocks=lambda k: strategy), "
                "and optionally length=lambda k: stages"
            )
        inherit_scoring(self, self.block(0))

    @property
    def feedback(self) -> Feedback[Seen]:
        return feedback_of(self.block(0), as_feedback(self.learns_from))

    def block(self, k: int) -> Maker[Seen]:
        """The strategy of block k."""
        if k not in self._made:
            self._made[k] = self.inner if self.blocks is None else self.blocks(k)
        maker: Maker[Seen] = self._made[k]
        return maker

    @cached_property
    def _made(self) -> dict[int, Any]:
        return {}

    def spans(self, stages: int) -> Iterator[range]:
        """Cut range(`stages`) into one range for each block."""
        first = 0
        for k in count():
            if first >= stages:
                return
            if k == MAX_BLOCKS:
                raise LimitError(f"the limit is {MAX_BLOCKS:,} blocks; let their lengths grow")
            span = range(first, min(first + (self._length(k) or NEVER), stages))
            yield span
            first = span.stop

    def _length(self, k: int) -> int | None:
        length = self.length(k)
        return None if length is None else whole(length, f"the length of block {k}")

    def _start(self, setting: Setting, k: int) -> tuple[State[Seen], int]:
        length = self._length(k)
        return state(self.block(k), adjusted(setting, horizon=length)), length or NEVER

    def state(self, setting: Setting) -> State[Seen]:
        if setting.delay:  # A new block would be told of stages that the last block played.
            raise InputError("Doubling needs its feedback at once; give Delayed(Doubling(...))")
        if setting.horizon is None:
            return _EndlessDoublingState(self, setting)
        spans = list(self.spans(setting.horizon))
        states: list[Any] = [self._start(setting, k)[0] for k in range(len(spans))]
        lengths = np.array([*map(len, spans[:-1]), NEVER], np.int64)
        block, played = np.zeros((2, 1), np.int64)
        if all(hasattr(own, "last_type") for own in states):
            types = max(own.types for own in states)
            return TypedDoublingState(states, lengths, block, played, types)
        return DoublingState(states, lengths, block, played)

    @property
    def guarantee(self) -> Guarantee[Seen]:
        first: Any = self._guarantee_of(0)
        derived: dict[str, Any] = {
            kind: tuple(
                partial(self._in_each_block, kind, i) for i in range(len(getattr(first, kind)))
            )
            for kind in ("sharper", "conditions")
        }
        if isinstance(first, ExternalRegret | InternalRegret | SwapRegret | BanditRegret):
            return cast("Guarantee[Seen]", replace(first, bound=self.bound, total=False, **derived))
        derived.update(sampled=first.sampled, game=first.game, actions=first.actions)
        return _Blockwise(self.bound, doubling=self, **derived)

    def _guarantee_of(self, k: int) -> Guarantee[Seen]:
        """The guarantee of block k, if its bound can be added to those of the other blocks."""
        guarantee = getattr(self.block(k), "guarantee", None)
        if not isinstance(guarantee, Guarantee):
            raise InputError(f"block {k} declares no guarantee; give `check` one of your own")
        if guarantee.delta or guarantee.reads_play:
            raise InputError(
                f"the bound of block {k} has a `delta` or depends on the play, so it cannot be "
                "added to others; give `check` a guarantee of your own"
            )
        if k and (own := _subject(guarantee)) != self._first_subject:
            raise InputError(
                f"block 0 bounds the {self._first_subject}, but block {k} bounds the {own}; "
                "give `check` a guarantee of your own"
            )
        return guarantee

    @cached_property
    def _first_subject(self) -> str:
        return _subject(self._guarantee_of(0))

    def bound(self, n: int, setting: Setting) -> float:
        """Σ_k n_k b_k(n_k)/n."""
        total = 0.0
        for k, span in enumerate(self.spans(n)):
            own = adjusted(setting, horizon=self._length(k))
            total += len(span) * self._guarantee_of(k).average_bound(len(span), own)
        return total / n

    def _pieces(self, history: History) -> Iterator[tuple[Guarantee[Seen], History, Integers]]:
        """Each block's guarantee and history, and the stages judged in it, counted from its start.

        The block's history is also judged at its last stage, which later blocks build on.
        """
        for k, span in enumerate(self.spans(len(history))):
            names = ("mixes", "actions", "payoffs", "outcomes", "signals", "types")
            columns = {name: getattr(history, name) for name in names}
            own = {key: v[span.start : span.stop] for key, v in columns.items() if v is not None}
            setting = adjusted(history.setting, horizon=self._length(k))
            piece = replace(history, setting=setting, **own)
            stages = history.stages - span.start
            stages = stages[(stages > 0) & (stages <= len(span))]
            vars(piece)["stages"] = np.union1d(stages, [len(span)])
            yield self._guarantee_of(k), piece, stages

    def _in_each_block(self, kind: str, index: int, history: History) -> Inequality:
        """Join inequality number `index` of every block into one on the whole history.

        `kind` is "sharper" or "conditions". A block that has no such inequality meets it.
        """
        parts = []
        for guarantee, piece, stages in self._pieces(history):
            own = getattr(guarantee, kind)
            vacuous = Inequality("", piece.stages, NEVER, 0)
            found = own[index](piece) if index < len(own) else vacuous
            sides = np.broadcast_arrays(found.left, found.right, found.rounding)
            parts.append((found.name, *(side[: len(stages)] for side in sides)))
        names, *columns = zip(*parts, strict=True)
        return Inequality(f"in each block, {names[0]}", *map(np.concatenate, columns))


def _subject(guarantee: Guarantee[Any]) -> str:
    """What a guarantee bounds and how that is scored, in words."""
    played = "drawn actions" if guarantee.sampled else "mixes"
    sense = "in expectation" if guarantee.in_expectation else "on every path"
    return f"{guarantee.name} of the {played} {sense}"


@dataclass(frozen=True, kw_only=True)
class _Blockwise(Guarantee[Seen]):
    """The mean of the blocks' own measures, weighted by their lengths."""

    doubling: Doubling[Seen]

    def __post_init__(self) -> None:
        vars(self).update(name=f"{self.doubling._guarantee_of(0).name}, block by block")

    @property
    def feedback(self) -> Feedback[Seen]:
        return self.doubling._guarantee_of(0).feedback

    @property
    def in_expectation(self) -> bool:
        return self.doubling._guarantee_of(0).in_expectation

    def measure(self, history: History) -> Array:
        return self._weighted_mean("measure", history)

    def floor(self, history: History) -> Array:
        return self._weighted_mean("floor", history)

    def rounding(self, history: History) -> Array:
        return self._weighted_mean("rounding", history)

    def _weighted_mean(self, method: str, history: History) -> Array:
        past, totals = 0, []
        for guarantee, piece, stages in self.doubling._pieces(history):
            sums = past + getattr(guarantee, method)(piece) * piece.stages
            totals.append(sums[: len(stages)])
            past = sums[-1]
        means: Array = np.concatenate(totals) / history.stages
        return means
