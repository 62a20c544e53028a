"""Peers in plain NumPy and Matplotlib. Run as a script, it does the Gaussian sweep."""

from itertools import product

import numpy as np


def count(values, share):
    cumulative = np.concatenate([[0], np.cumsum(np.sort(np.abs(values))[::-1])])
    return np.interp(share, cumulative / cumulative[-1], np.arange(len(cumulative)))


def inner_products(D):
    S = D**2
    return -(S - S.mean(axis=0) - S.mean(axis=1)[:, None] + S.mean()) / 2


def squared_distances(X):
    gram = X @ X.T
    return np.maximum(np.diag(gram)[:, None] + np.diag(gram) - 2 * gram, 0)


def criteria(D):
    D = np.asarray(D, float)
    n, off = len(D), ~np.eye(len(D), dtype=bool)
    gaps, correlations = D[off] - D[off].mean(), np.corrcoef(D)[off]
    between, nearest = squared_distances(D - D.mean(axis=0)), np.where(off, D, np.inf).argmin(axis=1)
    return {
        "pca": count(np.linalg.eigvalsh(np.cov(D, rowvar=False)), 0.99) / n,
        "skewness": (gaps * gaps * gaps).mean() / (gaps**2).mean() ** 1.5,
        "mean_relative_rank": (off & (between < between[range(n), nearest][:, None])).sum(axis=1).mean(),
        "correlation": np.maximum(correlations, 0).mean() / (1 + np.maximum(-correlations, 0).mean()),
        "intrinsic_dimension": count(np.linalg.eigvalsh(inner_products(D)), 0.95) / n,
        "compactness": (n - 2) * (D**2).sum() / (2 * n * (n - 1) ** 2),
    }


def faults(D):
    few = D[:200, :200]
    triangles = sum((few > few[:, [k]] + few[k]).sum() for k in range(len(few)))
    return triangles, np.isfinite(D).all(), np.abs(D - D.T).max(), np.linalg.eigvalsh(inner_products(D))


def draw_curves(results):
    from matplotlib.figure import Figure

    figure = Figure((11.7, 5.8), layout="constrained", dpi=110)
    names = [name for name in results if f"{name}_error" in results]
    for panel, name in zip(figure.subplots(2, 3).flat, names):
        for k, values in zip(results.dimensionality.values, results[name].values):
            mean, spread = values.mean(axis=1).ravel(), values.std(axis=1).ravel()
            panel.plot(results.sample_size, mean, marker=".", label=k)
            panel.fill_between(results.sample_size, mean - spread, mean + spread, alpha=0.1)
        panel.set(title=name, xscale="log", xlabel="sample size")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=7)
    return figure


if __name__ == "__main__":
    rng, axis = np.random.default_rng(0), (5, 10, 20, 50, 100, 200, 500)
    for k, n, _ in product(axis, axis, range(20)):
        criteria(np.sqrt(squared_distances(rng.standard_normal((n, k)))))
