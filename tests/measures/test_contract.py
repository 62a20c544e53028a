"""What every measure promises, checked against definitions that share no code with it."""

import json
import pickle
from functools import cache, partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

import dissim_dask as dissim
from dissim_dask.measures.table import MEASURES
from tests.measures import definitions

N = 70
"""More objects than one panel holds."""
TOLERANCES = {"float32": 1e-5, "float64": 1e-10}


def signed(rng, features=131):
    return list(rng.normal(size=(N, features)).astype(np.float32))


def positive(rng):
    return list(rng.gamma(0.5, size=(N, 131)).astype(np.float32) + np.float32(1e-6))


def counts(rng):
    return list(rng.poisson(0.7, size=(N, 131)).astype(np.uint8))


def bits(rng):
    return list(rng.random((N, 131)) < 0.4)


def scattered(rng):
    """The first half is not negative."""
    values = rng.normal(size=(N, 60)).astype(np.float32) * (rng.random((N, 60)) < 0.3)
    return [*np.abs(values[: N // 2]), *values[N // 2 :]]


def images(rng):
    return [rng.random(rng.integers(8, 22, 2)) < rng.uniform(0.2, 0.9) for _ in range(N)]


def walks(rng, least=2, most=9, dimensions=2):
    return [rng.normal(size=(rng.integers(least, most), dimensions)).cumsum(0).astype(np.float32) for _ in range(N)]


def series(rng):
    return [walk[:, 0] for walk in walks(rng, 1)]


def codes(rng):
    return [rng.integers(8, size=rng.integers(7)) for _ in range(N)]


def words(rng):
    return ["".join(rng.choice(list("abcé"), rng.integers(9))) for _ in range(N)]


landmarks = partial(walks, least=6, most=7)

# The measure, its objects and its parameters. SciPy is the oracle of the measures it has.
CASES = [
    *((name, signed, {}) for name in ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation")),
    *(("minkowski", signed, {"p": p}) for p in (0.3, 0.7, 3, 40)),
    ("seuclidean", signed, {}),
    ("mahalanobis", partial(signed, features=9), {}),
    ("braycurtis", counts, {}),
    ("braycurtis", signed, {}),
    ("canberra", counts, {}),
    ("canberra", signed, {}),
    ("hamming", counts, {}),
    ("hamming", bits, {}),
    ("jaccard", counts, {}),
    *((name, scattered, {}) for name in ("euclidean", "sqeuclidean", "cityblock", "cosine", "braycurtis", "jaccard")),
    ("correlation", scattered, {}),
    *((name, kind, {}) for name in ("jensenshannon", "chisquare", "hellinger") for kind in (counts, positive)),
    ("symmetric_kl", positive, {}),
    ("symmetric_kl", counts, {"smoothing": 0.5}),
    ("cumulative", signed, {}),
    ("cumulative", counts, {"p": 2, "normalize": True}),
    ("derivative", signed, {}),
    ("derivative", signed, {"p": 3, "sigma": 0}),
    ("spectral_angle", partial(signed, features=2), {}),
    ("hausdorff", images, {}),
    ("hausdorff", walks, {}),
    ("modified_hausdorff", images, {}),
    ("modified_hausdorff", partial(walks, least=1, most=150, dimensions=3), {}),
    ("procrustes", landmarks, {"reflection": True}),
    ("procrustes", landmarks, {"closed": True}),
    ("vector_edit", walks, {"step": 0.3}),
    ("vector_edit", codes, {"cyclic": True}),
    ("vector_edit", codes, {"insertion": 0.5, "deletion": 2, "substitution": 0.7, "cost": "angle"}),
    ("levenshtein", words, {}),
    ("levenshtein", words, {"insertion": 1, "deletion": 3, "substitution": 2}),
    ("dtw", series, {}),
    ("dtw", walks, {"window": 1}),
]
IN_SCIPY = list(MEASURES)[:13]


def label(number):
    name, kind, parameters = CASES[number]
    return "-".join([name, getattr(kind, "func", kind).__name__, *(f"{k}={v}" for k, v in parameters.items())])


@cache
def built(number):
    """The objects, with one repeated in another panel, and their matrix by definition."""
    name, kind, parameters = CASES[number]
    objects = kind(np.random.default_rng(number))
    objects[-1] = objects[1]
    if name in IN_SCIPY:
        values = np.array(objects, float)
        fitted = {"seuclidean": lambda: {"V": values.var(0, ddof=1)}}
        fitted |= {"mahalanobis": lambda: {"VI": np.linalg.inv(np.cov(values.T))}}
        values = values != 0 if name == "jaccard" else values
        expected = cdist(values, values, name, **parameters, **fitted.get(name, dict)())
    else:
        expected = np.full((N, N), np.nan)
        expected[::4] = definitions.table(getattr(definitions, name), objects[::4], objects, **parameters)
    return csr_array(np.array(objects)) if kind is scattered else objects, expected


@pytest.fixture(params=range(len(CASES)), ids=label)
def case(request):
    name, _, parameters = CASES[request.param]
    return partial(dissim.pairwise, measure=name, **parameters), *built(request.param)


def test_every_measure_has_a_case():
    assert {name for name, _, _ in CASES} == set(MEASURES)


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_values_follow_the_definition(case, dtype):
    pairwise, objects, expected = case
    D, known = pairwise(objects, dtype=dtype).to_numpy(), ~np.isnan(expected)
    assert D.dtype == dtype
    assert_allclose(D[known], expected[known], rtol=TOLERANCES[dtype], atol=1e-14)


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_no_bit_depends_on_the_tile(case, dtype):
    pairwise, objects, _ = case
    whole = pairwise(objects, dtype=dtype, tile=N).to_numpy()
    assert_array_equal(pairwise(objects, dtype=dtype, tile=23).to_numpy(), whole)
    assert pairwise(objects, dtype=dtype)[N - 2, 3] == whole[N - 2, 3]


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_equal_objects_are_at_exactly_zero(case, dtype):
    pairwise, objects, _ = case
    D = pairwise(objects, dtype=dtype, tile=32).to_numpy()
    assert not D.diagonal().any() and D[1, -1] == D[-1, 1] == 0


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_declared_symmetry_holds_when_both_orders_are_computed(case, dtype):
    pairwise, objects, _ = case
    square = pairwise(objects, dtype=dtype)
    both = dissim.pairwise(objects, objects, square.source.measure, dtype=dtype).to_numpy()
    assert_array_equal(both, square.to_numpy())
    assert (both == both.T).all() == square.symmetric


def test_rebuilt_measure_gives_the_same_rectangle(case):
    pairwise, objects, _ = case
    square = pairwise(objects)
    fitted = pickle.loads(pickle.dumps(square.source.measure))
    rebuilt = dissim.make_measure(fitted.name, json.loads(json.dumps(fitted.parameters())))
    assert rebuilt.parameters() == fitted.parameters()
    rectangle = dissim.pairwise(objects[:5], objects[3:], rebuilt).to_numpy()
    assert_allclose(rectangle, square.to_numpy()[:5, 3:], rtol=1e-5)


def test_undefined_object_is_refused_by_id(case):
    pairwise, objects, _ = case
    if isinstance(objects, csr_array):
        objects = objects.copy()
        objects.data[objects.indptr[4]] = np.nan
    elif isinstance(objects[4], str):
        objects = [*objects[:4], None, *objects[5:]]
    else:
        objects = [*objects[:4], np.full(objects[4].shape if objects[4].size else 1, np.nan), *objects[5:]]
    with pytest.raises(dissim.InputError, match=r": 'id4'$"):
        pairwise(objects, ids=[f"id{i}" for i in range(N)])
