import numpy as np
import pytest
import xarray

import dissim_dask as dissim


def gaussian(n, k, seed=0, **options):
    return dissim.pairwise(np.random.default_rng(seed).normal(size=(n, k)), **options)


def made_up(sizes, noise=1e-4, **curves):
    """Curves that follow the given functions of n."""
    jitter = 1 + noise * np.random.default_rng(0).normal(size=(len(sizes), 5))
    dims, variables = ("sample_size", "repeat"), {}
    for name, function in curves.items():
        values = np.array([function(n) for n in sizes])[:, None] * jitter
        variables |= {name: (dims, values), f"{name}_error": (dims, 0 * values)}
    return xarray.Dataset(variables, {"sample_size": sizes})


def test_the_whole_sample_is_what_assess_gives():
    D = gaussian(50, 4)
    curves = dissim.sampling_curves(D, repeats=3)
    assert curves.sample_size.values.tolist() == [6, 12, 25, 50]
    assert (curves.pca.sel(sample_size=50) == dissim.assess(D).pca).all()
    assert len(set(curves.pca.sel(sample_size=25).values)) == 3


def test_more_sizes_and_repeats_leave_old_samples_as_they_were():
    small, large = (dissim.sampling_curves(gaussian(60, 4), *grid) for grid in (([20], 2), ([10, 20], 4)))
    xarray.testing.assert_equal(small, large.sel(sample_size=[20], repeat=[0, 1]))


def test_each_class_and_their_union(rng):
    X, labels = rng.normal(size=(50, 3)), np.array(["a", "b"])[(rng.random(50) < 0.4).astype(int)]
    curves = dissim.sampling_curves(dissim.pairwise(X, labels=labels), repeats=2, by_class=True)
    for name, members in {"a": labels == "a", "b": labels == "b", "all": labels != ""}.items():
        own = curves.compactness.sel({"class": name, "sample_size": members.sum(), "repeat": 0})
        assert float(own) == pytest.approx(float(dissim.assess(dissim.pairwise(X[members])).compactness))
    assert list(dissim.verdicts(curves)) == ["class a", "class b", "all classes"]
    with pytest.raises(dissim.InputError, match="takes one curve"):
        dissim.verdict(curves)


@pytest.mark.parametrize(("options", "message"), [({"sizes": [99]}, "from 3 to 20"), ({"by_class": True}, "labels")])
def test_bad_requests_are_named(options, message):
    with pytest.raises(dissim.InputError, match=message):
        dissim.sampling_curves(gaussian(20, 2), **options)


@pytest.mark.parametrize(
    ("k", "n", "answer"),
    [
        (5, 500, "sufficient"),
        (10, 500, "sufficient"),
        (200, 500, "not yet"),
        (500, 100, "not yet"),
        (500, 10, "not yet"),
    ],
)
def test_verdicts_on_gaussian_data(k, n, answer):
    found = [dissim.verdict(dissim.sampling_curves(gaussian(n, k, seed), [n // 2, n])) for seed in range(3)]
    assert {each.answer for each in found} == {answer}
    assert "per new object" in repr(found[0])


def test_missing_evidence_never_gives_sufficient(rng):
    D = gaussian(300, 2).to_numpy()
    assert dissim.verdict(dissim.sampling_curves(D, [150, 300], repeats=1)).answer == "unclear"
    assert dissim.verdict(dissim.sampling_curves(D, [300])).answer == "unclear"
    assert dissim.verdict(dissim.sampling_curves(D, [150, 300], 2, criteria="pca")).objects == 300
    skewed = dissim.verdict(dissim.sampling_curves(D * rng.uniform(1, 1.01, D.shape), [150, 300]))
    assert skewed.answer == "unclear"
    assert "asymmetric" in repr(skewed)


SIZES = [8, 16, 32, 64, 128, 256, 512]
SETTLING = {
    "mean_relative_rank": lambda n: 3 * n**0.6,
    "correlation": lambda n: 0.3,
    "intrinsic_dimension": lambda n: 5 / n,
    "compactness": lambda n: 2.0,
}


def test_a_power_law_is_forecast_with_the_size_that_would_suffice():
    """The rank that a doubling up to n adds for each object is 2.04 n^-0.4, which is 0.1 at n = 1880."""
    ahead = dissim.forecast(made_up(SIZES, **SETTLING))
    at = ahead.criteria.sel(sample_size=2048)
    assert float(at.mean_relative_rank) == pytest.approx(3 * 2048**0.6, rel=0.02)
    assert at.mean_relative_rank_low < 3 * 2048**0.6 < at.mean_relative_rank_high
    assert float(at.intrinsic_dimension) == pytest.approx(5 / 2048, rel=0.01)
    assert ahead.sufficient_at == 2048
    assert ahead.sufficient_range[0] <= 1880


def test_no_number_where_the_backtest_fails():
    ahead = dissim.forecast(made_up(SIZES, **SETTLING | {"mean_relative_rank": lambda n: 1 if n < 512 else 90}))
    assert ahead.criteria.mean_relative_rank.isnull().all()
    assert ahead.criteria.compactness.notnull().all()
    assert ahead.sufficient_at is None


def test_no_size_in_sight():
    ahead = dissim.forecast(made_up(SIZES, **SETTLING | {"mean_relative_rank": lambda n: n / 2}))
    assert ahead.sufficient_at is None
    assert "in sight" in ahead.summary


def test_forecasts_hold_the_values_of_a_larger_sample():
    D = gaussian(800, 8)
    at, truth = dissim.forecast(D[:200, :200]).criteria.sel(sample_size=800), dissim.assess(D)
    for name in ("intrinsic_dimension", "compactness"):
        assert at[f"{name}_low"] <= truth[name] <= at[f"{name}_high"]
