"""From n to 10 n: time should grow no faster than the job, and memory no faster than n."""

import tracemalloc
from functools import partial
from itertools import count

import numpy as np

import dissim_dask as dissim
from benchmarks.harness import Result, benchmark, best, classes, scratch

SMALL, LARGE = 3000, 30_000


def measured(work):
    """Seconds, and the peak of what Python and NumPy allocate, in a run of its own since tracing takes time."""
    seconds = best(work, 3)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def growth(name, small, large, power):
    (before, before_peak), (after, after_peak) = measured(small), measured(large)
    note = f"memory {before_peak / 1e6:.0f} MB to {after_peak / 1e6:.0f} MB"
    # A job that grows just as it should would come out at 1, so the target leaves room for noise and caches.
    return Result(f"{name}, at 10 n", after, f"{10**power} times its time at n", before * 10**power, 0.5, note=note)


def cross_fitted(D, **settings):
    half = len(D) // 2
    return dissim.make_classifier(**settings).fit(D[:half, :half]).predict(D[half:, :half])


@benchmark
def of_analyses():
    """On a matrix that is computed on demand."""
    small, large = (dissim.pairwise(X, None, "cityblock", labels=y) for X, y in map(classes, (SMALL, LARGE)))
    works = {
        "normalized, neighbors": (2, lambda D: dissim.neighbors(D.normalized())),
        "neighbors in a radius": (2, partial(dissim.neighbors, radius=12)),
        "embed": (2, partial(dissim.embed, dims=10)),
        "embed with landmarks": (1, partial(dissim.embed, dims=10, landmarks=300)),
        "assess, estimated": (2, partial(dissim.assess, method="estimate")),
        "silhouette": (2, dissim.silhouette),
        "permanova": (2, partial(dissim.permanova, permutations=99)),
        "linear classifier": (1, cross_fitted),
        "5-NN": (2, partial(cross_fitted, classifier="knn", k=5)),
        "NoveltyDetector": (2, lambda D: dissim.NoveltyDetector().fit(D).predict(D)),
    }
    for method in ("kcenters", "kmedoids", "em"):
        works[f"find_clusters by {method}"] = 2, partial(dissim.find_clusters, k=10, method=method, starts=2)
    for method, power in (("farthest", 1), ("modeseek", 2), ("forward", 2), ("editcondense", 2)):
        works[f"select_prototypes by {method}"] = power, partial(dissim.select_prototypes, n=30, method=method)
    for name, (power, work) in works.items():
        yield growth(f"{name}, n = {SMALL}", partial(work, small), partial(work, large), power)


@benchmark
def of_files():
    def table(n):
        np.savetxt(path := f"{folder}/{n}.csv", classes(n)[0], "%.6g", ",")
        return partial(dissim.read_objects, path)

    def matrix(n, work):
        return partial(work, dissim.pairwise(classes(n)[0]))

    def through_text(D):
        dissim.export_matrix(D, f"{folder}/D.tsv", overwrite=True)
        dissim.open_matrix(f"{folder}/D.tsv")

    def store(D):
        D.to_zarr(f"{folder}/{next(names)}.zarr")

    with scratch() as folder:
        names = count()
        yield growth("read_objects of CSV, n = 50,000", table(50_000), table(500_000), 1)
        yield growth("A text matrix out and in, n = 500", matrix(500, through_text), matrix(5000, through_text), 2)
        yield growth(f"to_zarr, n = {SMALL}", matrix(SMALL, store), matrix(LARGE, store), 2)
