"""Statistics, clustering, prototypes and classifiers beside scikit-bio, kmedoids, SciPy and scikit-learn."""

from pathlib import Path

import numpy as np

import dissim_dask as dissim
from benchmarks.harness import (
    SIZES,
    Result,
    benchmark,
    classes,
    dissim_command,
    installed,
    memory_floor,
    scratch,
    vectors,
    versus,
)

N = 5000


def matrix(n):
    points, labels = classes(n)
    return dissim.pairwise(points).to_numpy(), labels


@benchmark
def statistics():
    from sklearn.metrics import silhouette_score

    distance = installed("skbio.stats.distance")
    for n, permutations in zip(SIZES, (999, 999, 49)):
        D, labels = matrix(n)
        yield versus(
            f"silhouette, n = {n:,}",
            lambda: dissim.silhouette(D, labels),
            "scikit-learn",
            lambda: silhouette_score(D, labels, metric="precomputed"),
            floor=memory_floor(D.nbytes),
        )
        wrapped = distance.DistanceMatrix(D)
        yield versus(
            f"permanova, n = {n:,}, {permutations} permutations",
            lambda: dissim.permanova(D, labels, permutations),
            "scikit-bio",
            lambda: distance.permanova(wrapped, labels, permutations=permutations),
            target=2,
        )


@benchmark
def medoids():
    kmedoids = installed("kmedoids")
    for n, k, kind in (*((n, 10, "clustered") for n in SIZES), (N, 10, "uniform"), (N, 200, "uniform")):
        D = matrix(n)[0] if kind == "clustered" else dissim.pairwise(vectors(n, 20)).to_numpy()
        ratio = dissim.find_clusters(D, k, "kmedoids", starts=1).value / kmedoids.fasterpam(D, k, random_state=0).loss
        yield versus(
            f"k-medoids, one start, n = {n:,}, k = {k}, {kind}",
            lambda: dissim.find_clusters(D, k, "kmedoids", starts=1),
            "FasterPAM",
            lambda: kmedoids.fasterpam(D, k, random_state=0),
            note=f"loss {ratio - 1:+.2%} against its",
            floor=memory_floor(D.nbytes),
        )


def plain_centers(D, k, starts=50):
    rng = np.random.default_rng(0)
    for _ in range(starts):
        centers, before = np.sort(rng.choice(len(D), k, replace=False)), None
        while not np.array_equal(centers, before):
            labels, before = D[centers].argmin(axis=0), centers
            groups = (np.flatnonzero(labels == cluster) for cluster in range(k))
            centers = np.sort([own[D[np.ix_(own, own)].max(axis=1).argmin()] for own in groups])


def plain_forward(D, labels, n):
    gaps, wrong = np.full(len(D), np.inf), np.ones(len(D), bool)
    differ = labels[:, None] != labels
    for _ in range(n):
        new = np.where(gaps[:, None] > D, differ, wrong[:, None]).sum(axis=0).argmin()
        wrong, gaps = np.where(D[new] < gaps, differ[new], wrong), np.minimum(gaps, D[new])


@benchmark
def clusters_and_prototypes():
    """The peers take minutes at the largest size, where bench_growth times ours."""
    for n in SIZES[:2]:
        yield from clustered(n)


def clustered(n):
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture

    D, labels = matrix(n)
    yield versus(
        f"k-centres, n = {n:,}, k = 10, 50 starts",
        lambda: dissim.find_clusters(D, 10),
        "NumPy loop",
        lambda: plain_centers(D, 10),
    )
    yield versus(
        f"average linkage, n = {n:,}",
        lambda: dissim.find_clusters(D, 10, "average"),
        "SciPy",
        lambda: linkage(squareform(D), "average"),
    )
    mixture = GaussianMixture(10, n_init=10, init_params="k-means++", random_state=0)
    yield versus(
        f"EM clustering, n = {n:,}, k = 10, 10 starts",
        lambda: dissim.find_clusters(D, 10, "em", starts=10, dims=10),
        "scikit-learn PCA and mixture",
        lambda: mixture.fit_predict(PCA(10).fit_transform(D).astype(float)),
        note="ours uses 500 prototypes and fits to 3000 objects",
    )
    yield versus(
        f"forward selection of 30 prototypes, n = {n:,}",
        lambda: dissim.select_prototypes(D, 30, "forward", labels),
        "NumPy loop",
        lambda: plain_forward(D, labels, 30),
    )


def plain_pseudo_euclidean(features, prototypes, dims):
    """Coordinates for all rows of D(., R), of which ``prototypes`` are R's own."""
    squares = features.astype(float) ** 2
    centring = np.eye(len(prototypes)) - 1 / len(prototypes)
    values, vectors = np.linalg.eigh(-centring @ squares[prototypes] @ centring / 2)
    kept = np.argsort(-np.abs(values))[:dims]
    scale = np.sign(values[kept]) / np.sqrt(np.abs(values[kept]))
    return -(squares - squares[prototypes].mean(axis=0)) @ (centring @ vectors[:, kept] * scale) / 2


@benchmark
def estimators():
    for n in (SIZES[0], N, SIZES[-1] // 2):
        yield from fitted(n)


def fitted(n):
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.metrics import pairwise_distances
    from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor

    points, labels = classes(2 * n)
    D, y, chosen = dissim.pairwise(points, points[:n]).to_numpy(), labels[:n], np.arange(150)

    def to_prototypes():
        return pairwise_distances(points, points[chosen])

    def plain_linear():
        features = to_prototypes()
        return LinearDiscriminantAnalysis("lsqr", "auto").fit(features[:n], y).predict(features[n:])

    yield versus(
        f"5-NN, fit and predict on {n:,} + {n:,} precomputed",
        lambda: dissim.NearestNeighborClassifier(5).fit(D[:n], y).predict(D[n:]),
        "scikit-learn",
        lambda: KNeighborsClassifier(5, metric="precomputed").fit(D[:n], y).predict(D[n:]),
    )
    yield versus(
        f"linear classifier on 150 prototypes, {n:,} + {n:,} vectors",
        lambda: dissim.make_classifier(measure="euclidean").fit(points[:n], y).predict(points[n:]),
        "scikit-learn",
        plain_linear,
    )
    yield versus(
        f"DissimilaritySpace, 45 of 150 dimensions, {2 * n:,} vectors",
        lambda: dissim.DissimilaritySpace(dims=45, measure="euclidean").fit_transform(points),
        "scikit-learn",
        lambda: PCA(45).fit_transform(to_prototypes()),
    )
    yield versus(
        f"PseudoEuclideanSpace, 150 prototypes, {2 * n:,} vectors",
        lambda: dissim.PseudoEuclideanSpace(dims=20, measure="euclidean").fit_transform(points),
        "NumPy",
        lambda: plain_pseudo_euclidean(to_prototypes(), chosen, 20),
    )
    yield versus(
        f"NoveltyDetector, fit and predict on {n:,} + {n:,} precomputed",
        lambda: dissim.NoveltyDetector().fit(D[:n]).predict(D[n:]),
        "scikit-learn LocalOutlierFactor",
        lambda: LocalOutlierFactor(metric="precomputed", novelty=True).fit(D[:n]).predict(D[n:]),
    )


@benchmark
def large_store(n=40_000):
    """Each command as a process, beside one plain read of the store. What matters here is the peak memory."""
    points, labels = classes(n)
    with scratch() as folder:
        store = Path(folder, "d.zarr")
        dissim.pairwise(points, labels=labels).to_zarr(store)
        one_read = dissim_command("verify", store)[0]
        for work, passes, arguments in (
            ("k-centres, 50 starts, and silhouette", 20, ("cluster", store, "-k", 10)),
            ("k-medoids and silhouette", 5, ("cluster", store, "-k", 10, "--method", "kmedoids")),
            ("linear classifier, two folds", 2, ("classify", store, "--folds", 2)),
            ("1-NN, two folds", 2, ("classify", store, "--folds", 2, "-k", 1)),
        ):
            seconds, peak, _ = dissim_command(*arguments)
            note = f"peak memory {peak / 1e9:.2f} GB, of 2 GB allowed"
            yield Result(f"{work}, store of {n:,}", seconds, "reading it once", one_read, 1 / passes, note=note)
