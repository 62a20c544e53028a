"""Each measure for one pair, straight from its definition, in more digits than float64 where that matters."""

from itertools import pairwise, product

import numpy as np
from scipy.spatial.distance import cdist


def table(function, X, Y=None, **parameters):
    return np.array([[float(function(a, b, **parameters)) for b in (X if Y is None else Y)] for a in X])


def long(x):
    return np.asarray(x, np.longdouble)


def minkowski(a, b, p=2):
    gaps = np.abs(long(a) - long(b))
    return gaps.max() if p == np.inf else (gaps**p).sum() ** (1 / long(p))


def unit(x):
    return long(x) / np.sqrt((long(x) ** 2).sum())


def cosine(a, b):
    return ((unit(a) - unit(b)) ** 2).sum() / 2


def correlation(a, b):
    return cosine(long(a) - long(a).mean(), long(b) - long(b).mean())


def spectral_angle(a, b):
    return 2 * np.arctan2(minkowski(unit(a), unit(b)), minkowski(unit(a), -unit(b)))


def shares(x):
    return long(x) / long(x).sum()


def jensenshannon(a, b):
    total = 0
    for p, q in ((shares(a), shares(b)), (shares(b), shares(a))):
        p, q = p[p > 0], q[p > 0]
        total += (p * np.log1p((p - q) / (p + q))).sum()
    return np.sqrt(total / 2)


def symmetric_kl(a, b, smoothing=0):
    p, q = shares(long(a) + smoothing), shares(long(b) + smoothing)
    return (p - q)[p > 0] @ np.log(p[p > 0] / q[p > 0])


def chisquare(a, b):
    p, q = shares(a), shares(b)
    return ((p - q)[p + q > 0] ** 2 / (p + q)[p + q > 0]).sum()


def hellinger(a, b):
    return minkowski(np.sqrt(shares(a) / 2), np.sqrt(shares(b) / 2))


def cumulative(a, b, p=1, normalize=False):
    return minkowski(np.cumsum(shares(a) - shares(b) if normalize else long(a) - long(b)), 0, p)


def derivative(a, b, p=1, sigma=2):
    gaps, reach = long(a) - long(b), round(4 * sigma)
    if not sigma:
        return minkowski(gaps[1:], gaps[:-1], p)
    offsets = np.arange(-reach, reach + 1)
    bell = np.exp(-((offsets / sigma) ** 2) / 2)
    return minkowski(np.convolve(np.pad(gaps, reach, "edge"), bell / bell.sum() * offsets / sigma**2, "valid"), 0, p)


def hausdorff(a, b, fold=np.max):
    distances = cdist(*(np.argwhere(shape) if shape.dtype == bool else shape for shape in (a, b)))
    return max(fold(distances.min(axis=0)), fold(distances.min(axis=1)))


def modified_hausdorff(a, b):
    return hausdorff(a, b, np.mean)


def procrustes(a, b, closed=False, reflection=False):
    """By least squares, for every start and mirror image."""
    z, w = (points - points.mean() for points in (np.asarray(a, float) @ [1, 1j], np.asarray(b, float) @ [1, 1j]))
    z, w = z / np.linalg.norm(z), w / np.linalg.norm(w)
    forms = [w, w.conj()[::-1] if closed else w.conj()][: 1 + reflection]
    candidates = [np.roll(form, start) for form, start in product(forms, range(len(w) if closed else 1))]
    return min(np.linalg.norm(v - np.vdot(z, v) * z) for v in candidates)


def edit(changes, insertion=1, deletion=1):
    """From the table of substitution costs."""
    row = [j * insertion for j in range(changes.shape[1] + 1)]
    for i, line in enumerate(changes.tolist(), 1):
        new = [i * deletion]
        for (diagonal, above), change in zip(pairwise(row), line):
            new.append(min(diagonal + change, above + deletion, new[-1] + insertion))
        row = new
    return row[-1]


def levenshtein(a, b, substitution=1, **costs):
    return edit(np.array([substitution * (x != y) for x in a for y in b]).reshape(len(a), len(b)), **costs)


def headings(item, step):
    """Unit complex numbers along a chain code or a curve."""
    if np.ndim(item) == 1:
        return np.exp(2j * np.pi * np.asarray(item) / 8)
    points = np.asarray(item, float) @ [1, 1j]
    arcs = np.append(0, np.cumsum(np.abs(np.diff(points))))
    steps = max(1, round(arcs[-1] / step / max(np.ptp(points.real), np.ptp(points.imag))))
    chords = np.diff(np.interp(np.linspace(0, arcs[-1], steps + 1), arcs, points))
    return chords / np.abs(chords)


def vector_edit(a, b, step=0.1, cyclic=False, cost="euclidean", substitution=1, **costs):
    z, w = headings(a, step)[:, None], headings(b, step)
    changes = substitution * np.abs(z - w if cost == "euclidean" else np.angle(z) - np.angle(w))
    if cost == "angle":
        changes = np.minimum(changes, 2 * np.pi * substitution - changes)
    return min(edit(np.roll(changes, turn, axis=1), **costs) for turn in range(max(1, len(w)) if cyclic else 1))


def dtw(a, b, window=np.inf):
    squares = cdist(np.reshape(a, (len(a), -1)), np.reshape(b, (len(b), -1)), "sqeuclidean")
    best = {(-1, -1): 0.0}
    for (i, j), square in np.ndenumerate(squares):
        if min(0, len(b) - len(a)) - window <= j - i <= max(0, len(b) - len(a)) + window:
            best[i, j] = square + min(best.get(cell, np.inf) for cell in ((i - 1, j - 1), (i - 1, j), (i, j - 1)))
    return np.sqrt(best[len(a) - 1, len(b) - 1])
