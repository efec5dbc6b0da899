"""Bounds on the best reward under constraints, against brute force and the checker."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hindsight import SERVER, budgeted, envelope, grid, in_hindsight

import verigame as vg
from verigame.analysis import certificate
from verigame.analysis.approachability import best_reward, hindsight
from verigame.checker import Unreadable
from verigame.exact.deadline import Deadline

BUDGET = vg.Polyhedron([[0, 1]], [1])
CONSTRAINTS = {"normals": [[0, 1]], "offsets": [3]}
FILE = {"payoffs": SERVER.game.payoffs.floats, "target": CONSTRAINTS, "reward": [1, 0]}


def bounds(game, target, reward, **options):
    """The best reward, once the checker has accepted both of its bounds."""
    solution = vg.solve(game, target, reward=reward, **options)
    report = vg.recheck(certificate(game, solution), game=game, target=target, reward=reward)
    best = solution.best_reward
    assert report.statements[-2].endswith(f"at least {best.lower}")
    assert report.statements[-1].endswith(f"below {best.upper}")
    assert best.timed_out == ("best_reward" in solution.undecided)
    return best


@pytest.mark.parametrize("shape", [(3, 2, 1), (4, 2, 2), (2, 3, 1), (4, 3, 2)])
@pytest.mark.parametrize("seed", range(6))
def test_the_bounds_hold_the_least_reward_in_hindsight(seed, shape):
    game, target, reward = budgeted(seed, *shape)
    best = bounds(game, target, reward, width="1/100")
    least = in_hindsight(game, target, grid(shape[1], {2: 2000, 3: 90}[shape[1]])).min()
    assert best.upper - best.lower <= Fraction(1, 100)
    assert best.lower <= least < best.upper + 0.05  # The grid may miss Nature's best law.
    assert best.lower <= in_hindsight(game, target, [best.witness.nature.exact])[0] < best.upper


def test_an_irrational_best_reward_is_bounded_to_any_width():
    # Against (1 − p, p) the second row costs 1 + p and the first earns p, so that
    # r* = p + (2 − p)/(1 + p). It is least at p = √3 − 1, where it is 2√3 − 2.
    game = vg.Game([[[0, 0], [1, 0]], [[2, 1], [2, 2]]])
    best = bounds(game, BUDGET, [1, 0], width=1e-12)
    assert (best.lower + 2) ** 2 < 12 < (best.upper + 2) ** 2
    assert best.upper - best.lower <= Fraction(1, 10**12)


@pytest.mark.parametrize("seed", range(4))
def test_constraints_that_cannot_fail_leave_the_value_of_the_game(seed):
    game, _, _ = budgeted(seed, 4, 5, 1)
    best = bounds(game, vg.Box(high=[9, 9]), [2, -3])
    assert best.lower <= vg.value(game.vectors @ [2, -3]).value < best.upper


@pytest.mark.parametrize("seed", range(4))
def test_in_the_dark_one_mix_must_keep_the_constraints_against_every_column(seed):
    seen, target, reward = budgeted(seed, 2, 3, 1)
    best = bounds(vg.Game(seen.payoffs, [["c"] * 3] * 2), target, reward)
    met = np.tensordot(grid(2, 10**4), seen.payoffs.floats, 1)
    most = met[met[..., 1].max(axis=1) <= 4, :, 0].min(axis=1).max()
    assert best.lower - 0.001 <= most < best.upper


def test_signals_can_lower_the_best_reward():
    payoffs = [[[0, 0], [0, 0]], [[1, 1], [2, 2]]]
    seen = bounds(vg.Game(payoffs), BUDGET, [1, 0])
    dark = bounds(vg.Game(payoffs, [["c"] * 2] * 2), BUDGET, [1, 0])
    assert seen.lower <= 1 < seen.upper
    assert dark.lower <= 0.5 < dark.upper
    assert dark.witness.nature is None


@pytest.mark.parametrize(
    ("reward", "width", "value"),
    [([1, 0], "1/1000", 2), (["1e-9", 0], "1e-12", "2e-9"), ([0, 0], "1/1000", 0)],
)
def test_the_default_width_follows_the_scale_of_the_reward(reward, width, value):
    best = bounds(SERVER.game, SERVER.target, reward)
    assert best.lower <= Fraction(value) < best.upper <= best.lower + Fraction(width)
    assert best.width == Fraction(width)


def test_constraints_without_slack_and_a_jump_in_hindsight():
    # The second row is free only if Nature never plays the second column.
    best = bounds(vg.Game([[[0, 0], [3, 0]], [[5, 0], [5, 1]]]), vg.Box(high=[9, 0]), [1, 0])
    assert best.lower <= 0 < best.upper
    assert not best.timed_out


@pytest.mark.parametrize("wrong", [{"lower": Fraction(201, 100)}, {"upper": Fraction(2)}])
def test_a_wrong_bound_is_refused(wrong):
    best = vg.solve(SERVER).best_reward
    assert vg.recheck(certificate(SERVER.game, best), game=SERVER).valid
    assert vg.recheck(certificate(SERVER.game, replace(best, **wrong))).valid is False


def test_a_certificate_of_another_reward_or_budget_is_not_yours(tmp_path):
    proof = certificate(SERVER.game, vg.solve(SERVER).best_reward)
    for other in {"reward": [2, 0]}, {"target": vg.Polyhedron([[0, 1]], [2])}:
        assert "another target" in vg.recheck(proof, game=SERVER, **other).reason
    assert not vg.recheck(proof, game=SERVER.game, target=SERVER.target)
    (tmp_path / "list.json").write_text("[1]")
    with pytest.raises(Unreadable, match="not a certificate"):
        vg.recheck(tmp_path / "list.json", game=SERVER)


def test_without_time_the_bounds_are_wide_and_still_proved():
    cover = vg.decide(SERVER.game, SERVER.target).cover
    best = best_reward.best_reward(
        SERVER.game, SERVER.target, cover, SERVER.reward, None, Deadline(0)
    )
    assert best.timed_out
    assert "time ran out" in str(best)
    assert vg.recheck(certificate(SERVER.game, best), game=SERVER).valid


@pytest.mark.parametrize("late", [True, False])
def test_levels_that_stay_undecided_are_worked_around(monkeypatch, late):
    """Either all the levels near the best reward are hard, or only the first that is tried."""

    def decide(game, target, time_limit):
        found, level = vg.decide(game, target), -target.offsets[-1]
        tried.append(level)
        if abs(level - 2) <= 0.1 if late else level == tried[0]:
            return replace(found, approachable=None, cover=None, witness=None)
        return found

    tried = []
    monkeypatch.setattr(best_reward, "decide", decide)
    best = bounds(SERVER.game, SERVER.target, SERVER.reward)
    assert best.timed_out == late
    assert best.lower > 1.8
    assert best.lower <= 2 < best.upper


@pytest.mark.parametrize("seed", range(6))
def test_the_floors_lie_below_the_reward_in_hindsight_and_near_its_envelope(seed):
    game, target, reward = budgeted(seed, 4, 2, 2)
    payoffs = hindsight.normalised(game, target, vg.solve(game, target, reward=reward).reward)
    gains, laws = game.payoffs.floats[..., 0], grid(2, 200)
    floors = gains.min() + np.ptp(gains) * hindsight.hindsight_floors(payoffs).astype(float)
    assert ((laws @ floors.T).max(axis=1) <= in_hindsight(game, target, laws) + 1e-9).all()
    for p in 0.1, 0.5, 0.9:
        assert max(floors @ [1 - p, p]) >= envelope(game, target, p) - 0.021 * np.ptp(gains)


def test_a_file_gives_bounds_that_recheck_reads_back(typed, tmp_path):
    status, out, _ = typed("solve game.json --json --width 1/5 --certificate proof.json", **FILE)
    assert (status, out["reward"], out["best_reward"]) == (0, ["1", "0"], ["19/10", "21/10"])
    assert "at least 1.9, and below 2.1." in typed("solve game.json --width 0.2")[1]
    status, out, _ = typed("recheck proof.json --game game.json")
    assert (status, "at least 19/10" in out, "below 21/10" in out) == (0, True, True)
    proof = json.loads((tmp_path / "proof.json").read_text())
    proof["claims"][1]["target"]["offsets"][-1] = "-41/20"
    (tmp_path / "proof.json").write_text(json.dumps(proof))
    assert typed("recheck proof.json --game game.json")[0] == 1


def test_constraints_that_cannot_be_kept_are_an_answer(typed):
    tight = FILE | {"target": CONSTRAINTS | {"offsets": ["1/2"]}}
    status, out, _ = typed("solve game.json --json --certificate proof.json", **tight)
    assert (status, out["approachable"], out["best_reward"]) == (0, False, None)
    assert "cannot be kept" in typed("solve game.json")[1]
    assert typed("recheck proof.json --game game.json")[0] == 0


def test_undecided_constraints_leave_the_reward_undecided(typed):
    payoffs = np.random.default_rng(0).integers(-9, 10, (6, 6, 2))
    target = {"normals": [[1, 0], [0, 1]], "offsets": [1, 1]}
    line = "solve game.json --time-limit 0"
    status, out, _ = typed(f"{line} --json", payoffs=payoffs, target=target, reward=[1, 0])
    assert (status, out["best_reward"]) == (3, None)
    assert out["undecided"] == ["approachable", "best_reward"]
    assert "cannot be kept" not in typed(line)[1]


@pytest.mark.parametrize(
    ("change", "option", "message"),
    [
        ({"reward": 0}, "", "a weight for each"),
        ({"reward": [1, 0, 0]}, "", "a weight for each"),
        ({"reward": ["high", 0]}, "", "reward[0]"),
        ({"target": None}, "", "give them as a target"),
        ({"target": CONSTRAINTS | {"reward": [1, 0]}}, "", "move it out"),
        ({"reward": None}, "--width 1", "give a reward"),
        ({}, "--width 0", "above 0"),
        ({}, "--width narrow", "give a number"),
    ],
)
def test_bad_input_is_refused(typed, change, option, message):
    status, _, errors = typed(f"solve game.json {option}", **FILE | change)
    assert (status, message in errors) == (2, True)
