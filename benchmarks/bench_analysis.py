"""Criteria, curves, sweeps, embeddings and diagnoses."""

import warnings
from functools import cache, partial

import numpy as np

import dissim_dask as dissim
from benchmarks import plain
from benchmarks.harness import ROOT, Result, benchmark, best, dissim_command, nist_matrix, run, scratch, vectors, versus


@cache
def digits():
    return nist_matrix(10_000).to_numpy()


def worst(found, exact):
    name = max(exact, key=lambda name: abs(float(found[name]) / exact[name] - 1))
    return f"worst error {abs(float(found[name]) / exact[name] - 1):.1e}, in {name}"


def beside_numpy(work, A, target, method="auto"):
    results = {}
    ours = best(lambda: results.update(ours=dissim.assess(A, method=method)), 50, 8)
    theirs = best(lambda: results.update(exact=plain.criteria(A)), 50)
    return Result(work, ours, "plain NumPy", theirs, target, note=worst(results["ours"], results["exact"]))


@benchmark
def exact_criteria():
    yield beside_numpy("assess, n = 150", dissim.pairwise(vectors(150, 4, np.float64)).to_numpy(), 1)
    yield beside_numpy("assess, clustered, n = 1000", dissim.pairwise(vectors(1000, 9, kind="clustered")).to_numpy(), 2)
    for dtype, target in (("float32", 3), ("float64", 3)):
        yield beside_numpy(f"assess, exact, digits, {dtype}, n = 5000", digits()[:5000, :5000].astype(dtype), target)


@benchmark
def estimated_criteria():
    yield beside_numpy("assess, estimated, digits, n = 10,000", digits(), 10)


@benchmark
def curves():
    A, sizes, rng = digits()[:1000, :1000].copy(), [16, 31, 62, 125, 250, 500], np.random.default_rng(0)

    def loop():
        for chosen in (rng.choice(len(A), size, replace=False) for size in sizes for _ in range(20)):
            plain.criteria(A[np.ix_(chosen, chosen)])

    ours = best(lambda: dissim.forecast(dissim.sampling_curves(A, sizes)))
    yield Result("sampling_curves, verdict and forecast, up to n = 500", ours, "curves in plain NumPy", best(loop), 2)


@benchmark
def gaussian_sweep():
    with scratch() as folder:
        ours = min(dissim_command("sweep", ROOT / "jobs" / "gaussian.toml", out, cwd=folder)[0] for out in "ab")
    yield Result("jobs/gaussian.toml, whole process", ours, "a NumPy loop", run(plain.__file__)[0], 2)


@benchmark
def leading_axes():
    from scipy.sparse.linalg import eigsh
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa
    from sklearn.manifold import ClassicalMDS

    warnings.filterwarnings("ignore", module="skbio")
    for n, dtype in ((200, "float64"), (5000, "float32"), (5000, "float64")):
        A = digits()[:n, :n].astype(dtype)
        spectrum = np.linalg.eigvalsh(plain.inner_products(A.astype(float)))
        truth = {"magnitude": spectrum[np.argsort(-np.abs(spectrum))[:10]], "positive": spectrum[:-11:-1]}

        def timed(work, axes, truth=truth):
            found = []
            seconds = best(lambda: found.append(np.asarray(work())))
            return seconds, np.abs(np.sort(found[0])[::-1] / np.sort(truth[axes])[::-1] - 1).max()

        def ours(axes, A=A):
            return dissim.embed(A, 10, axes).eigenvalues

        def scikit_bio(method, A=A):
            return pcoa(DistanceMatrix(A, validate=False), method, 10).eigvals

        own = {axes: timed(partial(ours, axes), axes) for axes in truth}
        for peer, axes, target, work in (
            ("scikit-bio pcoa, exact", "positive", 10, partial(scikit_bio, "eigh")),
            ("scikit-bio pcoa, fsvd", "positive", 1, partial(scikit_bio, "fsvd")),
            (
                "scikit-learn ClassicalMDS",
                "positive",
                2,
                lambda A=A: ClassicalMDS(10, metric="precomputed").fit(A).eigenvalues_,
            ),
            ("SciPy eigsh", "magnitude", 1, lambda A=A: eigsh(plain.inner_products(A), 10)[0]),
        ):
            if n > 200 or target == 10:
                seconds, error = timed(work, axes)
                note = f"eigenvalue errors: ours {own[axes][1]:.0e}, theirs {error:.0e}"
                yield Result(
                    f"embed, 10 axes by {axes}, {dtype}, n = {n}",
                    own[axes][0],
                    peer,
                    seconds,
                    target if n > 200 else 1,
                    note=note,
                )


@benchmark
def diagnoses():
    for n in (200, 5000):
        A = digits()[:n, :n].copy()
        yield versus(f"diagnose, n = {n}", lambda: dissim.diagnose(A), "plain NumPy", lambda: plain.faults(A))


@benchmark
def sources():
    """What each source and a cluster cost, beside the same analysis of an array on threads."""
    D = dissim.pairwise(vectors(30_000, 64, kind="clustered"), measure="cityblock")
    with scratch() as folder:
        stored, held = D.to_zarr(f"{folder}/D.zarr"), D.load()
        for name, work in (("embed, 10 axes", partial(dissim.embed, dims=10)), ("neighbors", dissim.neighbors)):
            times = {kind: best(partial(work, each), 1) for kind, each in (("store", stored), ("on demand", D))}
            with dissim.connect("local"):
                times["store, local cluster"] = best(partial(work, stored), 1, 20)
            base = best(partial(work, held), 1)
            for kind, seconds in times.items():
                yield Result(f"{name}, n = 30,000, {kind}", seconds, "the same in memory", base, 1 / 3)
