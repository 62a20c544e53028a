"""Saying in words what a store, a sweep or a file holds."""

import os

import dissim_dask as dissim
from dissim_dask.cli.command import Output
from dissim_dask.cli.inputs import Reading
from dissim_dask.errors import InputError, in_bytes, some
from dissim_dask.locations import is_url
from dissim_dask.text import table, time_range


def _progress(share: float, seconds_left: tuple[float, float] | None) -> str:
    return f"{int(100 * share)}% done, {f'{time_range(seconds_left)} left' if seconds_left else 'no recent progress'}"


def describe_store(path: str) -> Output:
    status = dissim.store_status(path)
    settings = ", ".join(f"{name}={value}" for name, value in status.parameters.items() if len(str(value)) < 40)
    state = "complete" if status.complete else "unfinished"
    if status.appending_to:
        state += f"; being appended to, for {status.appending_to[0]:,} rows"
    if status.tiles_done < status.tiles:
        state += f": {_progress(status.tiles_done / status.tiles, status.seconds_left)}"
    facts = [f"{status.shape[0]:,} x {status.shape[1]:,}", status.dtype]
    rows = [
        ("store", path),
        ("matrix", ", ".join(facts + ["symmetric"] * status.symmetric + ["labelled"] * status.labelled)),
        ("measure", f"{status.measure or 'imported'}{f' ({settings})' if settings else ''}"),
        ("tiles", f"{status.tiles_done:,} of {status.tiles:,} with side {status.tile}, {in_bytes(status.bytes)}"),
        ("state", state),
    ]
    return Output(status, table(rows))


def describe_sweep(path: str, judge: bool = False) -> Output:
    """With ``judge``, failed cells make the command fail."""
    status = dissim.sweep_status(path)
    finished = status.done + status.failed
    state = "complete" if status.complete else "finished with failures"
    if finished < status.cells:
        state = f"unfinished: {_progress(finished / status.cells, status.seconds_left)}"
    rows = [
        ("sweep", f"{path} ({status.experiment})"),
        ("axes", ", ".join(f"{name} ({size})" for name, size in status.axes.items())),
        ("cells", f"{status.done:,} of {status.cells:,} done" + f", {status.failed:,} failed" * bool(status.failed)),
        ("state", state),
    ]
    failure = status.failed and f"{status.failed:,} of {status.cells:,} cells failed, first at {status.first_failure}"
    if failure and not judge:
        rows.append(("failure", status.first_failure))
    return Output(status, table(rows), failure if judge and failure else "")


def describe(path: str, reading: Reading) -> Output:
    from dissim_dask.matrix.store.groups import stored_kind
    from dissim_dask.sweeps.journal import is_sweep

    if is_sweep(path):
        return describe_sweep(path)
    kind = stored_kind(path)
    if kind == "sweep":
        return describe_sweep(os.path.dirname(path.rstrip("/")) or ".")
    if kind == "embedding":
        E = dissim.open_embedding(path)
        facts = {"kind": kind, "objects": len(E.ids), "signature": E.signature, "eigenvalues": E.eigenvalues}
        return Output(facts, repr(E))
    if kind == "model":
        return _describe_model(path)
    if kind not in (None, "matrix"):
        return Output({"kind": kind}, f"{path} is a stored {kind}")
    return describe_store(path) if kind or is_url(path) else _describe_file(path, reading)


def _describe_model(path: str) -> Output:
    from dissim_dask.learning.estimator import steps_of
    from dissim_dask.learning.models import OwnMeasureError

    try:
        steps = steps_of(dissim.load_model(path))
    except OwnMeasureError:
        return Output({"kind": "model"}, f"{path} is a stored model that needs a measure of your own")
    first = vars(steps[0])
    facts = {
        "steps": [type(step).__name__ for step in steps],
        "measure": first["measure_"].name if "measure_" in first else "precomputed",
        "prototypes": len(first.get("prototype_indices_", ())),
        "columns": list(first.get("feature_names_in_", ())),
        "classes": list(getattr(steps[-1], "classes_", ())),
    }
    rows = [(name, some(value) if isinstance(value, list) else value) for name, value in facts.items() if value]
    return Output({"kind": "model", **facts}, table([("model", path), *rows]))


def _describe_file(path: str, reading: Reading) -> Output:
    from dissim_dask.formats.plausible import AS_FEATURES

    try:
        D = dissim.open_matrix(path, **reading.settings())
    except InputError as error:
        if AS_FEATURES not in str(error):
            raise
        return _describe_objects(dissim.read_objects(path, **reading.settings()))
    return Output({"shape": D.shape, "dtype": D.dtype.name, "symmetric": D.symmetric}, repr(D))


def _describe_objects(found: "dissim.ObjectSet") -> Output:
    from dissim_dask.measures.objects import count

    size, shape = count(found.objects), getattr(found.objects, "shape", None)
    classes = [] if found.labels is None else sorted(set(map(str, found.labels)))
    rows = [("objects", f"{size:,}" + (f" of shape {tuple(shape[1:])}" if shape and shape[1:] else ""))]
    if found.ids is not None:
        rows.append(("ids", some(found.ids)))
    rows += [
        (name, some(columns))
        for name, columns in (("features", found.columns), ("not used", found.left_out))
        if columns
    ]
    if classes:
        rows.append(("labels", some(classes)))
    return Output({"objects": size, "shape": shape, "classes": classes}, table(rows))
