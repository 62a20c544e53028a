"""Measures of vectors, histograms and spectra, in memory, beside the fastest of SciPy, scikit-learn and SimSIMD."""

import os
from functools import cache, partial
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist, pdist

import dissim_dask as dissim
from benchmarks.harness import Result, benchmark, best, installed, memory_floor, real, vectors

CORES = os.cpu_count()
TYPES = ("float32", "float64")
SAMPLE_VALUES = 5e7
"""SciPy's time grows with pairs times features. Beyond this product it is timed on fewer objects, and scaled."""


def ours(X, Y=None, measure="euclidean", **parameters):
    return best(lambda: dissim.pairwise(X, Y, measure, **parameters).to_numpy())


def against(work, seconds, peers, target=2, **details):
    """``peers`` maps names to seconds."""
    fastest = min(peers, key=peers.get)
    return Result(work, seconds, fastest, peers[fastest], target, **details)


@cache
def product_rate(dtype):
    """Multiply-adds a second in a large matrix product on all cores."""
    A, B = vectors(2048, 2048, dtype), vectors(2048, 2048, dtype)
    return 2048**3 / best(lambda: A @ B)


def scipy_seconds(X, Y, name, **parameters):
    n, k = X.shape
    if Y is not None:
        rows = min(n, max(1, int(SAMPLE_VALUES / k / len(Y))))
        return best(lambda: cdist(X[:rows], Y, name, **parameters), 2) * n / rows
    rows = min(n, int((2 * SAMPLE_VALUES / k) ** 0.5))
    return best(lambda: pdist(X[:rows], name, **parameters), 2) * n * (n - 1) / (rows * (rows - 1))


def scikit_learn_seconds(X, Y, name):
    from sklearn.metrics import pairwise_distances

    return best(lambda: pairwise_distances(X, Y, metric=name), 2)


def simsimd_seconds(X, Y, name, **options):
    run = partial(installed("simsimd").cdist, X, X if Y is None else Y, name, threads=CORES, **options)
    return best(lambda: run(out_dtype="float64" if X.dtype == np.float64 else "float32"), 2)


def peers(X, Y, name, **parameters):
    found = {"SciPy": scipy_seconds(X, Y, name, **parameters)}
    if name in ("euclidean", "cosine"):
        found["scikit-learn"] = scikit_learn_seconds(X, Y, name)
    if name in ("euclidean", "sqeuclidean", "cosine"):
        found["SimSIMD"] = simsimd_seconds(X, Y, name)
    return found


def floor(X, Y=None):
    """One multiply-add for each feature of each pair, or if it takes longer, one pass over input and result."""
    products = (len(X) / 2 if Y is None else len(Y)) * X.size / product_rate(X.dtype.name)
    values = len(X) * len(X) + X.size if Y is None else len(X) * len(Y) + X.size + Y.size
    return max(products, memory_floor(values * X.itemsize))


@benchmark
def euclidean():
    for (k, target), kind in product(((16, 4), (128, 3), (784, 2)), ("uniform", "clustered")):
        X = vectors(8000, k, kind=kind)
        theirs = {"scikit-learn": scikit_learn_seconds(X, None, "euclidean")}
        yield against(f"euclidean, float32, n = 8000, k = {k}, {kind}", ours(X), theirs, target, floor=floor(X))


@benchmark
def elementwise():
    for name, (dtype, target) in product(("cityblock", "braycurtis", "canberra", "chebyshev"), zip(TYPES, (5, 3))):
        X = vectors(3000, 256, dtype)
        yield against(
            f"{name}, {dtype}, n = 3000, k = 256", ours(X, None, name), peers(X, None, name), target, floor=floor(X)
        )


@benchmark
def jensenshannon():
    for dtype, kind in product(TYPES, ("uniform", "clustered")):
        X = vectors(2000, 256, dtype, kind)
        X /= X.sum(axis=1, keepdims=True)
        work, seconds = f"jensenshannon, {dtype}, n = 2000, k = 256, {kind}", ours(X, None, "jensenshannon")
        yield against(work, seconds, peers(X, None, "jensenshannon"), 20)
        yield against(work, seconds, {"SimSIMD": simsimd_seconds(X, None, "jensenshannon")})


@benchmark
def other_vectors():
    for dtype in TYPES:
        X = vectors(3000, 128, dtype)
        given = {"minkowski": {"p": 3}, "mahalanobis": {"VI": np.linalg.inv(np.cov(X.T))}}
        for name in ("sqeuclidean", "cosine", "correlation", "minkowski", "seuclidean", "mahalanobis", "hamming"):
            parameters = given.get(name, {})
            theirs = peers(X[:200] if name == "mahalanobis" else X, None, name, **parameters)
            scale = (len(X) / 200) ** 2 if name == "mahalanobis" else 1
            theirs = {peer: seconds * scale for peer, seconds in theirs.items()}
            work = f"{name}, {dtype}, n = 3000, k = 128"
            yield against(work, ours(X, None, name, **parameters), theirs, floor=floor(X))


@benchmark
def bits():
    X = vectors(5000, 1024) < 0.3
    for name in ("hamming", "jaccard"):
        theirs = peers(X, None, name) | {"SimSIMD": simsimd_seconds(np.packbits(X, axis=1), None, name, dtype="bin8")}
        yield against(f"{name}, n = 5000, 1024 bits", ours(X, None, name), theirs)


@benchmark
def histograms():
    """Where no library has the measure, the peer is the usual way to get it from one."""
    from scipy.ndimage import gaussian_filter1d
    from sklearn.metrics import pairwise_distances
    from sklearn.metrics.pairwise import additive_chi2_kernel, cosine_similarity

    def divergences(P):
        one_way = np.asarray(installed("simsimd").cdist(P, P, "kullbackleibler", threads=CORES))
        return one_way + one_way.T

    recipes = {
        "symmetric_kl": ("SimSIMD", divergences),
        "chisquare": ("scikit-learn", additive_chi2_kernel),
        "hellinger": ("scikit-learn", lambda P: pairwise_distances(np.sqrt(P / 2))),
        "spectral_angle": ("scikit-learn", lambda P: np.arccos(cosine_similarity(P).clip(-1, 1))),
        "cumulative": ("SciPy", lambda P: pdist(P.cumsum(axis=1), "cityblock")),
        "derivative": ("SciPy", lambda P: pdist(gaussian_filter1d(P, 2, order=1), "cityblock")),
    }
    for dtype, (name, (peer, recipe)) in product(TYPES, recipes.items()):
        P = vectors(3000, 128, dtype) + 0.01
        P /= P.sum(axis=1, keepdims=True)
        yield against(f"{name}, {dtype}, n = 3000, k = 128", ours(P, None, name), {peer: best(partial(recipe, P), 2)})


@benchmark
def awkward_shapes():
    """Narrow, wide, clustered and rectangular."""
    shapes = [(5000, None, 3, "uniform"), (500, None, 20_000, "uniform"), (4000, None, 128, "clustered")]
    shapes += [(30_000, 150, 128, "uniform"), (10, 30_000, 128, "uniform"), (200, None, 32, "uniform")]
    for (n, m, k, kind), name, dtype in product(shapes, ("euclidean", "cosine", "cityblock"), TYPES):
        X, Y = vectors(n, k, dtype, kind), None if m is None else vectors(m, k, dtype, kind, seed=1)
        work = f"{name}, {dtype}, {n} x {m or n}, k = {k}, {kind}"
        yield against(work, ours(X, Y, name), peers(X, Y, name), 1, floor=floor(X, Y))


@benchmark
def sparse():
    from scipy.sparse import random_array

    for columns, density in ((50_000, 0.002), (1000, 0.05)):
        X = random_array((3000, columns), density=density, format="csr", random_state=0)
        for name in ("euclidean", "cosine", "cityblock"):
            work = f"{name}, sparse, n = 3000, {density:.1%} of {columns} columns"
            yield against(work, ours(X, None, name), {"scikit-learn": scikit_learn_seconds(X, None, name)})
    for name in ("braycurtis", "jaccard"):
        theirs = peers(X.toarray() > 0 if name == "jaccard" else X.toarray(), None, name)
        yield against(f"{name}, sparse, n = 3000, 5.0% of 1000 columns", ours(X, None, name), theirs)


@benchmark
def real_vectors():
    spectra = np.load(real("tecator.npz"))["spectra"]
    for name in ("correlation", "jensenshannon"):
        yield against(f"{name}, 215 Tecator spectra", ours(spectra, None, name), peers(spectra, None, name))
    digits = np.load(real("nist_digits.npz"))["images"][::2, :96, :96].reshape(5000, 24, 4, 24, 4)
    X = digits.mean(axis=(2, 4), dtype=np.float32).reshape(5000, -1)
    for name in ("euclidean", "cosine", "braycurtis"):
        yield against(f"{name}, float32, 5000 NIST digits, k = 576", ours(X, None, name), peers(X, None, name))
