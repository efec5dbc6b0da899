"""Recheck a certificate with exact arithmetic and the standard library alone.

This file trusts nothing else in verigame and runs by itself: `python checker.py CERTIFICATE`.
docs/formats.md gives the format, and why each test below proves its statement.
"""

import gc
import hashlib
import json
import math
import os
import re
import reprlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

FORMAT, VERSION = "verigame-certificate", 1
MAX_BYTES, MAX_DIGITS, MAX_ENTRIES = 100_000_000, 100_000, 5_000_000
TIME_LIMIT = 60.0
SHOWN, SHOWN_DIGITS = 12, 60
"""A report cuts a longer list and rounds a longer number, and then gives a fingerprint too."""

Vector: TypeAlias = Sequence[Fraction | int]
Ray: TypeAlias = tuple[int, ...]


class Unreadable(ValueError):
    """The input is not a certificate of this format, or is past a limit."""


class _False(Exception):
    """A well-formed claim that its evidence does not prove."""


@dataclass(frozen=True)
class CertificateReport:
    """The verdict on a certificate about the game that `subject` describes.

    If it is `valid`, `statements` has what was verified. Otherwise `reason` says why not, and
    `valid` is False, or None if time ran out.

    `fingerprint` is that of the game, and `targets` has that of each target that a claim is about.
    """

    valid: bool | None
    subject: str
    statements: tuple[str, ...] = ()
    reason: str | None = None
    fingerprint: str | None = None
    targets: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.valid is True

    def __str__(self) -> str:
        verdict = {True: "Valid", False: "NOT VALID", None: "NOT CHECKED"}[self.valid]
        lines = [f"verified: {s}" for s in self.statements] if self.valid else [str(self.reason)]
        return "\n  ".join([f"{verdict}: a certificate about {self.subject}", *lines])


def recheck(
    certificate: str | Path | dict[str, Any], time_limit: float = TIME_LIMIT
) -> CertificateReport:
    """Verify every claim of a certificate, given as a path or as parsed JSON."""
    if not (isinstance(time_limit, Real) and time_limit >= 0):
        raise Unreadable(f"the time limit is {time_limit}; give a number of seconds, at least 0")
    checker, subject, where = _Checker(time.monotonic() + time_limit), "a game", "the game"
    data = certificate if isinstance(certificate, dict) else load(certificate)
    if data.get("format") != FORMAT:
        raise Unreadable(f'this is not a certificate: it lacks "format": "{FORMAT}"')
    if type(version := data.get("version")) is not int or version != VERSION:
        raise Unreadable(f"the version is {reprlib.repr(version)}; this checker reads {VERSION}")
    _, _, game, claims = _fields(data, "the certificate", "format version game claims")
    statements = []
    try:
        subject = checker.read_game(game)
        for index, claim in enumerate(_list(claims, "claims")):
            where = f"claims[{index}]"
            statements.append(checker.verify(claim, where))
    except _False as error:
        return CertificateReport(False, subject, (), f"{where}: {error}", checker.fingerprint)
    except TimeoutError:
        reason = f"{where} takes over {time_limit:g} s; allow more time"
        return CertificateReport(None, subject, (), reason, checker.fingerprint)
    targets = tuple(checker.targets)
    return CertificateReport(True, subject, tuple(statements), None, checker.fingerprint, targets)


def fingerprint(tables: list[Any], tick: Callable[[], None]) -> str:
    """A digest of nested lists of rationals, as docs/formats.md defines it.

    `tick` is called before each number, and may raise to stop the work.
    """
    digest = hashlib.sha256()

    def write(entries: list[Any]) -> None:
        digest.update(b"[")
        for entry in entries:
            if isinstance(entry, list):
                write(entry)
            else:
                tick()
                digest.update(b"%x/%x," % entry.as_integer_ratio())
        digest.update(b"]")

    write(tables)
    return digest.hexdigest()[:32]


def load(path: str | Path) -> dict[str, Any]:
    """The JSON object in a file. Any other JSON value is read as an object without keys."""
    if not isinstance(path, str | os.PathLike):
        raise Unreadable(f"the certificate is {reprlib.repr(path)}; give a path or a JSON object")

    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(fields := dict(pairs)) < len(pairs):
            raise ValueError(f"a key is repeated among {reprlib.repr([k for k, _ in pairs])}")
        return fields

    collecting = gc.isenabled()
    gc.disable()  # Parsing cannot be interrupted, and the collector would take most of its time.
    try:
        with open(path, "rb") as file:
            if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
        # The version is the only bare number, so no longer integer is ever built.
        found = json.loads(data, object_pairs_hook=unique, parse_int=lambda text: int(text[:20]))
        return found if isinstance(found, dict) else {}
    except (OSError, ValueError, RecursionError) as error:
        raise Unreadable(f"{path} cannot be read as a certificate: {error}") from None
    finally:
        if collecting:
            gc.enable()


def _fields(value: object, name: str, keys: str) -> list[Any]:
    """The values of an object that must have exactly these keys, which are separated by spaces."""
    if not isinstance(value, dict) or set(value) != set(keys.split()):
        found = list(value) if isinstance(value, dict) else value
        raise Unreadable(f"{name} has {reprlib.repr(found)}; it needs exactly the keys: {keys}")
    return [value[key] for key in keys.split()]


def _list(value: object, name: str, size: int | None = None) -> list[Any]:
    if not isinstance(value, list) or not value or size not in (None, len(value)):
        raise Unreadable(f"{name} must be a list of length {size or 'at least 1'}")
    return value


def _limit(entries: int, name: str) -> None:
    if entries > MAX_ENTRIES:
        raise Unreadable(f"{name} would need {entries} numbers; the limit is {MAX_ENTRIES}")


def _require(truth: bool, reason: str) -> None:
    if not truth:
        raise _False(reason)


def _show(value: Any, most: int = SHOWN) -> str:
    """Nested numbers, cut short if they are long."""
    if isinstance(value, list | tuple):
        return f"[{', '.join([*map(_show, value[:most]), *['...'] * (len(value) > most)])}]"
    top, bottom = value.as_integer_ratio()
    if max(abs(top), bottom) < 10**SHOWN_DIGITS:
        return str(value)
    # Only the leading bits are turned into decimals, since all of them would take quadratic time.
    up, down = (max(term.bit_length() - 4 * SHOWN_DIGITS, 0) for term in (top, bottom))
    return f"about {Decimal(top >> up) / (bottom >> down) * Decimal(2) ** (up - down):.20g}"


def _show_law(law: Vector) -> str:
    return _show(law, len(law))


def _identified(words: str, mark: str) -> str:
    """The description of a table, with its fingerprint if any of it was cut or rounded."""
    return f"{words} (fingerprint {mark})" if "..." in words or "about" in words else words


def _primitive(vector: Sequence[int]) -> Ray:
    divisor = math.gcd(*vector) or 1
    return tuple(entry // divisor for entry in vector)


@dataclass(frozen=True)
class _Cone:
    """The set cone(rays) + span(lines), which is the intersection of `cuts` half-spaces.

    Each ray maps to a mask, whose bit k is set if the ray lies on the boundary of half-space k.
    """

    rays: dict[Ray, int]
    lines: list[Ray]
    cuts: int


def _axes(size: int) -> list[Ray]:
    _limit(size * size, "a cone")
    return [(0,) * k + (1,) + (0,) * (size - k - 1) for k in range(size)]


def _orthant(size: int) -> _Cone:
    return _Cone({ray: 2**size - 1 - 2**k for k, ray in enumerate(_axes(size))}, [], size)


class _Checker:
    """Exact arithmetic that raises TimeoutError at the deadline, and a test for each kind of claim.

    A test returns the statement that it has proved, or raises `_False`.
    """

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.fingerprint: str | None = None
        self.targets: list[str] = []

    def tick(self) -> None:
        if time.monotonic() >= self.deadline:
            raise TimeoutError

    def read(self, value: object, name: str, *shape: int | None) -> Any:
        """A nested list of exact numbers with this shape. The first size may be None, for any."""
        if shape:
            entries = enumerate(_list(value, name, shape[0]))
            return [self.read(entry, f"{name}[{k}]", *shape[1:]) for k, entry in entries]
        self.tick()
        short = isinstance(value, str) and len(value) <= MAX_DIGITS
        if not (match := short and re.fullmatch("(-?[0-9]+)(?:/([1-9][0-9]*))?", str(value))):
            raise Unreadable(
                f'{name} is {reprlib.repr(value)}; it must be a string such as "2" or "-3/7", '
                f"of at most {MAX_DIGITS} characters"
            )
        return Fraction(int(Decimal(match[1])), int(Decimal(match[2] or 1)))

    def dot(self, left: Iterable[Fraction | int], right: Iterable[Fraction | int]) -> Fraction:
        """Σ a·b, summed over a common denominator and reduced only once."""
        self.tick()
        top, bottom = 0, 1
        for a, b in zip(left, right, strict=True):
            if a and b:
                if bottom % (below := a.denominator * b.denominator):
                    self.tick()
                    factor = below // math.gcd(bottom, below)
                    top, bottom = top * factor, bottom * factor
                top += a.numerator * b.numerator * (bottom // below)
        return Fraction(top, bottom)

    def mix(self, weights: Vector, rows: Sequence[Vector]) -> list[Fraction]:
        """Σ_k weights[k]·rows[k]."""
        return [self.dot(weights, column) for column in zip(*rows, strict=True)]

    def is_law(self, weights: Vector) -> bool:
        return min(weights) >= 0 and self.dot(weights, [1] * len(weights)) == 1

    def laws(self, value: object, name: str, count: int | None, size: int) -> list[Vector]:
        return [self.law(x, f"{name}[{k}]", size) for k, x in enumerate(_list(value, name, count))]

    def law(self, value: object, name: str, size: int) -> Vector:
        weights: Vector = self.read(value, name, size)
        _require(self.is_law(weights), f"{name} is not a probability law")
        return weights

    def ray(self, vector: Vector) -> Ray:
        """The shortest integer vector in the direction of `vector`."""
        scale = 1
        for entry in vector:
            self.tick()
            scale = math.lcm(scale, entry.denominator)
        return _primitive([int(self.dot([entry], [scale])) for entry in vector])

    def cut(self, cone: _Cone, normal: Vector) -> _Cone:
        """The part of `cone` where normal·p ≥ 0: one step of the double description method."""
        form, bit = self.ray(normal), 2**cone.cuts
        height = {v: int(self.dot(form, v)) for v in (*cone.rays, *cone.lines)}

        def crossing(above: Ray, v: Ray) -> Ray:
            """`v` plus the multiple of `above` that puts it on the hyperplane."""
            self.tick()
            pairs = zip(above, v, strict=True)
            return _primitive([height[above] * b - height[v] * a for a, b in pairs])

        # A line that crosses the hyperplane becomes a ray. The other generators are moved along it.
        for line in cone.lines:
            if height[line]:
                up = line if height[line] > 0 else tuple(-entry for entry in line)
                height[up] = abs(height[line])
                rays = {crossing(up, v): tight | bit for v, tight in cone.rays.items()}
                lines = [crossing(up, v) for v in cone.lines if v != line]
                return _Cone(rays | {up: bit - 1}, lines, cone.cuts + 1)
        # Otherwise the rays below are dropped, and each edge that crosses gives a new ray.
        rays = {v: t if height[v] else t | bit for v, t in cone.rays.items() if height[v] >= 0}
        above = [(v, tight) for v, tight in cone.rays.items() if height[v] > 0]
        least = len(form) - len(cone.lines) - 2  # At least this many cuts are tight on an edge.
        for v in (v for v in cone.rays if height[v] < 0):
            self.tick()
            # Two rays span an edge exactly when no third is tight wherever both are.
            own = cone.rays[v]
            near = [t for t in cone.rays.values() if (t & own).bit_count() >= least]
            for u, tight in above:
                if (both := tight & own).bit_count() >= least:
                    self.tick()
                    if sum(t & both == both for t in near) == 2:
                        rays[crossing(u, v)] = both | bit
            _limit(len(rays) * len(form), "a cone")
        return _Cone(rays, cone.lines, cone.cuts + 1)

    def cuts(self, cone: _Cone, normals: Iterable[Vector]) -> _Cone:
        for normal in normals:
            cone = self.cut(cone, normal)
        return cone

    def table(self, value: Any, name: str, shape: Sequence[int] = ()) -> list[list[Vector]]:
        """A table with a vector for each row and column. All are as long as the first."""
        row = _list(_list(value, name)[0], f"{name}[0]")
        sizes = *(shape or (len(value), len(row))), len(_list(row[0], f"{name}[0][0]"))
        return list(self.read(value, name, *sizes))

    def read_game(self, game: object) -> str:
        """Store the payoffs and the signals, and return a description of the game."""
        payoffs, signals = _fields(game, "game", "payoffs signals")
        self.payoffs = self.table(payoffs, "game.payoffs")
        self.I, self.J, self.d = len(payoffs), len(payoffs[0]), len(payoffs[0][0])
        self.flag_rows: list[Vector] | None = None
        shown = [[z[0] for z in row] for row in self.payoffs] if self.d == 1 else self.payoffs
        subject = f"the {self.I} x {self.J} game with payoffs {_show(shown)}"
        if signals is None:
            self.fingerprint = fingerprint([self.payoffs], self.tick)
            return _identified(f"{subject}, under full monitoring", self.fingerprint)
        laws = self.table(signals, "game.signals", (self.I, self.J))
        if not all(self.is_law(law) for row in laws for law in row):
            raise Unreadable("each cell of game.signals must be a probability law")
        self.flag_rows = [signal for row in laws for signal in zip(*row, strict=True)]
        self.fingerprint = fingerprint([self.payoffs, laws], self.tick)
        return _identified(f"{subject} and signal laws {_show(laws)}", self.fingerprint)

    def flag(self, y: Vector) -> tuple[Fraction | int, ...]:
        """The laws of the signals of each row against y, or y itself under full monitoring."""
        return tuple(y if self.flag_rows is None else (self.dot(s, y) for s in self.flag_rows))

    @cached_property
    def kernel(self) -> list[Ray]:
        """A basis of the changes of y that leave its flag as it is."""
        lines = [] if self.flag_rows is None else _axes(self.J)
        for row in self.flag_rows or ():
            lines = self.cut(_Cone({}, lines, 0), row).lines
        return lines

    def observable(self, forms: Iterable[Vector]) -> bool:
        """Whether the mean of each form under y depends on the flag of y alone."""
        return not any(self.dot(form, change) for form in forms for change in self.kernel)

    def scalars(self) -> list[Vector]:
        if self.d != 1:
            raise Unreadable(f"payoffs have {self.d} coordinates, but a claim needs scalars")
        return [[z[0] for z in row] for row in self.payoffs]

    def verify(self, claim: object, name: str) -> str:
        kinds: dict[str, tuple[Any, str]] = {
            "value": (self.value, "value strategy nature"),
            "not-approachable": (self.not_approachable, "target weights mixes gap"),
            "approachable": (self.approachable, "target side scales tree"),
            "responses": (self.responses, "strategies floors corners mixtures"),
        }
        kind = claim.get("kind") if isinstance(claim, dict) else None
        if not isinstance(kind, str) or kind not in kinds:
            raise Unreadable(f"{name} needs a kind among: {', '.join(kinds)}")
        test, keys = kinds[kind]
        return str(test(*_fields(claim, name, f"kind {keys}")[1:]))

    def value(self, value: object, strategy: object, nature: object) -> str:
        """Check that ρ(x,j) ≥ v ≥ ρ(i,y) for every row i and column j."""
        rows, v = self.scalars(), self.read(value, "value")
        x, y = self.law(strategy, "strategy", self.I), self.law(nature, "nature", self.J)
        _require(min(self.mix(x, rows)) >= v, "a column holds the strategy below the value")
        _require(max(self.dot(row, y) for row in rows) <= v, "a row earns more than the value")
        mixes = f"{_show_law(x)} and {_show_law(y)}"
        return f"the value is {_show(v)}, with optimal mixed actions {mixes}"

    def excesses(self, target: object) -> tuple[list[list[Vector]], str]:
        """M[t][i][j] = a_t·ρ(i,j) − b_t, and the target in words."""
        normals, offsets = _fields(target, "target", "normals offsets")
        normals = self.read(normals, "normals", None, self.d)
        offsets = self.read(offsets, "offsets", len(normals))
        _limit(len(normals) * self.I * self.J, "the target's excesses")
        self.targets.append(mark := fingerprint([normals, offsets], self.tick))
        words = f"the target {{z : {_show(normals)} z <= {_show(offsets)}}}"
        return [
            [[self.dot(a, z) - b for z in row] for row in self.payoffs]
            for a, b in zip(normals, offsets, strict=True)
        ], _identified(words, mark)

    def not_approachable(self, target: object, weights: object, mixes: object, gap: object) -> str:
        """Check that the y_t have one flag, and that Σ_t q_t M_t(i,y_t) ≥ gap > 0 for every i."""
        M, words = self.excesses(target)
        q, ys = self.law(weights, "weights", len(M)), self.laws(mixes, "mixes", len(M), self.J)
        _require((least := self.read(gap, "gap")) > 0, "the gap is not positive")
        _require(len(set(map(self.flag, ys))) == 1, "the player can tell the mixes apart")
        rows = [[self.dot(row, y) for row in table] for table, y in zip(M, ys, strict=True)]
        _require(min(self.mix(q, rows)) >= least, "a row comes closer to the target than the gap")
        also = f", and Nature excludes it with {_show_law(ys[0])}" * all(y == ys[0] for y in ys)
        return f"{words} is not approachable{also}"

    def approachable(self, target: object, side: object, scales: object, tree: object) -> str:
        """Check that the tree cuts a whole simplex into cells, and that each `leaf` is safe.

        The simplex is that of Nature's laws y, or that of the laws q on the constraints.
        """
        if side not in ("nature", "constraints"):
            raise Unreadable('side must be "nature" or "constraints"')
        excesses, words = self.excesses(target)
        M: list[list[Vector]] = []
        for scale, table in zip(self.read(scales, "scales", len(excesses)), excesses, strict=True):
            if scale > 0:
                M.append([[self.dot([scale], [entry]) for entry in row] for row in table])
            else:
                _require(max(map(max, table)) <= 0, "a constraint that can fail is left out")
        size = self.J if side == "nature" else len(M)
        cells = [_orthant(size)]
        for index, node in enumerate(nodes := _list(tree, "tree")):
            _require(bool(cells), "the tree has more nodes than cells")
            cell, name = cells.pop(), f"tree[{index}]"
            if isinstance(node, dict) and "split" in node:
                normal = self.read(_fields(node, name, "split")[0], f"{name}.split", size)
                cells += [self.cut(cell, normal), self.cut(cell, [-entry for entry in normal])]
            else:
                safe = all(excess <= 0 for excess in self.leaf(M, side, cell, node, name))
                _require(safe, f"the responses of {name} can leave the target")
        _require(not cells, "the cover misses a cell")
        return f"{words} is approachable (cells in the cover: {(len(nodes) + 1) // 2})"

    def leaf(
        self, M: list[list[Vector]], side: object, cell: _Cone, node: object, name: str
    ) -> Iterator[Fraction]:
        """The numbers that must all be ≤ 0 for this cell to be safe.

        They bound M(x_v, p_w) + M(x_w, p_v) for each pair of vertices, where x_v is the response to
        p_v. The sum of these with the weights α_v α_w shows that Σ α_v x_v is safe at Σ α_v p_v.
        """
        points, responses, ceilings = _fields(node, name, "points responses ceilings")
        constant, T = points is None and side == "nature", len(M)
        if not constant:
            points = self.read(points, f"{name}.points", None, self.J if side == "nature" else T)
            _require(set(cell.rays) <= set(map(self.ray, points)), f"{name} misses a vertex")
        xs = self.laws(responses, f"{name}.responses", 1 if constant else len(points), self.I)
        _limit(len(xs) ** 2 + len(xs) * T * self.J, name)
        pairs = list(combinations_with_replacement(range(len(xs)), 2))
        if ceilings is not None:
            count = len(xs if side == "nature" else pairs)
            ceilings = self.read(ceilings, f"{name}.ceilings", count, T, self.J)

        def ceiling(forms: Sequence[Vector], k: int) -> Sequence[Vector]:
            """The k-th ceilings, once they are shown to be observable and at least `forms`."""
            above: Sequence[Vector] = forms if ceilings is None else ceilings[k]
            for top, form in zip(above, forms, strict=True):
                _require(_dominates(top, form), f"a ceiling of {name} is too low")
            _require(self.observable(above), f"a ceiling of {name} depends on more than the flag")
            return above

        excess = [[self.mix(x, table) for table in M] for x in xs]  # excess[v][t] is M_t(x_v, ·).
        if side == "constraints":
            for k, (v, w) in enumerate(pairs):
                rows = zip(points[v], points[w], excess[w], excess[v], strict=True)
                forms = [self.mix((p, q), (f, g)) for p, q, f, g in rows]
                yield from self.mix([1] * T, ceiling(forms, k))
            return
        tops = [ceiling(forms, v) for v, forms in enumerate(excess)]
        if constant:
            yield from (self.dot(top, y) for top in tops[0] for y in cell.rays)
            return
        for v, w in pairs:
            for f, g in zip(tops[v], tops[w], strict=True):
                yield self.dot(f, points[w]) + self.dot(g, points[v])

    def responses(self, strategies: object, floors: Any, corners: object, mixtures: object) -> str:
        """Check that V, the most that a flag lets the player guarantee, is the highest floor.

        Each strategy guarantees its floor, so V is at least their upper envelope. Either the
        `mixtures` or the `corners` show that it is no more.
        """
        rows, xs = self.scalars(), self.laws(strategies, "strategies", None, self.I)
        floors = self.read(floors, "floors", len(xs), self.J)
        if (corners is None) == (mixtures is None):
            raise Unreadable("exactly one of corners and mixtures must be null")
        _require(self.observable(floors), "a floor depends on more than the flag")
        for l, (x, floor) in enumerate(zip(xs, floors, strict=True)):
            _require(_dominates(self.mix(x, rows), floor), f"strategy {l} can earn under its floor")
        if corners is None:
            for row, w in zip(rows, self.laws(mixtures, "mixtures", self.I, len(xs)), strict=True):
                _require(_dominates(self.mix(w, floors), row), "a row rises above the envelope")
        else:
            # V is convex, so it lies below the envelope if it does at the epigraph's vertices.
            ys = self.laws(corners, "corners", None, self.J)
            held = {self.ray([*self.flag(y), max(self.dot(r, y) for r in rows)]) for y in ys}
            # The walls are the extreme non-negative observable forms, which bound the set of flags.
            flat = ([sign * entry for entry in line] for line in self.kernel for sign in (1, -1))
            walls = [[*wall, 0] for wall in self.cuts(_orthant(self.J), flat).rays]
            roofs = [[*(-entry for entry in floor), 1] for floor in floors]
            for *y, h in self.cuts(_Cone({}, _axes(self.J + 1), 0), walls + roofs).rays:
                known = not sum(y) or self.ray([*self.flag(y), h]) in held
                _require(known, "no corner holds the player to the envelope at one of its vertices")
        return f"at every flag, the strategy of the highest of {len(xs)} floors is a best response"


def _dominates(above: Vector, below: Vector) -> bool:
    return all(a >= b for a, b in zip(above, below, strict=True))


if __name__ == "__main__":
    try:
        if len(sys.argv) != 2:
            raise Unreadable("give one certificate: python checker.py CERTIFICATE")
        print(report := recheck(sys.argv[1]))
    except Unreadable as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    sys.exit({True: 0, False: 1, None: 3}[report.valid])
