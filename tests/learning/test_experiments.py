from pathlib import Path

import numpy as np
import pytest

import dissim_dask as dissim
from dissim_dask.sweeps.spec import read_spec

JOBS = Path(__file__).parents[2] / "jobs"


@pytest.fixture
def spec(overlapping, tmp_path):
    np.savez(tmp_path / "objects.npz", objects=overlapping[0], labels=overlapping[1])
    return {
        "experiment": "classification",
        "data": {"path": str(tmp_path / "objects.npz")},
        "axes": {
            "prototypes": [3, 15],
            "power": [0.5, 1.0],
            "space": ["dissimilarity", "pseudo_euclidean"],
            "classifier": ["linear", "nearest", "1nn_prototypes", "1nn_training"],
            "repeat": 3,
        },
        "settings": {"train": 15, "test": 25},
    }


def test_cells_of_a_repeat_share_its_split(spec, tmp_path):
    error = dissim.run_sweep(spec, tmp_path / "out")["error"]
    on_training = error.sel(classifier="1nn_training", drop=True)
    assert (on_training == on_training[0, 0, 0]).all() and len(np.unique(on_training)) > 1
    assert (error.sel(classifier="1nn_prototypes", prototypes=15) == on_training).all()
    # Euclidean distances embed exactly, so the nearest neighbour in the space is the nearest neighbour.
    assert (error.sel(classifier="nearest", space="pseudo_euclidean", power=1) == on_training).all()
    assert 0.05 < error.sel(classifier="linear").mean() < error.sel(classifier="1nn_prototypes").mean()


def test_a_cell_does_not_depend_on_the_rest_of_the_grid(spec, tmp_path):
    spec["axes"] |= {"selection": ["random", "kmedoids"], "classifier": ["linear"]}
    whole = dissim.run_sweep(spec, tmp_path / "whole")["error"]
    part = dissim.run_sweep(spec, tmp_path / "part", {"axes.prototypes": 3, "axes.power": 1.0})["error"]
    assert part.equals(whole.sel(prototypes=[3], power=[1.0])) and part.notnull().all()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"settings.test": 26}, "need 41 objects of each class"),
        ({"axes.prototypes": 16}, "up to settings.train"),
        ({"axes.classifier": "svm"}, "axes.classifier must be one of"),
        ({"data.classes": [0]}, "at least two classes"),
    ],
)
def test_an_impossible_sweep_is_refused_before_it_starts(overrides, message, spec, tmp_path):
    with pytest.raises(dissim.InputError, match=message):
        dissim.run_sweep(spec, tmp_path / "out", overrides)
    assert not (tmp_path / "out").exists()


def test_clustering_is_judged_against_the_labels(blobs, tmp_path):
    np.savez(tmp_path / "objects.npz", objects=blobs[0], labels=blobs[1])
    axes = {"clusters": [2, 3], "method": ["kcenters", "complete"], "normalized": [False, True]}
    spec = {"experiment": "clustering", "data": {"path": tmp_path / "objects.npz"}, "axes": axes}
    results = dissim.run_sweep(spec, tmp_path / "out")
    assert (results["adjusted_rand"].sel(clusters=3) == 1).all()
    assert (results["adjusted_rand"].sel(clusters=2) < 0.6).all()
    assert results["cluster"].sizes["object"] == 90


@pytest.mark.parametrize(("job", "cells"), [("nist-classification", 2640), ("pendigits", 8100), ("fish", 60)])
def test_the_shipped_jobs_are_valid(job, cells):
    assert len(read_spec(JOBS / f"{job}.toml", {"data.path": "objects.npz"}).cells()) == cells


def test_fifteen_pen_digits_a_class_beat_their_own_nearest_neighbour_rule(real_data, tmp_path):
    overrides = {"data.path": real_data / "pendigits-orig.tes", "prototypes": 15, "power": 1.0, "repeat": 2}
    overrides["classifier"] = ["quadratic", "1nn_prototypes"]
    error = dissim.run_sweep(JOBS / "pendigits.toml", tmp_path / "out", overrides)["error"].mean("repeat")
    assert (error.sel(classifier="quadratic") < error.sel(classifier="1nn_prototypes") / 2).all()
