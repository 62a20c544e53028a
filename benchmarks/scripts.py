"""What a user would write instead of each command. ``python scripts.py NAME`` runs one in a folder of inputs.

The matrix comes as D.npy, which is the quickest form for these libraries. Each script imports only what it needs.
"""

import sys

import numpy as np


def compute():
    from sklearn.metrics import pairwise_distances

    np.save("out.npy", pairwise_distances(np.load("X.npy")))


def assess():
    from plain import criteria

    print(criteria(np.load("D.npy")))


def diagnose():
    from plain import faults

    print(faults(np.load("D.npy")))


def embed():
    from scipy.sparse.linalg import eigsh

    B = np.load("D.npy")
    B *= B
    B -= B.mean(axis=0)
    B -= B.mean(axis=1, keepdims=True)
    values, vectors = eigsh(B, 10)
    np.savetxt("out.csv", vectors * np.sqrt(np.abs(values) / 2))


def project():
    D = np.load("D.npy")
    np.savetxt("out.csv", np.square(D, out=D) @ np.load("projection.npy").astype(D.dtype))


def neighbors():
    from sklearn.neighbors import NearestNeighbors

    np.savetxt("out.csv", np.hstack(NearestNeighbors(metric="precomputed").fit(np.load("D.npy")).kneighbors()))


def cluster():
    from kmedoids import fasterpam
    from sklearn.metrics import adjusted_rand_score, silhouette_score

    D = np.load("D.npy")
    found = fasterpam(D, 10, random_state=0).labels
    print(silhouette_score(D, found, metric="precomputed"), adjusted_rand_score(np.load("labels.npy"), found))


def classify():
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.model_selection import StratifiedKFold

    D, labels = np.load("D.npy", "r"), np.load("labels.npy")
    for train, test in StratifiedKFold().split(labels, labels):
        features = D[:, np.sort(np.random.default_rng(0).choice(train, 150, replace=False))]
        model = LinearDiscriminantAnalysis("lsqr", "auto").fit(features[train], labels[train])
        print(model.score(features[test], labels[test]))


def permanova():
    from skbio.stats import distance

    print(distance.permanova(distance.DistanceMatrix(np.load("D.npy")), np.load("labels.npy"), permutations=99))


def export():
    from scipy.spatial.distance import squareform

    np.save("out.npy", squareform(np.load("D.npy"), checks=False))


def store():
    import zarr

    zarr.create_array("out.zarr", data=np.load("D.npy"), chunks=(1024, 1024), compressors=None, overwrite=True)


def verify():
    import zarr

    array = zarr.open_array("D.zarr/dissimilarity", mode="r")
    print([array[start : start + array.chunks[0]].shape for start in range(0, array.shape[0], array.chunks[0])])


def info():
    import xarray

    print(xarray.open_zarr("D.zarr"))


def report():
    import xarray
    from plain import draw_curves

    draw_curves(xarray.open_zarr("sweep/results.zarr").load()).savefig("out.png")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
