"""Each greedy solver as its definition reads, in NumPy. `A` has unit atoms for columns.

Each returns the code and the residual's norm after each iteration.
"""

import math

import numpy as np
from numpy.linalg import norm


def top(values, count):
    return list(np.argsort(-np.abs(values), kind="stable")[:count])


def least_squares(A, y, support):
    x = np.zeros(A.shape[1])
    x[support] = np.linalg.lstsq(A[:, support], y, rcond=None)[0]
    return x


def cap_of(A):
    return max(1, min(A.shape[0] // 2, A.shape[1]))


def grow(A, y, rtol, select, *, iterations=math.inf, enough, cut=True):
    support, x, history = [], np.zeros(A.shape[1]), []
    while len(support) < enough and len(history) < iterations:
        r = y - A @ x
        if norm(r) <= rtol * norm(y):
            break
        new = [j for j in select(np.abs(A.T @ r), r, support) if j not in support]
        if not new:
            break
        support = (support + new)[: enough if cut else None]
        x = least_squares(A, y, support)
        history.append(norm(y - A @ x))
    return x, history


def omp(A, y, rtol, K):
    return grow(A, y, rtol, lambda u, *_: top(u, 1), enough=K)


def gomp(A, y, rtol, K, per_step=3):
    return grow(A, y, rtol, lambda u, *_: top(u, per_step), iterations=K, enough=cap_of(A))


def romp(A, y, rtol, K):
    def select(u, *_):
        best = top(u, K)
        windows = [best[i : j + 1] for j in range(K) for i in range(j + 1)]
        comparable = [w for w in windows if u[w].max() <= 2 * u[w].min()]
        return max(comparable, key=lambda w: norm(u[w]))

    return grow(A, y, rtol, select, enough=2 * K, cut=False)


def swomp(A, y, rtol, K, alpha=0.5):
    def select(u, *_):
        return top(u, np.sum(u >= alpha * u.max()))

    return grow(A, y, rtol, select, iterations=10, enough=K or cap_of(A))


def stomp(A, y, rtol, K, threshold=2.5):
    def select(u, r, support):
        count = np.sum(u > threshold * norm(r) / math.sqrt(len(y)))
        return top(u, count if support else max(count, 1))

    return grow(A, y, rtol, select, iterations=10, enough=K or cap_of(A))


def revise(A, y, rtol, size, steps, cap, *, widen=1, refit=True):
    x, history = np.zeros(A.shape[1]), []
    while norm(r := y - A @ x) > rtol * norm(y):
        merged = sorted({*np.flatnonzero(x), *top(A.T @ r, widen * size)})
        wide = least_squares(A, y, merged)
        kept = top(wide, size)
        trial = least_squares(A, y, kept) if refit else wide * np.isin(range(len(x)), kept)
        fell = norm(y - A @ trial) < (1 - 1e-12) * norm(r)
        x = trial if fell else x
        history.append(norm(y - A @ x))
        if not fell:
            if size >= cap:
                break
            size = min(size + next(steps), cap)
    return x, history


def sp(A, y, rtol, K):
    return revise(A, y, rtol, K, None, K)


def cosamp(A, y, rtol, K):
    return revise(A, y, rtol, K, None, K, widen=2, refit=False)


def samp(A, y, rtol, K, step=5):
    cap = K or cap_of(A)
    return revise(A, y, rtol, min(step, cap), iter(lambda: step, None), cap)


def sparsity_estimate(A, y, delta):
    u = np.sort(np.abs(A.T @ y))[::-1]
    needed = (1 - delta) / math.sqrt(1 + delta) * norm(y)
    return next((size for size in range(1, len(u) + 1) if norm(u[:size]) >= needed), 1)


def maomp(A, y, rtol, K, delta=0.2, beta=0.4):
    def steps():
        step = math.ceil(A.shape[0] / math.log2(max(A.shape[1], 2)))
        while True:
            step = math.ceil(beta * step)
            yield step

    cap = K or cap_of(A)
    return revise(A, y, rtol, min(sparsity_estimate(A, y, delta), cap), steps(), cap)
