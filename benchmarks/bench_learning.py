"""Statistics, clustering, prototypes and classifiers beside scikit-bio, kmedoids, SciPy and scikit-learn."""

from pathlib import Path

import numpy as np

import dissim_dask as dissim
from benchmarks.harness import Result, benchmark, best, dissim_command, installed, scratch

N, CLASSES = 5000, 10


def classes(n=N, seed=0):
    """Overlapping normal classes in 20 dimensions, with their labels."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(CLASSES, size=n)
    return (rng.normal(size=(CLASSES, 20))[labels] + rng.normal(size=(n, 20))).astype(np.float32), labels


def matrix(n=N):
    points, labels = classes(n)
    return dissim.pairwise(points).to_numpy(), labels


def versus(work, ours, name, theirs, **details):
    return Result(work, best(ours, budget=1.5), name, best(theirs, budget=1.5), **details)


@benchmark
def statistics():
    from sklearn.metrics import silhouette_score

    D, labels = matrix()
    yield versus(
        f"silhouette, n = {N}",
        lambda: dissim.silhouette(D, labels),
        "scikit-learn",
        lambda: silhouette_score(D, labels, metric="precomputed"),
    )
    distance = installed("skbio.stats.distance")
    wrapped = distance.DistanceMatrix(D)
    dissim.permanova(D[:50, :50], labels[:50])
    yield versus(
        f"permanova, n = {N}, 999 permutations",
        lambda: dissim.permanova(D, labels),
        "scikit-bio",
        lambda: distance.permanova(wrapped, labels, permutations=999),
        target=2,
    )


@benchmark
def medoids():
    kmedoids = installed("kmedoids")
    uniform = dissim.pairwise(np.random.default_rng(0).random((N, 20), np.float32)).to_numpy()
    for kind, D, k in (("clustered", matrix()[0], 10), ("uniform", uniform, 10), ("uniform", uniform, 200)):
        ratio = dissim.find_clusters(D, k, "kmedoids").value / kmedoids.fasterpam(D, k, random_state=0).loss
        yield versus(
            f"k-medoids, n = {N}, k = {k}, {kind}",
            lambda D=D, k=k: dissim.find_clusters(D, k, "kmedoids"),
            "FasterPAM",
            lambda D=D, k=k: kmedoids.fasterpam(D, k, random_state=0),
            note=f"loss {ratio - 1:+.2%} against its",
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
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture

    D, labels = matrix()
    yield versus(
        f"k-centres, n = {N}, k = 10, 50 starts",
        lambda: dissim.find_clusters(D, 10),
        "NumPy loop",
        lambda: plain_centers(D, 10),
    )
    yield versus(
        f"average linkage, n = {N}",
        lambda: dissim.find_clusters(D, 10, "average"),
        "SciPy",
        lambda: linkage(squareform(D), "average"),
    )
    mixture = GaussianMixture(10, n_init=10, init_params="k-means++", random_state=0)
    yield versus(
        f"EM clustering, n = {N}, k = 10, 10 starts",
        lambda: dissim.find_clusters(D, 10, "em", starts=10, dims=10),
        "scikit-learn PCA and mixture",
        lambda: mixture.fit_predict(PCA(10).fit_transform(D).astype(float)),
        note="ours uses 500 prototypes and fits to 3000 objects",
    )
    yield versus(
        f"forward selection of 30 prototypes, n = {N}",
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
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.metrics import pairwise_distances
    from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor

    points, labels = classes(2 * N)
    D, y, chosen = dissim.pairwise(points, points[:N]).to_numpy(), labels[:N], np.arange(150)

    def to_prototypes():
        return pairwise_distances(points, points[chosen])

    def plain_linear():
        features = to_prototypes()
        return LinearDiscriminantAnalysis("lsqr", "auto").fit(features[:N], y).predict(features[N:])

    yield versus(
        f"5-NN, fit and predict on {N} + {N} precomputed",
        lambda: dissim.NearestNeighborClassifier(5).fit(D[:N], y).predict(D[N:]),
        "scikit-learn",
        lambda: KNeighborsClassifier(5, metric="precomputed").fit(D[:N], y).predict(D[N:]),
    )
    yield versus(
        f"linear classifier on 150 prototypes, {N} + {N} vectors",
        lambda: dissim.make_classifier(measure="euclidean").fit(points[:N], y).predict(points[N:]),
        "scikit-learn",
        plain_linear,
    )
    yield versus(
        f"DissimilaritySpace, 45 of 150 dimensions, {2 * N} vectors",
        lambda: dissim.DissimilaritySpace(dims=45, measure="euclidean").fit_transform(points),
        "scikit-learn",
        lambda: PCA(45).fit_transform(to_prototypes()),
    )
    yield versus(
        f"PseudoEuclideanSpace, 150 prototypes, {2 * N} vectors",
        lambda: dissim.PseudoEuclideanSpace(dims=20, measure="euclidean").fit_transform(points),
        "NumPy",
        lambda: plain_pseudo_euclidean(to_prototypes(), chosen, 20),
    )
    yield versus(
        f"NoveltyDetector, fit and predict on {N} + {N} precomputed",
        lambda: dissim.NoveltyDetector().fit(D[:N]).predict(D[N:]),
        "scikit-learn LocalOutlierFactor",
        lambda: LocalOutlierFactor(metric="precomputed", novelty=True).fit(D[:N]).predict(D[N:]),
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
