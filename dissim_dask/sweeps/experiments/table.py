"""The experiments by name. Each is imported when a spec asks for it: some need scikit-learn, which loads slowly."""

from pkgutil import resolve_name

from dissim_dask.sweeps.experiment import Experiment

EXPERIMENTS = {
    "criteria": "dissim_dask.sweeps.experiments.criteria:Criteria",
    "classification": "dissim_dask.sweeps.experiments.classification:Classification",
    "clustering": "dissim_dask.sweeps.experiments.clustering:Clustering",
}


def experiment_named(name: str) -> type[Experiment]:
    return resolve_name(EXPERIMENTS[name])
