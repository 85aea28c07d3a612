"""The shortest vector x with row . x >= bound for every row, by Goldfarb and Idnani's dual method.

It gives a character's nearest allowed motion (three unknowns) and the velocities of a pushed group
(three to a body). The multipliers name the rows that shaped the answer, or that leave none.
"""

import cython

if not cython.compiled:
    from math import sqrt

    from ..aliases import Flag, Floats, Int, Ints, Vec
    from ..math.buffers import new_buffer, resized
    from ..math.tolerances import DEPENDENT, INF


@cython.final
@cython.cclass
class PlaneSolver:
    """A least-distance solver. Call `begin`, add the rows, then `solve`."""

    width: Int
    count: Int
    rows: Floats
    spans: Ints  # for each row, where its terms begin and end
    bounds: Floats
    multipliers: Floats
    x: Floats
    # The rows in force, and their QR factors.
    active: Ints
    rank: Int
    basis: Floats
    triangle: Floats
    coefficients: Floats

    def __init__(self) -> None:
        self.rows = new_buffer(48, "d")
        self.spans = new_buffer(32, "i")
        self.bounds = new_buffer(16, "d")
        self.multipliers = new_buffer(16, "d")
        self.x = new_buffer(0, "d")
        self.begin(3)

    @cython.cfunc
    def begin(self, width: Int) -> None:
        self.width = width
        self.count = self.rank = 0
        if width > len(self.x):
            self.x = new_buffer(width, "d")
            self.coefficients = new_buffer(width + 1, "d")
            self.active = new_buffer(width + 1, "i")
            self.basis = new_buffer((width + 1) * width, "d")
            self.triangle = new_buffer((width + 1) * (width + 1), "d")

    @cython.cfunc
    def add_row(self, bound: float) -> Int:
        row = self.count
        self.count += 1
        if self.count > len(self.bounds):
            self.spans = resized(self.spans, 4 * self.count)
            self.bounds = resized(self.bounds, 2 * self.count)
            self.multipliers = resized(self.multipliers, 2 * self.count)
        if self.count * self.width > len(self.rows):
            self.rows = resized(self.rows, 2 * self.count * self.width)
        for column in range(self.width):
            self.rows[row * self.width + column] = 0.0
        self.spans[2 * row] = self.width
        self.spans[2 * row + 1] = 0
        self.bounds[row] = bound
        self.multipliers[row] = 0.0
        return row

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def add_to(self, row: Int, column: Int, v: Vec) -> Int:
        at = row * self.width + column
        self.spans[2 * row] = min(self.spans[2 * row], column)
        self.spans[2 * row + 1] = max(self.spans[2 * row + 1], column + 3)
        self.rows[at] += v[0]
        self.rows[at + 1] += v[1]
        self.rows[at + 2] += v[2]
        return row

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def vector(self, column: Int) -> Vec:
        return self.x[column], self.x[column + 1], self.x[column + 2]

    @cython.cfunc
    @cython.exceptval(check=False)
    def solve(self, tolerance: float) -> Flag:
        """Rows may be left short by the tolerance. False if they cannot all be met."""
        self.rank = 0
        for column in range(self.width):
            self.x[column] = 0.0
        for row in range(self.count):
            self.multipliers[row] = 0.0
        for _ in range(4 * self.count + 4):
            worst: Int = -1
            most = tolerance
            for row in range(self.count):
                short = self.shortfall(row)
                if short > most:
                    most = short
                    worst = row
            if worst < 0:
                return True
            if not self.enforce(worst):
                return False
        return False

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def shortfall(self, row: Int) -> float:
        short: float = self.bounds[row]
        column: Int
        for column in range(self.spans[2 * row], self.spans[2 * row + 1]):
            short -= self.rows[row * self.width + column] * self.x[column]
        return short

    @cython.cfunc
    @cython.exceptval(check=False)
    def enforce(self, row: Int) -> Flag:
        """Moves x onto a row, letting go of active rows that stop pushing on the way."""
        while True:
            fresh = self.factor(row)
            stride = self.width + 1
            step = INF
            leaving: Int = -1
            for i in range(self.rank):
                self.coefficients[i] = self.triangle[self.rank * stride + i]
            for i in range(self.rank - 1, -1, -1):
                # In a large group, most rows have no share in one another.
                if self.coefficients[i] == 0.0:
                    continue
                coefficient: float = self.coefficients[i] / self.triangle[i * stride + i]
                self.coefficients[i] = coefficient
                for j in range(i):
                    self.coefficients[j] -= self.triangle[i * stride + j] * coefficient
                if coefficient > DEPENDENT and self.multipliers[self.active[i]] < step * coefficient:
                    step = self.multipliers[self.active[i]] / coefficient
                    leaving = i
            if fresh > 0.0 and self.shortfall(row) <= step * fresh * fresh:
                step = self.shortfall(row) / (fresh * fresh)
                leaving = -1
            if step == INF:
                for i in range(self.rank):
                    self.multipliers[self.active[i]] = max(-self.coefficients[i], 0.0)
                self.multipliers[row] = 1.0
                return False
            for column in range(self.width):
                self.x[column] += step * fresh * self.basis[self.rank * self.width + column]
            for i in range(self.rank):
                self.multipliers[self.active[i]] -= step * self.coefficients[i]
            self.multipliers[row] += step
            if leaving < 0:
                self.rank += 1
                return True
            self.release(leaving)

    @cython.cfunc
    @cython.exceptval(check=False)
    def release(self, place: Int) -> Int:
        self.multipliers[self.active[place]] = 0.0
        last = self.rank - 1
        self.rank = place
        while self.rank < last:
            self.factor(self.active[self.rank + 1])
            self.rank += 1
        return last

    @cython.cfunc
    @cython.exceptval(check=False)
    def factor(self, row: Int) -> float:
        """Puts a row after the active ones. Gives the length of its part that they do not span."""
        width = self.width
        new = self.rank * width
        line = self.rank * (width + 1)
        self.active[self.rank] = row
        whole = 0.0
        for column in range(width):
            self.basis[new + column] = self.rows[row * width + column]
            whole += self.basis[new + column] * self.basis[new + column]
        for i in range(self.rank):
            self.triangle[line + i] = 0.0
        # Twice, because nearly parallel rows leave rounding along the old directions.
        for again in range(2):
            for i in range(self.rank):
                if again and self.triangle[line + i] == 0.0:
                    continue
                overlap = 0.0
                first: Int = 0 if again else self.spans[2 * row]
                last: Int = width if again else self.spans[2 * row + 1]
                for column in range(first, last):
                    term = self.basis[new + column] if again else self.rows[row * width + column]
                    overlap += self.basis[i * width + column] * term
                self.triangle[line + i] += overlap
                if overlap != 0.0:
                    for column in range(width):
                        self.basis[new + column] -= overlap * self.basis[i * width + column]
        fresh = 0.0
        for column in range(width):
            fresh += self.basis[new + column] * self.basis[new + column]
        if self.rank == width or fresh <= DEPENDENT * DEPENDENT * whole:
            self.triangle[line + self.rank] = 1.0
            return 0.0
        fresh = sqrt(fresh)
        for column in range(width):
            self.basis[new + column] /= fresh
        self.triangle[line + self.rank] = fresh
        return fresh
