"""Exact answers as certificates for `verigame.checker`. docs/certificates.md gives the format."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from verigame import checker
from verigame.analysis.approachability.decision import Decision
from verigame.analysis.approachability.search import Split
from verigame.analysis.signals.responses import ResponseComplex
from verigame.analysis.solution import Solution
from verigame.analysis.values import Value, saddle
from verigame.errors import InputError, LimitError
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.exact.matrices import fmpqs
from verigame.model.catalog import Loaded, problem_of
from verigame.model.games import Game, require_game
from verigame.model.targets import Polyhedron, require_target
from verigame.writing import write_whole

Answer: TypeAlias = Solution | Value | Decision | ResponseComplex | None
Json: TypeAlias = dict[str, Any]


def certificate(game: Game, *answers: Answer) -> Json:
    """One certificate for all these answers about `game`. None and "undecided" are passed over.

    >>> from verigame.analysis.values import value
    >>> pennies = Game([[1, -1], [-1, 1]])
    >>> checker.recheck(certificate(pennies, value(pennies))).valid
    True
    """
    require_game(game)
    parts = (
        (a.value, a.decision, a.responses) if isinstance(a, Solution) else (a,) for a in answers
    )
    claims = [claim for part in parts for answer in part if (claim := _claim(game, answer))]
    if not claims:
        raise InputError("nothing was decided, so there is nothing to certify")
    return {
        "format": checker.FORMAT,
        "version": checker.VERSION,
        "game": _strings(payoffs=game.vectors, signals=game.signals),
        "claims": claims,
    }


def write_certificate(path: str | Path, game: Game, *answers: Answer) -> None:
    """Write `certificate(game, *answers)` whole, or leave `path` as it was.

    >>> game = vg.Game([[1, -1], [-1, 1]])
    >>> write_certificate("proof.json", game, vg.value(game))
    >>> vg.recheck("proof.json").valid
    True
    """
    text = json.dumps(certificate(game, *answers)) + "\n"
    if len(text) > checker.MAX_BYTES:
        raise LimitError(f"the certificate would exceed {checker.MAX_BYTES // 10**6} MB")
    write_whole(path, text)


def recheck(
    certificate: str | Path | Json,
    time_limit: float = checker.TIME_LIMIT,
    *,
    game: Loaded | None = None,
    target: Polyhedron | None = None,
) -> checker.CertificateReport:
    """Verify every claim of `certificate`, a path or parsed JSON, within `time_limit` seconds.

    With `game`, which may be what `load` returns, the certificate is valid only if it is about that
    game, and about no other target than `target` or the one loaded with the game.

    >>> from verigame.analysis.values import value
    >>> pennies = Game([[1, -1], [-1, 1]])
    >>> recheck(certificate(pennies, value(pennies)), game=Game([[1, -1], [-1, 2]])).valid
    False
    """
    if game is None:
        if target is not None:
            raise InputError("a target is compared along with its game; give game= too")
        return checker.recheck(certificate, time_limit)
    deadline, problem = Deadline(time_limit), problem_of(game)
    if (target := problem.target if target is None else target) is not None:
        require_target(target, Polyhedron)
    if not (report := checker.recheck(certificate, time_limit)):
        return report
    try:
        with deadline.watching():
            return _compared(report, problem.game, target)
    except OutOfTime as error:
        return replace(report, valid=None, statements=(), reason=f"comparing the games: {error}")


def _compared(
    report: checker.CertificateReport, game: Game, target: Polyhedron | None
) -> checker.CertificateReport:
    """A valid report, held to the game and the target that the reader has in mind."""
    wanted, reason = target and target.fingerprint, None
    if report.fingerprint != game.fingerprint:
        reason = f"it is about another game: {report.fingerprint}, and yours is {game.fingerprint}"
    elif others := [mark for mark in report.targets if mark != wanted]:
        yours = f"yours is {wanted}" if wanted else "your game comes with none"
        reason = f"it is about another target: {others[0]}, and {yours}"
    if reason:
        return replace(report, valid=False, statements=(), reason=reason)
    same = "this is your game" + " and your target" * bool(report.targets)
    if target and not report.targets:
        same += ", but no claim is about your target"
    if not game.zero_sum:
        same += "; it is not zero-sum, so a value is only player 1's maximin"
    return replace(report, statements=(*report.statements, same))


def _claim(game: Game, answer: Answer) -> Json | None:
    if answer is None:
        return None
    if isinstance(answer, Value) and _is_value(game, answer):
        return {"kind": "value"} | _strings(**vars(answer))
    if not isinstance(answer, Decision | ResponseComplex) or answer.game != game:
        raise InputError("give the value, decisions or response complex of this very game")
    if isinstance(answer, ResponseComplex):
        return {"kind": "responses"} | _responses(answer)
    target = _strings(normals=answer.target.normals, offsets=answer.target.offsets)
    if witness := answer.witness:
        proof = _strings(weights=witness.weights, mixes=witness.mixes, gap=witness.gap)
        return {"kind": "not-approachable", "target": target} | proof
    if cover := answer.cover:
        tree = [
            _strings(split=node.normal) if isinstance(node, Split) else _strings(**vars(node))
            for node in cover.nodes
        ]
        proof = {"side": cover.side, **_strings(scales=cover.scales), "tree": tree}
        return {"kind": "approachable", "target": target} | proof
    return None


def _is_value(game: Game, answer: Value) -> bool:
    x, y, payoffs = answer.strategy.exact, answer.nature.exact, game.vectors[..., 0]
    fits = game.vectors.shape == (len(x), len(y), 1)
    return fits and bool(min(x @ payoffs) == answer.value == max(payoffs @ y))


def _responses(cells: ResponseComplex) -> Json:
    corners = mixtures = None
    if cells.flags.revealing:  # V is the best row, so no vertex need be listed.
        mixtures = [saddle(cells.floors.exact - row)[1] for row in cells.game.vectors[..., 0]]
    else:
        corners = [corner.outcome for corner in cells.corners()]
    floors = cells.floors
    return _strings(strategies=cells.responses, floors=floors, corners=corners, mixtures=mixtures)


def _strings(**arrays: Any) -> Json:
    """Exact arrays as nested lists of strings. FLINT prints numbers too long for `str(int)`."""

    def string(number: object) -> str:
        if len(text := str(number)) > checker.MAX_DIGITS:
            raise LimitError(f"the certificate needs a number of over {checker.MAX_DIGITS} digits")
        return text

    strings = np.vectorize(string, otypes=[object])
    return {key: None if a is None else strings(fmpqs(a)).tolist() for key, a in arrays.items()}
