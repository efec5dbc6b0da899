"""Exact answers as certificates for `verigame.checker`. docs/formats.md gives the format."""

from __future__ import annotations

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from verigame import checker
from verigame.analysis.approachability.best_reward import BestReward, earning
from verigame.analysis.approachability.decision import Decision, Witness
from verigame.analysis.approachability.search import Cover, Split
from verigame.analysis.signals.responses import ResponseComplex
from verigame.analysis.solution import Solution
from verigame.analysis.values import Value, saddle
from verigame.errors import InputError, LimitError
from verigame.exact.deadline import Deadline, OutOfTime
from verigame.exact.matrices import fmpqs
from verigame.model.catalog import Loaded, problem_of, reward_weights
from verigame.model.games import Game, require_game
from verigame.model.numbers import Entries, Rationals
from verigame.model.targets import Polyhedron, require_target
from verigame.printing import in_full
from verigame.writing import write_whole

Answer: TypeAlias = Solution | Value | Decision | ResponseComplex | BestReward | None
Json: TypeAlias = dict[str, Any]


def certificate(game: Game, *answers: Answer) -> Json:
    """One certificate for all these answers about `game`. None and "undecided" add no claim.

    >>> from verigame.analysis.values import value
    >>> pennies = Game([[1, -1], [-1, 1]])
    >>> checker.recheck(certificate(pennies, value(pennies))).valid
    True
    """
    require_game(game)
    parts = (
        (a.value, a.decision, a.responses, a.best_reward) if isinstance(a, Solution) else (a,)
        for a in answers
    )
    claims = [claim for part in parts for answer in part for claim in _claims(game, answer)]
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
    reward: Entries | None = None,
) -> checker.CertificateReport:
    """Verify every claim of `certificate`, a path or parsed JSON, within `time_limit` seconds.

    With `game`, which may be what `load` returns, the certificate is valid only if it is about that
    game, and about no other target than `target` or the one loaded with the game. With a
    `reward`, given or loaded, that target may also be cut at a level of the reward.

    >>> from verigame.analysis.values import value
    >>> pennies = Game([[1, -1], [-1, 1]])
    >>> recheck(certificate(pennies, value(pennies)), game=Game([[1, -1], [-1, 2]])).valid
    False
    """
    if game is None:
        if target is not None or reward is not None:
            raise InputError("a target is compared along with its game; give game= too")
        return checker.recheck(certificate, time_limit)
    deadline, problem = Deadline(time_limit), problem_of(game)
    if (target := problem.target if target is None else target) is not None:
        require_target(target, Polyhedron)
    reward = problem.reward if reward is None else reward
    weights = None if reward is None else reward_weights(reward, target)
    if weights is not None and not isinstance(certificate, dict):
        certificate = checker.load(certificate)  # Read once, so the levels are the checked ones.
        time_limit = deadline.remaining
    if not (report := checker.recheck(certificate, time_limit)):
        return report
    try:
        with deadline.watching():
            bounds = _reward_bounds(certificate, report.targets, target, weights)
            return _compared(report, problem.game, target, bounds)
    except OutOfTime as error:
        return replace(report, valid=None, statements=(), reason=f"comparing the games: {error}")


def _reward_bounds(
    proof: Any, marks: tuple[str, ...], target: Polyhedron | None, reward: Rationals | None
) -> dict[str, str]:
    """What verified claims say of the best reward, by the fingerprints of their targets."""
    if target is None or reward is None:
        return {}
    bounds, claims = {}, [claim for claim in proof["claims"] if "target" in claim]
    for claim, mark in zip(claims, marks, strict=True):
        level = -in_full(Fraction, claim["target"]["offsets"][-1])
        if mark == earning(target, reward, level).fingerprint:
            side = "at least" if claim["kind"] == "approachable" else "below"
            bounds[mark] = f"the best reward within your target is {side} {in_full(str, level)}"
    return bounds


def _compared(
    report: checker.CertificateReport, game: Game, target: Polyhedron | None, bounds: dict[str, str]
) -> checker.CertificateReport:
    """The valid `report`, made invalid unless it is about this game and this target."""
    wanted, reason = target and target.fingerprint, None
    if report.fingerprint != game.fingerprint:
        reason = f"it is about another game: {report.fingerprint}, and yours is {game.fingerprint}"
    elif others := [mark for mark in report.targets if mark != wanted and mark not in bounds]:
        yours = f"yours is {wanted}" if wanted else "your game comes with none"
        reason = f"it is about another target: {others[0]}, and {yours}"
    if reason:
        return replace(report, valid=False, statements=(), reason=reason)
    same = "this is your game" + " and your target" * bool(report.targets)
    if target and not report.targets:
        same += ", but no claim is about your target"
    if not game.zero_sum:
        same += "; it is not zero-sum, so a value is only player 1's maximin"
    return replace(report, statements=(*report.statements, same, *bounds.values()))


def _claims(game: Game, answer: Answer) -> list[Json]:
    if answer is None:
        return []
    if isinstance(answer, Value) and _is_value(game, answer):
        return [{"kind": "value"} | _strings(**vars(answer))]
    if not isinstance(answer, Decision | ResponseComplex | BestReward) or answer.game != game:
        raise InputError("give the value, decisions or response complex of this very game")
    if isinstance(answer, ResponseComplex):
        return [{"kind": "responses"} | _responses(answer)]
    if isinstance(answer, BestReward):
        beyond = earning(answer.constraints, answer.reward, answer.upper)
        return [_verdict(answer.target, answer.cover), _verdict(beyond, answer.witness)]
    evidence = answer.witness or answer.cover
    return [_verdict(answer.target, evidence)] if evidence else []


def _verdict(target: Polyhedron, evidence: Cover | Witness) -> Json:
    about = {"target": _strings(normals=target.normals, offsets=target.offsets)}
    if isinstance(evidence, Witness):
        proof = _strings(weights=evidence.weights, mixes=evidence.mixes, gap=evidence.gap)
        return {"kind": "not-approachable"} | about | proof
    tree = [
        _strings(split=node.normal) if isinstance(node, Split) else _strings(**vars(node))
        for node in evidence.nodes
    ]
    proof = {"side": evidence.side, **_strings(scales=evidence.scales), "tree": tree}
    return {"kind": "approachable"} | about | proof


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
