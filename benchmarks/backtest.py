"""Forecasts from a quarter of the objects against the criteria of all of them: python -m benchmarks.backtest"""

import numpy as np

import dissim_dask as dissim
from benchmarks.harness import nist_matrix
from dissim_dask.criteria.facts import CRITERIA


def nist():
    D = nist_matrix(10_000).load()
    for label in range(10):
        members = np.flatnonzero(D.labels == label)
        yield from (D[members, members] ** power for power in (0.2, 1, 5))
    yield from (D[:n, :n] for n in (400, 1000, 2000, 4000))


def gaussian():
    for k in (5, 10, 20, 50, 100, 200, 500):
        for n in (400, 400, 1000, 1000, 2000):
            yield dissim.pairwise(rng.normal(size=(n, k)))


def rows(family, matrices):
    found = []
    for D in matrices:
        quarter = np.sort(rng.choice(len(D), len(D) // 4, replace=False))
        found.append((dissim.forecast(D[quarter, quarter]).criteria.sel(sample_size=len(D)), dissim.assess(D)))
    for name in CRITERIA:
        table = np.array([[at[name], at[f"{name}_low"], at[f"{name}_high"], truth[name]] for at, truth in found])
        value, low, high, truth = table[np.isfinite(table[:, 0])].T
        errors = np.abs(value - truth) / (1 if name == "skewness" else truth)
        style = ".2f" if name == "skewness" else ".1%"
        median, worst = (format(e, style) for e in np.quantile(errors, [0.5, 1])) if len(errors) else ("", "")
        covered = ((low <= truth) & (truth <= high)).sum()
        print(f"| {family} | {name} | {len(value)} of {len(table)} | {median} | {worst} | {covered} |", flush=True)


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    print("| Data | Criterion | Given a number | Median error | Worst error | In the interval |\n" + "|---" * 6 + "|")
    rows("NIST", nist())
    rows("Gaussian", gaussian())
