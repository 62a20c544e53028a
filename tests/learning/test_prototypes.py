from collections import Counter

import numpy as np
import pytest

import dissim_dask as dissim
from dissim_dask.learning.prototypes import METHODS


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [1, 7, 60, 90])
def test_n_distinct_objects_are_chosen_and_the_seed_decides_which(method, n, blobs):
    _, labels, D = blobs
    chosen = dissim.select_prototypes(dissim.as_matrix(D, labels=labels), n, method, seed=3)
    assert len(set(chosen)) == len(chosen) == n and set(chosen) <= set(range(90))
    again = dissim.select_prototypes(dissim.as_matrix(D, labels=labels, tile=32), n, method, seed=3)
    np.testing.assert_array_equal(again, chosen)


@pytest.mark.parametrize("method", METHODS)
def test_classes_share_evenly_and_a_small_one_gives_all_it_has(method, blobs):
    labels = np.where(np.arange(90) < 2, "rare", blobs[1])
    chosen = dissim.select_prototypes(blobs[2], 14, method, labels, per_class=True)
    assert Counter(labels[chosen]) == {"ash": 4, "elm": 4, "oak": 4, "rare": 2}


@pytest.mark.parametrize("method", [method for method in METHODS if method != "random"])
def test_systematic_methods_cover_clear_classes(method, blobs):
    _, labels, D = blobs
    assert len(set(labels[dissim.select_prototypes(dissim.as_matrix(D, labels=labels), 3, method)])) == 3


def test_farthest_first_computes_only_its_own_columns(counted, overlapping):
    points = overlapping[0]
    chosen = dissim.select_prototypes(dissim.pairwise(points, measure=counted), 6, "farthest")
    assert sum(a * b for a, b in counted.tiles) == 6 * len(points)
    for step in range(1, 6):
        assert chosen[step] == np.linalg.norm(points[:, None] - points[chosen[:step]], axis=2).min(axis=1).argmax()


def test_each_forward_step_has_the_least_leave_one_out_error(overlapping):
    _, labels, D = overlapping
    others = D + np.diag(np.full(len(D), np.inf))

    def errors(prototypes):
        near = others[:, prototypes]
        return ((labels[prototypes][near.argmin(axis=1)] != labels) | np.isinf(near.min(axis=1))).sum()

    chosen = dissim.select_prototypes(D, 10, "forward", labels).tolist()
    for step in range(10):
        assert errors(chosen[: step + 1]) == min(
            errors([*chosen[:step], c]) for c in range(120) if c not in chosen[:step]
        )


def test_condensing_classifies_every_object_that_editing_keeps(overlapping):
    _, labels, D = overlapping
    kept = (labels[D.argsort(axis=1)[:, 1:4]] == labels[:, None]).sum(axis=1) >= 2
    chosen = dissim.select_prototypes(D, None, "editcondense", labels)
    assert kept[chosen].all() and len(chosen) < kept.sum() / 2
    assert (labels[chosen][D[:, chosen].argmin(axis=1)] == labels)[kept].all()


def test_modes_are_the_peaks_of_the_density():
    bump = np.array([-4, -2, -1, -0.4, 0, 0.4, 1, 2, 4])
    points = np.concatenate([bump, 100 + 2 * bump])[:, None]
    assert dissim.select_prototypes(dissim.pairwise(points), 2, "modeseek").tolist() == [4, 13]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((91,), "more prototypes than objects"),
        ((None,), "whole number"),
        ((3, "forward"), "needs labels"),
        ((3, "forward", ["a"] * 90), "at least two classes"),
        ((3, "random", {"x": 1}), "join by id"),
        ((3, "best"), "method must be one of"),
    ],
)
def test_bad_requests_are_refused(arguments, message, blobs):
    with pytest.raises(dissim.InputError, match=message):
        dissim.select_prototypes(blobs[2], *arguments)
