"""The verdict on Gaussian data over 20 seeds: python -m benchmarks.verdicts"""

from collections import Counter

import numpy as np

import dissim_dask as dissim

CASES = [(5, 500), (10, 500), *((k, n) for k in (200, 500) for n in (5, 10, 20, 50, 100, 200, 500))]

if __name__ == "__main__":
    for k, n in CASES:
        samples = (np.random.default_rng(seed).normal(size=(n, k)) for seed in range(20))
        print(f"k = {k}, n = {n}: {dict(Counter(dissim.verdict(dissim.pairwise(X)).answer for X in samples))}")
