"""The definitions, written as plainly as NumPy allows. They share no code with the product."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import skew

C4 = np.array([[0, 1, 2, 1], [1, 0, 1, 2], [2, 1, 0, 1], [1, 2, 1, 0]], float)
K55 = 1 + np.kron(np.eye(2), np.ones((5, 5))) - 2 * np.eye(10)


def count(values, share):
    cumulative = np.concatenate([[0], np.cumsum(np.sort(np.abs(values))[::-1])])
    return np.interp(share, cumulative / cumulative[-1], np.arange(len(cumulative)))


def inner_products(D):
    S = np.asarray(D, float) ** 2
    return -(S - S.mean(axis=0) - S.mean(axis=1)[:, None] + S.mean()) / 2


def spectrum(D):
    """Signed eigenvalues, largest magnitude first."""
    values = np.linalg.eigvalsh(inner_products(D))
    return values[np.argsort(-np.abs(values))]


def ranks(D, between_rows):
    off = ~np.eye(len(D), dtype=bool)
    nearest = np.where(off, D, np.inf).argmin(axis=1)
    return (off & (between_rows < between_rows[np.arange(len(D)), nearest][:, None] * (1 - 1e-12))).sum(axis=1)


def criteria(D, row_distances=lambda D: cdist(D, D, "sqeuclidean")):
    D = np.asarray(D, float)
    n, off = len(D), ~np.eye(len(D), dtype=bool)
    correlations = np.corrcoef(D)[off]
    positive, negative = np.maximum(correlations, 0).mean(), np.maximum(-correlations, 0).mean()
    return {
        "pca": count(np.linalg.eigvalsh(np.cov(D, rowvar=False)), 0.99) / n,
        "skewness": skew(D[off]),
        "mean_relative_rank": ranks(D, row_distances(D)).mean(),
        "correlation": positive / (1 + negative),
        "intrinsic_dimension": count(np.linalg.eigvalsh(inner_products(D)), 0.95) / n,
        "compactness": (n - 2) * (D**2).sum() / (2 * n * (n - 1) ** 2),
    }


def by_gram(D):
    """Squared distances between rows, quickly, for matrices without ties."""
    centred = D - D.mean(axis=0)
    gram = centred @ centred.T
    return np.diag(gram)[:, None] + np.diag(gram) - 2 * gram
