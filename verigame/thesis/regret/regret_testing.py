"""Regret testing, Foster and Young's search for a Nash equilibrium (section 4.3)."""

from fractions import Fraction
from itertools import product

import numpy as np

import verigame as vg
from verigame.analysis import nash_gap
from verigame.claims import Claim, Evidence, Sample, certificate, statistical
from verigame.model.grids import simplex_grid
from verigame.model.numbers import Exact
from verigame.strategies import RegretTesting

_SEARCHED = vg.Game([[1, 0], [0, 2]])
_TESTER = RegretTesting(divisions=3, block=1, tolerance=0.01)
_GRID = simplex_grid(2, 3)


def _search_chain() -> Exact:
    """The transitions between the 16 profiles, as the shipped test decides who draws again."""

    def moves(point: int, payoffs: Exact, span: tuple[int, int]) -> Exact:
        state = _TESTER.state(vg.Setting(2, payoff_range=span, exact=True))
        state.tally.x[:], state.grid[:] = _GRID[point], -1  # A new draw shows as −1.
        state.observe(0, payoffs)
        stays = np.arange(4) == point
        return np.full(4, Fraction(1, 4)) if state.mix()[0] < 0 else stays * Fraction(1)

    rho = _SEARCHED.payoffs.exact
    return np.array(
        [
            np.kron(moves(a, rho @ _GRID[b], (0, 2)), moves(b, -_GRID[a] @ rho, (-2, 0)))
            for a, b in product(range(4), repeat=2)
        ]
    )


@certificate
def search_chain(t: Evidence) -> None:
    """In [[1, 0], [0, 2]], on mixes in thirds, the exact chain of the blocks stops only at the Nash
    equilibrium, and reaches it from every profile."""
    chain = _search_chain()
    gaps = np.array([nash_gap(_SEARCHED, profile) for profile in product(_GRID, repeat=2)])
    t.equal(chain.diagonal() == 1, gaps == 0)
    (equilibrium,) = np.flatnonzero(gaps == 0)
    t.less(0, np.linalg.matrix_power(chain, 4)[:, equilibrium])


@statistical()
def searches(t: Sample) -> None:
    """In self-play, block 20 is at that equilibrium with the probability that the chain gives."""
    chain, runs = _search_chain().astype(float), 100 * t.effort
    chance = np.linalg.matrix_power(chain, 19).mean(axis=0) @ (chain.diagonal() == 1)
    play = vg.self_play(_SEARCHED, _TESTER, stages=20, runs=runs, seed=t.seed, checkpoints=[19])
    last = 20 * play.joint[:, 1] - 19 * play.joint[:, 0]
    t.mean_equal(abs(9 * last - [[4, 2], [2, 1]]).max(axis=(1, 2)) < 1e-9, chance, (0, 1))


REGRET_TESTING = Claim(
    "algorithm-regret-testing",
    "4.3",
    """If each player holds a mix of a grid for a block, and draws a new one when the block's regret
    exceeds τ, play ends up near a Nash equilibrium.""",
    [search_chain, searches],
    unchecked="other games, and sampled play: no constants are stated, so this is only an instance",
)
