"""The smallest violation that a test would have caught."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from verigame.printing import Printable

HALVINGS = 30
"""The steps of the bisection for the least change that a test rejects."""


@dataclass(frozen=True)
class Sensitivity(Printable):
    """What every comparison of some tests would have caught, on the inputs that they tried.

    A direct comparison fails once it is broken by more than `violation`, which is 0 if all are
    exact. A statistical test fails once the sample mean passes its bound by `mean_violation` times
    the size of that bound. Each is the figure of the bluntest comparison, or None if there is no
    comparison of that kind. `unmeasured` names the parts that have no such figure.

    >>> print(Sensitivity(violation=0) | Sensitivity(1e-9, 0.4))
    any violation above 1e-09 on the inputs tried; a sample mean 40% beyond its bound
    """

    violation: float | None = None
    mean_violation: float | None = None
    unmeasured: tuple[str, ...] = ()

    def __or__(self, other: Sensitivity) -> Sensitivity:
        """What holds of the comparisons of both."""
        return Sensitivity(
            _larger(self.violation, other.violation),
            _larger(self.mean_violation, other.mean_violation),
            tuple(sorted({*self.unmeasured, *other.unmeasured})),
        )

    def __str__(self) -> str:
        parts = []
        if self.violation is not None:
            above = f" above {self.violation:.2g}" if self.violation else ""
            parts.append(f"any violation{above} on the inputs tried")
        if self.mean_violation is not None:
            parts.append(f"a sample mean {self.mean_violation:.0%} beyond its bound")
        if self.unmeasured:
            parts.append(f"there is no such figure for {' or for '.join(self.unmeasured)}")
        return "; ".join(parts)

    @property
    def brief(self) -> str:
        """The figures alone, for a table. A question mark says that some part has none."""
        direct = "" if self.violation is None else f">{self.violation:.1g}"
        mean = "" if self.mean_violation is None else f"{self.mean_violation:.0%}"
        return " ".join(filter(None, (direct, mean, "?" * bool(self.unmeasured))))


def least_rejected(rejects: Callable[[float], bool], most: float) -> float | None:
    """The least shift in [0, `most`] that a monotone test `rejects`, rounded up, or None."""
    if not rejects(most):
        return None
    low, high = 0.0, most
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if rejects(middle) else (middle, high)
    return high


def _larger(a: float | None, b: float | None) -> float | None:
    return max((figure for figure in (a, b) if figure is not None), default=None)
