from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dissim_dask.spectra.dense import eigenvalues


@given(st.sampled_from([1, 2, 3, 17, 130, 501]), st.integers(0, 140), st.booleans(), st.sampled_from(["f4", "f8"]))
def test_eigenvalues_of_any_rank_and_sign(n, rank, whole, dtype):
    rng = np.random.default_rng(n + rank)
    factors = rng.integers(-1, 2, (n, rank)) if whole else rng.normal(size=(n, rank))
    A = ((factors * rng.choice([-1, 1], rank)) @ factors.T / 128).astype(dtype)
    expected = np.linalg.eigvalsh(A.astype(float))
    assert eigenvalues(A) == pytest.approx(expected, abs=100 * np.finfo(dtype).eps * np.abs(expected).max())


def test_eigenvalues_of_every_small_pattern_of_zeros():
    """A row that holds only zeros doesn't show that the rest does."""
    for entries in product((0.0, 1.0), repeat=10):
        A = np.zeros((4, 4))
        A[np.tril_indices(4)] = entries
        A = np.maximum(A, A.T)
        assert eigenvalues(A.copy()) == pytest.approx(np.linalg.eigvalsh(A), abs=1e-13)


@pytest.mark.parametrize(("n", "rank", "dtype"), [(1801, 1801, "f8"), (1802, 7, "f8"), (1840, 900, "f4")])
def test_eigenvalues_through_a_band(rng, n, rank, dtype):
    factors = rng.normal(size=(n, rank))
    A = ((factors * rng.choice([-1, 1], rank)) @ factors.T / 128).astype(dtype)
    expected = np.linalg.eigvalsh(A.astype(float))
    assert eigenvalues(A) == pytest.approx(expected, abs=(100 + n) * np.finfo(dtype).eps * np.abs(expected).max())
