"""DTW straight from its definitions, cell by cell. It shares no code with the package."""

import math
from fractions import Fraction

import numpy as np

import warpmatch as wm

DEFAULT_MOVES = [[(1, 1, 1.0)], [(1, 0, 1.0)], [(0, 1, 1.0)]]


class NoPathError(Exception):
    pass


def in_window(window, i, j, n, m):
    last_i, last_j = n - 1, m - 1
    if window is None:
        return True
    if isinstance(window, wm.Region):
        return window.lo[i] <= j < window.hi[i]
    if isinstance(window, wm.Parallelogram):
        s, di, dj = window.slope, last_i - i, last_j - j
        return j <= s * i and i <= s * j and dj <= s * di and di <= s * dj
    r, shape = (window.radius, window.shape) if isinstance(window, wm.Band) else (window, "widened")
    if isinstance(r, float):
        r = math.ceil(Fraction(str(r)) * max(n, m))
    if shape == "strict":
        return abs(i - j) <= r
    if shape == "slanted":
        return abs(j * last_i - i * last_j) <= r * max(last_i, last_j)
    return -r - max(0, n - m) <= j - i <= r + max(0, m - n)


def total(values):
    """Left to right; the built-in sum compensates, from Python 3.12 on."""
    result = 0.0
    for value in values:
        result += value
    return result


def local_cost(cost, a, b):
    if callable(cost):
        return cost(a, b)
    if cost == "manhattan" or (cost == "euclidean" and len(a) == 1):
        return total(abs(p - q) for p, q in zip(a, b, strict=True))
    if cost == "cosine":
        a, b = ([p / (math.sqrt(total(q * q for q in v)) or 1) for p in v] for v in (a, b))
    squares = total((p - q) * (p - q) for p, q in zip(a, b, strict=True))
    return {"sqeuclidean": squares, "euclidean": math.sqrt(squares), "cosine": squares / 2}[cost]


def points(series, derivative=False, z_normalize=False):
    series = np.asarray(series, dtype=float).reshape(len(series), -1)
    if z_normalize:
        flat = series.min(axis=0) == series.max(axis=0)
        series = (series - series.mean(axis=0)) / np.where(flat, np.inf, series.std(axis=0))
    if derivative:
        series = ((series[1:-1] - series[:-2]) + (series[2:] - series[:-2]) / 2) / 2
    return series.tolist()


def soft_minimum(values, gamma):
    least = min(values)
    return least - gamma * math.log(sum(math.exp((least - value) / gamma) for value in values))


def solve(x, y, *, cost="sqeuclidean", window=None, step=None, penalty=0, normalize=None,
          open_begin=False, open_end=False, phase_weight=None, soft=None):  # fmt: skip
    """The best sum, its path, and the table of accumulated costs."""
    n, m = len(x), len(y)
    moves = step.moves if step else DEFAULT_MOVES
    shortest = normalize in ("path", "path_after_root")

    def c(i, j):
        if i < 0:
            return 0.0
        if phase_weight is None:
            return local_cost(cost, x[i], y[j])
        weight = 1 / (1 + math.exp(-phase_weight * (abs(i - j) - max(n, m) / 2)))
        return local_cost(cost, x[i], y[j]) * weight

    # Each cell holds its sum and its path. An open beginning is a free row above the table.
    best = {(-1, j): (0.0, ()) for j in range(m)} if open_begin else {}
    for i in range(n):
        for j in range(m):
            if not in_window(window, i, j, n, m):
                continue
            ways = []
            for move in moves:
                a, b = i - sum(s[0] for s in move), j - sum(s[1] for s in move)
                if (a, b) not in best:
                    continue
                before, path = best[a, b]
                bends, paid = 0, []
                for di, dj, weight in move:
                    bends += di != dj and a >= 0
                    a, b = a + di, b + dj
                    paid.append(weight * c(a, b))
                    path += ((a, b),) if a >= 0 else ()
                before += bends * penalty
                after = total([before, *paid])
                # The default pattern chooses its predecessor before it adds the cost.
                ways.append(((after if step else before, len(path) * shortest), after, path))
            if (i, j) == (0, 0) and not open_begin:
                best[i, j] = c(0, 0), ((0, 0),)
            elif ways and soft:
                best[i, j] = c(i, j) + soft_minimum([way[0][0] for way in ways], soft), ()
            elif ways:
                best[i, j] = min(ways, key=lambda way: way[0])[1:]
    ends = [j for j in (range(m) if open_end else [m - 1]) if (n - 1, j) in best]
    if not ends:
        raise NoPathError
    end = min(ends, key=lambda j: best[n - 1, j][0] / (pattern_length(step, n, j + 1) or 1))
    table = [[best.get((i, j), [math.inf])[0] for j in range(m)] for i in range(n)]
    return *best[n - 1, end], np.array(table)


def pattern_length(step, n, m):
    return {"n": n, "m": m, "n+m": n + m, None: None}[step and step.normalization]


def align(x, y, *, root=None, derivative=False, z_normalize=False, channels="dependent",
          max_distance=None, step=None, **options):  # fmt: skip
    """The distance and the path."""
    x, y = points(x, derivative, z_normalize), points(y, derivative, z_normalize)
    step = wm.StepPattern.named(step) if isinstance(step, str) else step
    if step and step == wm.StepPattern(DEFAULT_MOVES):
        step = None
    parts = [(x, y)]
    if channels == "independent":
        parts = [([[p[k]] for p in x], [[q[k]] for q in y]) for k in range(len(x[0]))]
    solved = [solve(a, b, step=step, **options) for a, b in parts]
    value, path = total(part[0] for part in solved), solved[0][1]
    if root is None:
        root = options.get("cost", "sqeuclidean") == "sqeuclidean" and not options.get("soft")
    normalize = options.get("normalize")
    if normalize == "path":
        value /= len(path)
    if normalize == "length":
        matched = path[-1][1] + 1 if path else len(y)
        value /= pattern_length(step, len(x), matched) or len(x) + len(y)
    value = math.sqrt(value) if root else value
    if normalize == "path_after_root":
        value /= len(path)
    if max_distance is not None and value > max_distance:
        return math.inf, []
    return value, [[i + derivative, j + derivative] for i, j in path]


def dtw(x, y, **options):
    return align(x, y, **options)[0]


def matrix(X, Y, **options):
    return np.array([[dtw(x, y, **options) for y in Y] for x in X])


def long_dtw(x, y, inside=None):
    """The default sum and path by anti-diagonals, for series too long for plain loops."""
    n, m = len(x), len(y)
    costs = np.subtract.outer(x, y) ** 2
    table = np.full((n + 1, m + 1), np.inf)
    table[0, 0] = 0
    for t in range(n + m - 1):
        i = np.arange(max(0, t - m + 1), min(n, t + 1))
        i = i if inside is None else i[inside(i, t - i)]
        j = t - i
        before = np.minimum(table[i, j], np.minimum(table[i, j + 1], table[i + 1, j]))
        table[i + 1, j + 1] = costs[i, j] + before
    path = [(n, m)]
    while path[-1] != (1, 1):
        i, j = path[-1]
        path.append(min([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=table.__getitem__))
    return table[n, m], np.array(path[::-1]) - 1
