"""The command that evaluates, saves and applies classifiers."""

from collections import Counter
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

import dissim_dask as dissim
from dissim_dask.cli.command import Output, Overwrite, Plot, Seed, command, parse_settings, table_option
from dissim_dask.cli.inputs import MatrixInput, ObjectsInput, Reading
from dissim_dask.errors import InputError
from dissim_dask.text import table

if TYPE_CHECKING:
    from dissim_dask.learning.evaluation import Evaluation

app = typer.Typer()

MAX_LISTED = 30


@dataclass(frozen=True)
class Training:
    classifier: Annotated[
        str | None, typer.Option(help="linear (the default), quadratic, fisher, nearest (1-NN in the space) or knn.")
    ] = None
    space: Annotated[str | None, typer.Option(help="dissimilarity (the default) or pseudo_euclidean.")] = None
    prototypes: Annotated[int | None, typer.Option(help="Over all classes; by default 150, or all for knn.")] = None
    selection: Annotated[
        str | None,
        typer.Option(help="random (the default), kcenters, kmedoids, farthest, modeseek, forward or editcondense."),
    ] = None
    dims: Annotated[int | None, typer.Option(help="Dimensions of the space.")] = None
    power: Annotated[float | None, typer.Option(help="Raise every dissimilarity to this power first.")] = None
    regularization: Annotated[
        float | None, typer.Option(help="Shrinkage of covariances, from 0 to 1; by default it is estimated.")
    ] = None
    k: Annotated[str | None, typer.Option("-k", help="Neighbours for knn: a count, or auto.")] = None
    measure: Annotated[
        str | None, typer.Option(help="The input holds objects, to compare with the prototypes by this measure.")
    ] = None
    param: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A parameter of the measure.")] = None

    def given(self) -> dict[str, Any]:
        """The options given, apart from those of the measure."""
        return {key: v for key, v in asdict(self).items() if v is not None and key not in ("measure", "param")}

    def made_measure(self) -> "dissim.Measure | None":
        if self.param and not self.measure:
            raise InputError("--param belongs to a measure; add --measure")
        return dissim.make_measure(self.measure, parse_settings("--param", self.param)) if self.measure else None

    def estimator(self, measure: "dissim.Measure | None", seed: int) -> Any:
        settings = self.given()
        if self.k:
            settings |= {"classifier": self.classifier or "knn", "k": int(self.k) if self.k.isdecimal() else self.k}
        takes_all = settings.get("classifier") == "knn" and self.prototypes is None
        if takes_all and self.selection not in (None, "editcondense"):
            raise InputError("knn takes all training objects as prototypes; --selection needs --prototypes too")
        return dissim.make_classifier(**settings, measure=measure or "precomputed", random_state=seed)


@command(app, long=True)
def classify(
    data: MatrixInput,
    training: Training,
    folds: Annotated[int, typer.Option(help="Folds of cross-validation; 0 with --save skips it.")] = 5,
    save: Annotated[str | None, typer.Option(metavar="MODEL.zarr", help="Train on all objects, and save.")] = None,
    model: Annotated[str | None, typer.Option(metavar="MODEL.zarr", help="Predict with a saved classifier.")] = None,
    table_file: Annotated[str | None, table_option("each prediction")] = None,
    plot: Plot = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> Output:
    """Cross-validate a classifier and save it, or predict with a saved one.

    With --measure, MATRIX is a file of objects, and the saved classifier takes such files too. Otherwise it takes the
    matrix from new objects to the training objects.
    """
    from dissim_dask.formats.output import check_plot, check_table, write_table
    from dissim_dask.learning.evaluation import Evaluation

    check_table(table_file, overwrite)
    check_plot(plot, overwrite)
    if model:
        if extra := [*training.given(), *["save"] * bool(save)]:
            raise InputError(f"--{extra[0]} is for training, and --model names a classifier that is trained already")
        ids, labels, predicted = _predict(data, model, training.made_measure())
    else:
        if not folds and (not save or table_file or plot):
            raise InputError("--folds 0 only trains: it needs --save, and has nothing for --out or --plot")
        ids, labels, predicted = _train(data, training, folds, save, seed, overwrite)
    notes = [f"Saved the classifier in {save}"] * bool(save)
    if predicted is None:
        return Output({"model": save}, notes[0])
    columns = {"id": ids, "predicted": predicted} | ({} if labels is None else {"label": labels})
    if plot and labels is None:
        raise InputError("--plot draws a confusion matrix, which needs the true classes; give --labels")
    if table_file:
        write_table(columns, table_file, overwrite)
    document = {"ids": ids, "predicted": predicted, "model": save or model}
    if labels is None:
        counts = [("predicted", "objects"), *Counter(predicted).most_common()]
        return Output(document, table(counts if table_file else [tuple(columns), *zip(ids, predicted)]))
    evaluation = Evaluation.of(labels, predicted)
    if plot:
        from dissim_dask.reports.confusion import plot_confusion
        from dissim_dask.reports.figures import save_figure

        save_figure(plot_confusion(evaluation), plot, overwrite)
    how = f"on {len(ids):,} objects" + ("" if model else f", by {folds}-fold cross-validation")
    headline = f"Error {evaluation.error:.2%} ± {evaluation.standard_error:.2%} {how}"
    return Output(asdict(evaluation) | document, "\n\n".join([headline, _confusion(evaluation), *notes]))


def _objects(data: MatrixInput, **settings: Any) -> "dissim.ObjectSet":
    """The input as objects, with an id for each."""
    from dissim_dask.matrix.axis import Axis
    from dissim_dask.measures.objects import count

    own = {field.name: getattr(data, field.name) for field in fields(Reading)}
    found = ObjectsInput(data.matrix, **own | settings).read()
    return replace(found, ids=Axis(count(found.objects), found.ids).ids)


def _training_matrix(data: MatrixInput) -> "dissim.Matrix":
    from dissim_dask.formats.plausible import AS_FEATURES

    try:
        D = data.open()
    except InputError as error:
        raise InputError(str(error).replace(AS_FEATURES, "to classify objects, add --measure")) from None
    D.check_square("training")
    return D


def _train(
    data: MatrixInput, training: Training, folds: int, save: str | None, seed: int, overwrite: bool
) -> tuple[Any, Any, Any]:
    import numpy as np

    from dissim_dask.formats.objects import same_columns
    from dissim_dask.learning.estimator import steps_of
    from dissim_dask.learning.evaluation import cross_predict
    from dissim_dask.matrix.store.groups import check_unused

    if save:
        check_unused(save, "model", overwrite)
    measure = training.made_measure()
    estimator, found = training.estimator(measure, seed), _objects(data) if measure else None
    # Making the lazy matrix names faulty objects by their ids, which a fold wouldn't know.
    D = dissim.pairwise(found.objects, None, measure, found.ids, found.labels) if found else _training_matrix(data)
    if D.labels is None:
        raise InputError(f"{data.matrix} has no labels to learn from; give --labels")
    X = found.objects if found else D
    predicted = cross_predict(estimator, X, D.labels, folds, seed) if folds else None
    if save:
        first = steps_of(estimator.fit(X, D.labels))[0]
        first.inverts_images_ = data.invert
        if found and same_columns(found):
            first.feature_names_in_ = np.array(found.columns, object)
        dissim.save_model(estimator, save, overwrite)
    return D.ids, D.labels, predicted


def _predict(data: MatrixInput, location: str, measure: "dissim.Measure | None") -> tuple[Any, Any, Any]:
    """New objects are read as the training objects were: a table's columns join by name."""
    from dissim_dask.learning.estimator import steps_of

    model = dissim.load_model(location, measure)
    if not hasattr(model, "predict"):
        raise InputError(f"{location} holds a {type(model).__name__}, which predicts nothing")
    learnt = vars(steps_of(model)[0])
    found: Any
    if "measure_" in learnt:
        keep = data.keep or list(learnt.get("feature_names_in_", ()))
        learnt.pop("feature_names_in_", None)  # The reader matches the names, and hands over a plain array.
        found = _objects(data, keep=keep, invert=data.invert or learnt.get("inverts_images_", False))
        predicted = model.predict(found.objects)
    else:
        found = data.open(rectangular=True)
        predicted = model.predict(found)
    return found.ids, found.labels if hasattr(model, "classes_") else None, predicted


def _confusion(evaluation: "Evaluation") -> str:
    names, counts = evaluation.classes, evaluation.confusion
    if len(names) <= MAX_LISTED:
        return table([["true \\ predicted", *names], *([name, *row] for name, row in zip(names, counts))])
    mistakes = sorted(((-counts[i, j], i, j) for i, j in zip(*counts.nonzero()) if i != j))[:MAX_LISTED]
    return table([("true", "predicted", "objects"), *((names[i], names[j], -n) for n, i, j in mistakes)])
