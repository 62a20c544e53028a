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
