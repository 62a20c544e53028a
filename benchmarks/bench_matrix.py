"""The matrix itself: storing, reading, viewing and searching it, and how quick small things are."""

import io
import os
import shutil
from contextlib import redirect_stderr
from itertools import product

import numpy as np
from scipy.spatial.distance import pdist, squareform

import dissim_dask as dissim
from benchmarks.harness import SIZES, Result, benchmark, best, memory_floor, scratch, vectors, versus


def fresh(folder, work):
    """The least time of ``work(path)`` on a path that doesn't exist yet."""
    times = []
    for attempt in range(3):
        times.append(best(lambda: work(f"{folder}/{attempt}.zarr"), 0))
        shutil.rmtree(f"{folder}/{attempt}.zarr")
    return min(times)


def plain_write(size):
    def write(path):
        os.mkdir(path)
        block = bytes(1 << 22)
        for part in range(size // len(block)):
            with open(f"{path}/{part}", "wb") as file:
                file.write(block)

    return write


@benchmark
def into_zarr():
    import dask.array
    from dask_ml.metrics import pairwise_distances

    for n, target in ((200, 1), (5000, 2), (16_384, 5), (30_000, 2)):
        X = vectors(n, 128)
        with scratch() as folder:
            ours = fresh(folder, dissim.pairwise(X).to_zarr)
            theirs = best(
                lambda: pairwise_distances(dask.array.from_array(X, (2048, -1)), X).to_zarr(
                    f"{folder}/p", overwrite=True
                ),
                1,
            )
            floor = fresh(folder, plain_write(4 * n * n)) if n > 2000 else None
        yield Result(f"Euclidean into Zarr, n = {n:,}, k = 128", ours, "dask-ml, to_zarr", theirs, target, floor)


@benchmark
def from_zarr():
    import zarr

    for n in (200, 5000, 30_000):
        with scratch() as folder:
            path, X = f"{folder}/D.zarr", vectors(n + n // 10, 16)
            D, array = dissim.pairwise(X[:n]).to_zarr(path), zarr.open_array(f"{path}/dissimilarity", mode="r")
            whole, picks = best(lambda: zarr.open_array(array.store, mode="r")[:], 2), np.arange(0, n, 7)
            for work, ours, theirs in (
                ("open_matrix, to_numpy", lambda: dissim.open_matrix(path).to_numpy(), whole),
                ("verify", lambda: dissim.verify(path), whole),
                ("Selection", D[picks, picks].to_numpy, best(lambda: array.oindex[picks, picks], 2)),
            ):
                yield Result(
                    f"{work}, store of {n:,}", best(ours, 2), "Zarr's own read", theirs, floor=memory_floor(2 * n * n)
                )
            counted = best(lambda: array.nchunks_initialized)
            yield Result(
                f"store_status, store of {n:,}",
                best(lambda: dissim.store_status(path)),
                "Zarr's count of chunks",
                counted,
            )
            again = best(lambda: dissim.pairwise(X).to_zarr(f"{folder}/all.zarr"), 0)
            appended = best(lambda: dissim.pairwise(X).to_zarr(path, append=True), 0)
            yield Result(f"Appending a tenth, store of {n:,}", appended, "storing all again", again)


@benchmark
def views():
    for n, dtype in product((200, 5000), ("float32", "float64")):
        A = dissim.pairwise(vectors(n, 8, dtype)).to_numpy()
        D = dissim.as_matrix(A)
        for work, ours, theirs in (
            ("D ** 0.2", lambda D=D: (D**0.2).to_numpy(), lambda A=A: A**0.2),
            ("normalized", lambda D=D: D.normalized().to_numpy(), lambda A=A: A / (A.sum(1)[:, None] + A.sum(0))),
            ("symmetrized", lambda D=D: D.symmetrized().to_numpy(), lambda A=A: (A + A.T) / 2),
        ):
            yield versus(f"{work}, {dtype}, n = {n}", ours, "NumPy", theirs, floor=memory_floor(2 * A.nbytes))


@benchmark
def wrapping():
    import dask.array
    from dask_ml.metrics import pairwise_distances
    from skbio import DistanceMatrix

    for n in SIZES:
        X, ids = vectors(n, 32), [f"s{i}" for i in range(n)]
        D = dissim.pairwise(X)
        A = D.to_numpy()
        yield versus(
            f"as_matrix and its checks, n = {n:,}",
            lambda: dissim.as_matrix(A, ids).symmetric,
            "scikit-bio",
            lambda: DistanceMatrix(A, ids),
            floor=memory_floor(A.nbytes),
        )
        yield versus(
            f"Row sums through to_xarray and Dask, n = {n:,}",
            lambda: D.to_xarray().sum("column").compute(),
            "dask-ml",
            lambda: pairwise_distances(dask.array.from_array(X, (2048, -1)), X).sum(axis=1).compute(),
        )
        with scratch() as folder:
            yield Result(f"plan, n = {n:,}", best(lambda: dissim.plan(D, folder)), "a limit of 0.2 s", 0.2)


@benchmark
def neighbors():
    from sklearn.neighbors import NearestNeighbors

    for n, k, kind in (
        (200, 128, "uniform"),
        (5000, 4, "uniform"),
        (30_000, 784, "clustered"),
        (100_000, 128, "uniform"),
    ):
        X, brute = vectors(n, k, kind=kind), NearestNeighbors(n_neighbors=10, algorithm="brute")
        ours = best(lambda X=X: dissim.neighbors(dissim.pairwise(X), 10))
        theirs = best(lambda X=X, brute=brute: brute.fit(X).kneighbors())
        yield Result(
            f"10 neighbours, n = {n:,}, k = {k}, {kind}", ours, "scikit-learn, brute", theirs, 2 if n > 200 else 1
        )
    A, labels = dissim.pairwise(vectors(5000, 8)).to_numpy(), np.arange(5000) % 10
    given = NearestNeighbors(metric="precomputed")
    for work, ours, theirs in (
        ("10 neighbours", lambda: dissim.neighbors(A, 10), lambda: given.fit(A).kneighbors(n_neighbors=10)),
        (
            "Neighbours in a radius",
            lambda: dissim.neighbors(A, radius=0.5),
            lambda: given.fit(A).radius_neighbors(radius=0.5, sort_results=True),
        ),
        (
            "leave_one_out_error",
            lambda: dissim.leave_one_out_error(A, labels),
            lambda: given.fit(A).kneighbors(n_neighbors=1),
        ),
    ):
        yield Result(
            f"{work}, array of 5000",
            best(ours),
            "scikit-learn, precomputed",
            best(theirs),
            floor=memory_floor(A.nbytes),
        )


@benchmark
def many_neighbors():
    from sklearn.neighbors import NearestNeighbors

    X = vectors(12_000, 20)
    for k in (64, 256, 1000):
        brute = NearestNeighbors(n_neighbors=k, algorithm="brute")
        ours, theirs = lambda: dissim.neighbors(dissim.pairwise(X), k), lambda: brute.fit(X).kneighbors()
        yield versus(f"{k} neighbours, n = 12,000, k = 20", ours, "scikit-learn, brute", theirs)


@benchmark
def small():
    X = vectors(150, 4, np.float64)
    ours = best(lambda: dissim.pairwise(X).to_numpy(), 200)
    yield Result(
        "pairwise, n = 150, k = 4",
        ours,
        "the limit of 1 ms",
        1e-3,
        note=f"SciPy takes {1000 * best(lambda: squareform(pdist(X)), 200):.2f} ms",
    )
    yield Result("make_measure", best(lambda: dissim.make_measure("dtw", {"window": 9})), "a limit of 1 ms", 1e-3)
    D = dissim.pairwise(vectors(5000, 32))
    silent = best(D.to_numpy, 20)
    with redirect_stderr(io.StringIO()), dissim.show_progress():
        shown = best(D.to_numpy, 20)
    yield Result("pairwise under show_progress, n = 5000", shown, "the same without", silent, 0.9)
