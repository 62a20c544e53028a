"""Classifiers on the papers' data: the pen-digit job beside a plain loop, and all ten NIST classes beside 1-NN."""

import tomllib
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

import dissim_dask as dissim
from benchmarks.bench_learning import plain_pseudo_euclidean
from benchmarks.harness import ROOT, Result, benchmark, best, real, scratch


def plain_learning_curves(D, labels, axes, repeats):
    """The cells of ``jobs/pendigits.toml`` as loops that share each split, prototype set and power."""
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

    rng, errors = np.random.default_rng(0), []
    for _ in range(repeats):
        drawn = np.column_stack([rng.permutation(np.flatnonzero(labels == c))[:300] for c in np.unique(labels)]).ravel()
        y, train = labels[drawn], drawn[:1000]
        errors.append(np.mean(y[D[np.ix_(drawn[1000:], train)].argmin(axis=1)] != y[1000:]))
        for size in axes["prototypes"]:
            raw = D[np.ix_(drawn, train[: 10 * size])]
            errors.append(np.mean(y[raw[1000:].argmin(axis=1)] != y[1000:]))
            for power, space in product(axes["power"], axes["space"]):
                features = raw.astype(float) ** power
                if space == "dissimilarity":
                    points = PCA(3 * size).fit(features[:1000]).transform(features)
                else:
                    points = plain_pseudo_euclidean(features, np.arange(10 * size), 3 * size)
                model = QuadraticDiscriminantAnalysis(reg_param=0.01, tol=0).fit(points[:1000], y[:1000])
                errors.append(1 - model.score(points[1000:], y[1000:]))
    return errors


@benchmark
def pen_digits():
    spec = tomllib.loads((ROOT / "jobs" / "pendigits.toml").read_text())
    digits, measure = dissim.read_objects(real("pendigits-orig.tes")), spec.pop("measure")
    D = dissim.pairwise(digits.objects, measure=measure.pop("name"), labels=digits.labels, **measure)
    repeats = spec["axes"]["repeat"]
    with scratch() as folder:
        values, found = D.to_zarr(f"{folder}/d.zarr").to_numpy(), []
        overrides = {"data.matrix": f"{folder}/d.zarr"}
        dissim.run_sweep(spec, f"{folder}/warm", overrides | {"repeat": 1})
        ours = best(lambda: found.append(dissim.run_sweep(spec, f"{folder}/timed", overrides)), 0)
    error = found[0]["error"].sel(prototypes=15, power=1, classifier="quadratic").mean("repeat")
    with threadpool_limits(1):  # NumPy's and SciPy's BLAS threads would fight, and slow the loop several times.
        theirs = best(lambda: plain_learning_curves(values, D.labels, spec["axes"], repeats), 0)
    yield Result(
        f"jobs/pendigits.toml, {repeats} repeats, from the stored matrix",
        ours,
        "scikit-learn loop",
        theirs,
        target=2,
        note="error at 15 a class: " + ", ".join(f"{e.item():.2%} {e.space.item()}" for e in error),
    )


def nist_candidates(prototypes):
    """Families of pipelines on the same prototypes. Cross-validation picks one of each."""
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import SVC

    normal, kernel = {}, {}
    for space, power in product(("dissimilarity", "pseudo_euclidean"), (0.25, 0.5, 1.0)):
        settings = {"space": space, "prototypes": prototypes, "selection": "kmedoids", "power": power}
        normal[f"linear, {space}, power {power}"] = dissim.make_classifier("linear", dims=None, **settings)
        for dims in (100, 200):
            name = f"quadratic, {space}, power {power}, {dims} dims"
            normal[name] = dissim.make_classifier("quadratic", dims=dims, **settings)
        first = dissim.make_classifier(dims=100, **settings)[0]
        kernel[f"SVC, {space}, power {power}, 100 dims"] = make_pipeline(first, SVC(C=10))
    return normal, kernel


@benchmark
def nist_ten_classes():
    """Half of each class trains. Models are chosen on that half alone, by five-fold cross-validation."""
    from sklearn.base import clone
    from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split

    digits = dissim.read_objects(real("nist_digits.npz"))
    labels, measure = digits.labels, dissim.make_measure("modified_hausdorff", {"points": "contour", "align": "box"})
    train, test = map(np.sort, train_test_split(np.arange(len(labels)), test_size=0.5, stratify=labels, random_state=0))
    known, new = digits.objects[train], digits.objects[test]
    D, folds = dissim.pairwise(known, measure=measure).to_numpy(), StratifiedKFold(5, shuffle=True, random_state=0)

    def tested(model):
        model.fit(known, labels[train])
        wrong = []
        return best(lambda: wrong.append(model.predict(new) != labels[test]), 0), wrong[0].astype(int)

    their_seconds, their_wrong = tested(dissim.make_classifier("knn", measure=measure))
    for family in nist_candidates(len(train) // 10):
        scores = {name: cross_val_score(model, D, labels[train], cv=folds).mean() for name, model in family.items()}
        name = max(scores, key=scores.get)
        model = clone(family[name])
        model[0].set_params(measure=measure)
        seconds, wrong = tested(model)
        gap = wrong - their_wrong
        yield Result(
            f"predict 5000 NIST digits from 500 prototypes ({name})",
            seconds,
            "1-NN on all 5000",
            their_seconds,
            note=f"error {wrong.mean():.2%} against {their_wrong.mean():.2%}, "
            f"a difference of {gap.mean():+.2%} ± {gap.std() / len(gap) ** 0.5:.2%}",
        )
