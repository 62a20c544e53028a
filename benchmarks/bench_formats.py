"""Reading and writing files, beside the readers that users have now."""

from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform

import dissim_dask as dissim
from benchmarks.harness import SIZES, Result, benchmark, best, dissim_command, real, run, scratch, vectors, versus


def distances(n, digits=None):
    values = squareform(pdist(vectors(n, 8, np.float64)))
    return dissim.as_matrix(values if digits is None else values.round(digits), [f"s{i}" for i in range(n)])


@benchmark
def read_text_matrices():
    import skbio

    layouts = [("m.tsv", None, "lsmat"), ("m.phy", None, "phylip_dm"), ("lower.phy", "phylip-lower", "phylip_dm")]
    for n, digits, kinds in [(200, None, layouts[:1]), (2000, None, layouts), (2000, 6, layouts[:1])]:
        with scratch() as folder:
            for name, layout, theirs in kinds:
                path = Path(folder, name)
                layout = dissim.export_matrix(distances(n, digits), path, layout)
                yield Result(
                    f"read {layout} text, n = {n}, {digits or 'all'} digits",
                    best(lambda path=path: dissim.open_matrix(path).symmetric),
                    "scikit-bio",
                    best(lambda path=path, theirs=theirs: skbio.DistanceMatrix.read(path, format=theirs)),
                    target=2 if n > 200 else 1,
                )


@benchmark
def read_long_form():
    import pandas

    def pivoted(path):
        pairs = pandas.read_csv(path, dtype={"row": str, "column": str}, float_precision="round_trip")
        return pairs.pivot(index="row", columns="column", values="dissimilarity")

    with scratch() as folder:
        dissim.export_matrix(distances(2000), path := Path(folder, "m.csv"), "long")
        ours, theirs = best(lambda: dissim.open_matrix(path)), best(lambda: pivoted(path))
        yield Result("read long form, n = 2000", ours, "pandas read_csv and pivot", theirs)


@benchmark
def write_text_matrices():
    import skbio

    D = distances(1000)
    peer = skbio.DistanceMatrix(D.to_numpy(), D.ids)
    with scratch() as folder:
        ours = best(lambda: dissim.export_matrix(D, Path(folder, "ours.tsv"), overwrite=True))
        yield Result("write square text, n = 1000", ours, "scikit-bio", best(lambda: peer.write(f"{folder}/peer.tsv")))


@benchmark
def read_feature_tables():
    import pandas

    for n, k in [(200_000, 16), (500, 5000)]:
        with scratch() as folder:
            frame = pandas.DataFrame(vectors(n, k), [f"s{i}" for i in range(n)], [f"x{j}" for j in range(k)])
            frame.to_csv(path := Path(folder, "x.csv"))
            yield Result(
                f"read CSV features, {n} x {k}",
                best(lambda path=path: dissim.read_objects(path)),
                "pandas, correctly rounded",
                best(lambda path=path: pandas.read_csv(path, index_col=0, float_precision="round_trip")),
            )


@benchmark
def read_label_tables():
    import pandas

    for n in SIZES:
        with scratch() as folder:
            path = Path(folder, "metadata.tsv")
            path.write_text("#SampleID\tsite\tday\n" + "".join(f"s{i}\tsite {i % 7}\t{i % 90}\n" for i in range(n)))
            yield versus(
                f"read_labels, {n:,} rows",
                lambda: dissim.read_labels(path, "site"),
                "pandas",
                lambda: pandas.read_csv(path, sep="\t", index_col=0, dtype=str)["site"].to_dict(),
            )


@benchmark
def read_images():
    import zipfile

    import skimage.io

    def one_by_one(path):
        with zipfile.ZipFile(path) as archive:
            return [skimage.io.imread(archive.open(name)) for name in archive.namelist() if name.endswith(".png")]

    path = real("mpeg7_partB.zip")
    ours, theirs = best(lambda: dissim.read_objects(path)), best(lambda: one_by_one(path))
    yield Result("read 1400 zipped silhouettes", ours, "scikit-image imread", theirs)


@benchmark
def import_in_bounded_memory(n=10_000):
    with scratch() as folder:
        D = dissim.pairwise(vectors(n, 8, np.float64))
        dissim.export_matrix(D, path := Path(folder, "m.tsv"))
        seconds, peak, _ = dissim_command("import", path, Path(folder, "m.zarr"))
        theirs, their_peak, _ = run("-c", f"import skbio; skbio.DistanceMatrix.read({str(path)!r})")
        note = f"peak memory {peak / 1e6:.0f} MB against {their_peak / 1e6:.0f} MB"
        yield Result(f"dissim import of text, n = {n}", seconds, "scikit-bio, reading only", theirs, note=note)
