"""Learners as they come: actions only, other names, losses, delay, references and adversaries."""

import math

import numpy as np
import pytest
import theorems as t
import zoo

import verigame as vg

QUICK = {"actions": 2, "stages": 100, "examples": 0}
REWARD = {"feedback": "reward"}


class Drawing:
    """Hedge, which shows only its draw."""

    def __init__(self, setting):
        self.inner, self.rng = zoo.Hedge(setting), setting.rng
        self.observe = self.inner.observe

    def act(self):
        return int(self.rng.random() > self.inner.mix()[0])


class OnLosses:
    def __init__(self, setting):
        self.inner = zoo.Hedge(setting)
        self.predict = self.inner.mix

    def update(self, losses, weight=1):
        self.inner.observe(0, 1 - weight * losses)


def test_a_learner_with_no_law_is_judged_on_its_draws_and_never_differs():
    report = vg.assert_guarantee(Drawing, zoo.HEDGE, **QUICK)
    assert "shows no law" in str(report)
    leader = zoo.variant(Drawing, act=lambda self: self.inner.gain.argmax())
    assert vg.check(leader, zoo.HEDGE, **QUICK).verdict == "bound-broken"
    run = vg.simulate(vg.Game([[0], [1]]), leader, vg.Fixed([0]), stages=10)
    assert run.external_regret[0, -1] == pytest.approx(0.1)


@pytest.mark.parametrize("action", [-1, 2, 0.5, None, [0]])
def test_what_is_no_action_is_invalid(action):
    report = vg.check(zoo.variant(Drawing, act=lambda self: action), zoo.ROOT, **QUICK)
    assert report.verdict == "invalid" and "act() returned" in str(report)


def test_adapt_takes_names_functions_and_losses():
    make = vg.adapt(OnLosses, mix="predict", observe="update", losses=True)
    assert vg.check(make, zoo.HEDGE, **QUICK)
    seen = []

    class Library:
        def update(self, arm, reward=0):
            seen.append((arm, reward))

    make = vg.adapt(
        lambda s: Library(), act=lambda it, s: s.actions - 1, observe="update", losses=True
    )
    learner = make(vg.Setting(3, payoff_range=(2, 5)))
    assert learner.act() == 2
    learner.observe(1, 4.5)
    make(vg.Setting(1, domain=vg.Box([0], [1]))).observe(0, 0.25)
    assert seen == [(1, 2.5), (0, -0.25)]
    assert "has no choose()" in str(vg.check(vg.adapt(OnLosses, act="choose"), zoo.ROOT))
    with pytest.raises(vg.InputError, match="both"):
        vg.adapt(OnLosses, act="predict", mix="predict")


def test_feedback_comes_in_order_after_the_delay():
    logs = []

    class Diary:
        def __init__(self, setting):
            logs.append(log := [])
            self.log, self.stage = log, 0

        def act(self):
            self.stage += 1
            self.log.append(self.stage)
            return self.stage % 2

        def observe(self, action, reward):
            self.log.append((action, reward))

    table = [[k / 8] * 2 for k in range(5)]
    guarantee = vg.BanditRegret(lambda n, s: 1)
    vg.check(Diary, guarantee, actions=2, stages=5, examples=0, delay=2, adversaries=[table])
    assert [1, 2, 3, (1, 0), 4, (0, 1 / 8), 5, (1, 2 / 8)] in logs


def test_a_delay_breaks_a_bound_that_ignores_it():
    assert vg.check(vg.Hedge(), zoo.ROOT, **QUICK)
    assert vg.check(vg.Hedge(), zoo.ROOT, delay=20, **QUICK).verdict == "bound-broken"


def test_a_users_adversary_finds_what_the_search_cannot():
    def observe(self, action, payoffs):
        zoo.Hedge.observe(self, action, -payoffs if payoffs[0] == 0.123 else payoffs)

    def secret(stage, mix, setting):
        return [0.123, 0.6 + 0.4 * (stage % 2)]

    make = zoo.variant(zoo.Hedge, observe=observe)
    assert vg.check(make, zoo.ROOT, **QUICK)
    for adversary in secret, [[0.123, 1]], np.array([0.123, 1]):
        found = vg.check(make, zoo.ROOT, adversaries=[adversary], **QUICK).counterexample
        assert found.replay(make, zoo.ROOT)
    game, columns = vg.Game([[1, 0], [0, 1]]), [[0, 1, 1], lambda n, x, s: int(x.argmin())]
    assert vg.check(vg.Hedge(), game=game, adversaries=columns, stages=20, examples=0)


@pytest.mark.parametrize(
    ("guarantee", "adversary", "message"),
    [
        (zoo.ROOT, [[0, 2]], "from 0 to 1"),
        (zoo.ROOT, [[0, 1, 1]], "give 2 payoffs"),
        (zoo.ROOT, lambda n, x, s: [0, math.nan], "from 0 to 1"),
        (t.AUER, lambda n, x, s: [0, 1], "cannot react"),
        (t.AUER, [[0, 1], [1, 0]], "too often"),
    ],
)
def test_an_adversary_that_cheats_is_an_error_and_no_verdict(guarantee, adversary, message):
    with pytest.raises(vg.InputError, match=message):
        vg.check(zoo.Hedge, guarantee, adversaries=[adversary], **QUICK)


@pytest.mark.parametrize(
    ("make", "guarantee", "words"),
    [
        (vg.adapt(OnLosses, mix="predict", observe="update"), zoo.ROOT, "losses"),
        (zoo.Hedge, zoo.BANDIT, "expect all the payoffs"),
        (zoo.LossExp3, zoo.ROOT, "expect its own reward"),
        (t.Ucb, zoo.BANDIT, "PseudoRegret"),
        (zoo.PerturbedLeader, zoo.ROOT, "sampled=True"),
        (*zoo.FURTHER_FAULTS["follow the leader"], None),
    ],
)
def test_a_mix_up_is_named(make, guarantee, words):
    report = vg.check(make, guarantee, **QUICK | {"stages": 500})
    assert report.counterexample
    assert words in report.hints[0] in str(report) if words else not report.hints


class RunningMeans(t.Ucb):
    def index(self, i):
        return self.sums[i] + self.bonus(self.pulls[i])

    def observe(self, action, reward):
        super().observe(action, (reward - self.sums[action]) / (self.pulls[action] + 1))


@pytest.mark.parametrize(
    ("make", "same", "options"),
    [
        (zoo.Hedge, vg.SameAs(vg.Hedge()), {}),
        (zoo.SinglePrecision, vg.SameAs(zoo.Hedge), {}),
        (zoo.Matching, vg.SameAs(vg.RegretMatching()), {"actions": 3}),
        (zoo.LossExp3, vg.SameAs(vg.Exp3()), {}),
        (RunningMeans, vg.SameAs(t.Ucb, **REWARD), {}),
        (Drawing, vg.SameAs(vg.Hedge()), {}),
        (zoo.PerturbedLeader, vg.SameAs(Drawing), {}),
        (t.Gradient, vg.SameAs(t.Gradient, domain=t.BALL.domain), t.SIGNED),
    ],
)
def test_another_way_to_write_an_algorithm_is_the_same(make, same, options):
    vg.assert_guarantee(make, same, **QUICK | {"examples": 20} | options)


def late(self, x):
    return x[::-1] if self.t == 90 else x


@pytest.mark.parametrize(
    ("make", "same"),
    [
        (zoo.FURTHER_FAULTS["stage counted from 2"][0], vg.SameAs(vg.Hedge())),
        (zoo.KNOWN_FAULTS["floor on probabilities"][0], vg.SameAs(vg.RegretMatching())),
        (zoo.mixing(zoo.Hedge, late), vg.SameAs(zoo.Hedge)),
        (zoo.KNOWN_FAULTS["no exploration"][0], vg.SameAs(vg.Exp3(gamma=0.1))),
        (
            t.FAULTY["counts swapped in the bonus"][0],
            vg.SameAs(t.Ucb, rewards="bernoulli", **REWARD),
        ),
        (Drawing, vg.SameAs(vg.Hedge(rate=0.05))),
        (t.Coin, vg.SameAs(t.Thompson, **REWARD)),
    ],
)
def test_a_difference_is_found_and_replays(make, same, tmp_path):
    report = vg.check(make, same, **QUICK)
    assert report.verdict == "differs", report
    report.counterexample.save(tmp_path / "saved.json")
    saved = vg.Counterexample.load(tmp_path / "saved.json")
    assert saved.replay(make, same).verdict == "differs"
    assert saved.replay(same.reference, same) is None


class RunningMeans(t.Ucb):
    """UCB1 whose means are updated in place, so that rounding settles its ties."""

    def index(self, i):
        return self.sums[i] + self.bonus(self.pulls[i])

    def observe(self, action, reward):
        self.t += 1
        self.pulls[action] += 1
        self.sums[action] += (reward - self.sums[action]) / self.pulls[action]


def test_a_tie_at_the_ends_of_the_range_is_put_down_to_rounding():
    same = vg.SameAs(vg.strategies.UCB1())
    assert vg.check(RunningMeans, same, actions=2, stages=3000).passed


def test_a_learner_that_shows_no_law_is_held_to_an_index_rule():
    rule, options = vg.strategies.UCB1().guarantee, {"actions": 2, "stages": 1000}
    decimal = zoo.variant(t.Ucb, bonus=lambda self, n: math.sqrt(2 * math.log10(self.t) / n))
    found = vg.check(decimal, rule, **options).counterexample
    assert found.verdict == "differs" and "index" in found.reason
    assert vg.check(RunningMeans, rule, **options).passed
    assert found.check(t.Ucb, rule).passed and not found.check(decimal, rule)
    bound_alone = vg.PseudoRegret(rule.bound, total=True)
    assert found.check(decimal, bound_alone).verdict == "inconclusive"


def test_a_class_that_wants_the_number_of_actions_gets_a_hint():
    make = zoo.variant(t.Coin, __init__=lambda self, arms: setattr(self, "wins", [0] * arms))
    assert "setting.actions" in vg.check(make, vg.Exp3().guarantee, **QUICK).hints[0]


def test_a_comparison_that_could_show_nothing_does_not_pass():
    assert vg.check(zoo.Hedge, vg.SameAs(zoo.Hedge), actions=1, stages=9).verdict == "inconclusive"
    assert not vg.check(Drawing, vg.SameAs(zoo.Hedge), level=1e-300, **QUICK)
    with pytest.raises(vg.InputError, match="the reference failed"):
        vg.check(zoo.Hedge, vg.SameAs(zoo.variant(zoo.Hedge, observe=None)), **QUICK)
    unseeded = zoo.mixing(zoo.Hedge, lambda self, x: np.random.default_rng().dirichlet(x + 1))
    with pytest.raises(vg.InputError, match="draw from elsewhere"):
        vg.check(zoo.Hedge, vg.SameAs(unseeded), **QUICK)


def test_the_command_adapts_delays_and_compares(typed, tmp_path):
    (tmp_path / "theirs.py").write_text(
        "import numpy as np, verigame as vg\n"
        "class Theirs:\n"
        "    def __init__(self, setting): self.losses = np.zeros(setting.actions)\n"
        "    def law(self): w = np.exp(-self.losses / 2); return w / w.sum()\n"
        "    def update(self, losses): self.losses += losses\n"
        "table, cheat = [[1, 0], [0, 1]], [[2, 0]]\n"
    )
    line = "check theirs.py:Theirs --mix law --observe update --actions 2 --stages 50 --json"
    status, out, _ = typed(f"{line} --same-as Hedge:rate=0.5")
    assert (status, out["verdict"], "--losses" in out["hints"][0]) == (1, "differs", True)
    line += " --losses"
    assert typed(f"{line} --same-as Hedge:rate=0.5 --adversary theirs.py:table")[0] == 0
    assert typed(f"{line} --same-as Hedge:rate=0.5 --adversary theirs.py:cheat")[0] == 2
    line += " --guarantee Hedge:rate=0.5"
    status, out, _ = typed(f"{line} --delay 9 --save late.json")
    assert (status, out["counterexample"]["delay"]) == (1, 9)
    assert typed(f"{line} --replay late.json")[0] == 1
    assert typed(f"{line} --same-as Hedge")[0] == typed(f"{line} --feedback reward")[0] == 2
