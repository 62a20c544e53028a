"""How often two standard errors of an estimated criterion cover its exact value: python -m benchmarks.calibration"""

from concurrent.futures import ProcessPoolExecutor
from itertools import product

import dask
import numpy as np

import dissim_dask as dissim
from benchmarks.harness import nist_matrix

N, SEEDS = 4000, 20
NAMES = ["pca", "mean_relative_rank", "correlation", "intrinsic_dimension"]
MATRICES = {
    "NIST": lambda: nist_matrix(N),
    "Gaussian, k = 50": lambda: dissim.pairwise(np.random.default_rng(0).standard_normal((N, 50), np.float32)),
}


def row(case):
    name, power = case
    with dask.config.set(num_workers=1):
        D = (MATRICES[name]() ** power).load()
        exact = dissim.assess(D, NAMES, "exact")
        found = [dissim.assess(D, NAMES, "estimate", seed) for seed in range(SEEDS)]
    cells = []
    for criterion in NAMES:
        misses = np.array([abs(float(each[criterion] - exact[criterion])) for each in found])
        covered = (misses <= [2 * float(each[f"{criterion}_error"]) for each in found]).sum()
        cells.append(f"{covered}, {misses.max() / float(exact[criterion]):.2%}")
    return f"| {name} | {power} | {' | '.join(cells)} |"


if __name__ == "__main__":
    print(f"Seeds of {SEEDS} within two standard errors, and the worst relative error; n = {N}")
    print(f"| Matrix | Power | {' | '.join(NAMES)} |\n" + "|---" * 6 + "|")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(row, product(MATRICES, (0.2, 1, 5))):
            print(line, flush=True)
