"""The step and the induction behind Blackwell's rate E d(ρ̄_n, E)² ≤ K²/n (Theorems 2.3 and 6.6).

z is the mean of n payoffs, π a point of the target nearest to it, and ρ the next payoff. The next
squared distance is at most ‖(n z + ρ)/(n + 1) − π‖². With M = max ‖ρ‖, K is 2M or M + ‖E‖.
`approachable_sets.steps_as_shipped` holds the shipped strategy to these steps.
"""

from verigame.claims.checks import proof
from verigame.symbolic.proof import Proof
from verigame.symbolic.terms import Term


def _stage(p: Proof) -> tuple[Term, ...]:
    """n, z, π, the payoffs ρ and their law, Blackwell's condition, and the bound on E d²_{n+1}."""
    W, D = p.sets("W D")
    n, z, pi = p.nonnegative("n"), p.real("z", D), p.real("π", D)
    rho, x = p.real("ρ", W, D), p.law("x", W)
    condition = p.assume_at_most(x @ (rho - pi) @ (z - pi), 0)
    return n, z, pi, rho, x, condition, x @ (((n * z + rho) / (n + 1) - pi) ** 2).sum(axis=1)


@proof
def blackwell_step(p: Proof) -> None:
    """Under Blackwell's condition, E d²_{n+1} ≤ (n − 1)/(n + 1) d²_n + 4M²/(n + 1)². And d² ≤ 4M²
    at any mean of payoffs, so the first stage may be played in any way."""
    (n, z, pi, rho, x, condition, after), M = _stage(p), p.real("M")
    bounded = p.assume_at_most((rho**2).sum(axis=1), M**2) + p.assume_at_most(z.norm2(), M**2)
    jump = 2 * bounded + ((rho + z) ** 2).sum(axis=1)  # 4M² − ‖ρ − z‖²
    bound = (n - 1) / (n + 1) * (z - pi).norm2() + 4 * M**2 / (n + 1) ** 2
    p.at_most(after, bound, slack=2 * condition / (n + 1) + x @ jump / (n + 1) ** 2)
    slack = 2 * condition + x @ (jump + ((rho - pi) ** 2).sum(axis=1))
    p.at_most((z - pi).norm2(), 4 * M**2, slack=slack)


@proof
def blackwell_step_near_target(p: Proof) -> None:
    """Under Blackwell's condition and ‖ρ − π‖ ≤ K, E d²_{n+1} ≤ (n² d²_n + K²)/(n + 1)²."""
    (n, z, pi, rho, x, condition, after), K = _stage(p), p.real("K")
    near = p.assume_at_most(((rho - pi) ** 2).sum(axis=1), K**2)
    bound = (n**2 * (z - pi).norm2() + K**2) / (n + 1) ** 2
    p.at_most(after, bound, slack=(2 * n * condition + x @ near) / (n + 1) ** 2)


@proof
def blackwell_induction(p: Proof) -> None:
    """Either step takes E d²_1 ≤ K² to E d²_n ≤ K²/n, for every n."""
    K2 = p.nonnegative("K²")
    p.induction(K2, lambda n, u: (n - 1) / (n + 1) * u + K2 / (n + 1) ** 2, lambda n: K2 / n)
    p.induction(K2, lambda n, u: (n**2 * u + K2) / (n + 1) ** 2, lambda n: K2 / n)


BLACKWELL_RATE = (blackwell_step, blackwell_step_near_target, blackwell_induction)
