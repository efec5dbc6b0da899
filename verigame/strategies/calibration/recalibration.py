"""Turn any stream of predicted probabilities into a calibrated one, online."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from verigame.errors import InputError, whole
from verigame.model.laws import SLACK, Law
from verigame.model.numbers import Floats, Rationals
from verigame.strategies.calibration.forecasting import Online
from verigame.strategies.calibration.grids import SparseForecaster, nearest

Label = TypeVar("Label", bound=Hashable)


class Recalibrator:
    """Round each prediction to a grid, and run one `SparseForecaster` from each point of it.

    `outcomes` is their number, or their labels in the order of the predictions. The grid has steps
    of 1/`divisions`, and `seed` fixes the draws. With B points in use, the expected calibration
    error is at most that forecaster's bound at stage n/B, whatever the predictions and outcomes. In
    the limit the Brier score is no worse than that of the rounded predictions, or of any fixed
    relabelling of them (after Kuleshov and Ermon, 2017).

    >>> Recalibrator(["ham", "spam"], seed=0).predict({"ham": 0.13, "spam": 0.87})
    {'ham': 0.1, 'spam': 0.9}
    """

    def __init__(
        self,
        outcomes: int | Collection[Hashable] = 2,
        divisions: int = 10,
        seed: int | np.random.Generator | None = None,
    ) -> None:
        if not isinstance(outcomes, Collection):
            outcomes = range(whole(outcomes, "outcomes"))
        self.forecaster = SparseForecaster(len(outcomes), divisions, sampled=True)
        self.labels = tuple(outcomes)
        self._numbers = {label: s for s, label in enumerate(self.labels)}
        if len(self._numbers) != len(self.labels):
            raise InputError(f"outcomes is {outcomes!r}; give each label once")
        self._rng = np.random.default_rng(seed)
        self._running: dict[int, Online] = {}
        self._waiting: Online | None = None

    @overload
    def predict(self, prediction: float) -> float: ...
    @overload
    def predict(self, prediction: Mapping[Label, float]) -> dict[Label, float]: ...
    @overload
    def predict(self, prediction: ArrayLike) -> Floats: ...
    def predict(self, prediction: Any) -> Any:
        """The calibrated forecast, in the form given.

        Give the probability of the second of two outcomes, a probability for each outcome, or a
        mapping from labels to probabilities. An empty mapping, which an untrained model may give,
        stands for the uniform law.
        """
        site = nearest(self.forecaster.forecasts, self._law(prediction))
        if site not in self._running:
            self._running[site] = replace(self.forecaster.on_graph, first=site).online(self._rng)
        self._waiting = self._running[site]
        law = self._waiting.predict()
        if isinstance(prediction, Mapping):
            return dict(zip(self.labels, law.tolist(), strict=True))
        return law.reshape(np.shape(prediction)) if np.ndim(prediction) else float(law[1])

    def update(self, outcome: Hashable) -> None:
        """Learn the outcome of the last prediction."""
        if self._waiting is None:
            raise InputError("no prediction is waiting; call predict before each update")
        self._waiting.update(self._number(outcome))
        self._waiting = None

    def _number(self, label: object) -> int:
        if not isinstance(label, Hashable) or label not in self._numbers:
            raise InputError(
                f"the outcome {label!r} is not among {self.labels}; "
                "name them all, as in Recalibrator(['ham', 'spam'])"
            )
        return self._numbers[label]

    def _law(self, prediction: Any) -> Floats:
        size = len(self.labels)
        if isinstance(prediction, Mapping):
            given = {self._number(label): p for label, p in prediction.items()}
            prediction = [given.get(s, 0) if given else 1 / size for s in range(size)]
        law = Rationals(prediction, "the prediction").floats
        if law.ndim == 0 and size == 2:
            if not 0 <= law <= 1:
                raise InputError(f"the prediction is {law}; give a probability from 0 to 1")
            return np.array([1 - law, law])
        if law.size != size or law.shape[-1] != size:
            raise InputError(f"the prediction has shape {law.shape}; give {size} probabilities")
        law = law.ravel()
        # Fast path for a valid law. Anything else goes to `Law`, which says what is wrong.
        sound = law.min() >= 0 and abs(law.sum() - 1) <= float(SLACK)
        return law if sound else Law(law, "the prediction").floats
