"""Objects and labels from tables."""

import numpy as np
import pandas
import pytest
from numpy.testing import assert_array_equal

from dissim_dask import InputError, open_matrix, read_labels, read_objects

CLEAN = "id,species,length,width\n007,oak,9.5,4\n008,ash,7.25,1200.5\n009,ash,-3,2\n"
VALUES = [[9.5, 4], [7.25, 1200.5], [-3, 2]]
SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "thousands with points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands with spaces": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1\xa0200"),
    "thousands with commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "capitals": CLEAN.replace("id,species", "ID,Species "),
    "title": "\ufeffLeaves, measured in May, in cm\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "groups above the header": ",,size,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "no header": CLEAN.partition("\n")[2],
    "NumPy's header": "# " + CLEAN,
    "no corner": CLEAN[3:],
    "QIIME": "#SampleID\tspecies\tlength\twidth\n#q2:types\tcategorical\tnumeric\tnumeric\n"
    + CLEAN.partition("\n")[2].replace(",", "\t"),
    "ids last": "length,width,class,leaf_id\n9.5,4,oak,007\n7.25,1200.5,ash,008\n-3,2,ash,009\n",
    "notes": 'id,species,length,width,notes\n007,oak,9.5,4,"torn,\n""old"""\n008,ash,7.25,1200.5,\n009,ash,-3,2,\n',
    "empty notes": CLEAN.replace("\n", ",\n").replace("width,", "width,notes"),
}


def described(found):
    return tuple(
        None if part is None else np.asarray(part).tolist() for part in (found.objects, found.ids, found.labels)
    )


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_every_way_of_saving_gives_the_same_objects(saved, text):
    assert described(read_objects(saved(text, "leaves.txt"))) == (VALUES, ["007", "008", "009"], ["oak", "ash", "ash"])


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1,2\n3,4\n5,7\n", {}, ([[1, 2], [3, 4], [5, 7]], None, None)),
        ("1,2,3\n2,1,5\n3,4,1\n1,1,2\n", {}, ([[1, 2, 3], [2, 1, 5], [3, 4, 1], [1, 1, 2]], None, None)),
        ("3\n5\n7\n", {}, ([[3], [5], [7]], None, None)),
        ("x\n3\n5\n", {}, ([[3], [5]], None, None)),
        ("x,y\n3,4\n", {}, ([[3, 4]], None, None)),
        ("1.5,a\n2.5,b\n3.5,a\n", {}, ([[1.5], [2.5], [3.5]], None, ["a", "b", "a"])),
        ("x,y,\n1,2,a\n3,4,b\n5,6,a\n", {}, ([[1, 2], [3, 4], [5, 6]], None, ["a", "b", "a"])),
        (",x\n0,3\n1,4\n", {}, ([[3], [4]], ["0", "1"], None)),
        ("Sample,850,852\ns1,3,4\ns2,5,6\n", {}, ([[3, 4], [5, 6]], ["s1", "s2"], None)),
        ("x,label\n3,10\n4,2\n", {}, ([[3], [4]], None, [10, 2])),
        ("x,label\n3,\n4,\n", {}, ([[3], [4]], None, None)),
        ("x,y\nTRUE,false\nFalse,True\n", {"format": "features"}, ([[1, 0], [0, 1]], None, None)),
        ("x,target\n3,0\n4,1\n", {"labels": "Target"}, ([[3], [4]], None, [0, 1])),
        ("x,y,z\n1,2,3\n4,5,6\n", {"drop": "y", "id_column": "z"}, ([[1], [4]], ["3", "6"], None)),
        ("x,y,z\n1,2,3\n4,5,6\n", {"keep": ["z", "x"]}, ([[3, 1], [6, 4]], None, None)),
        ("1,2,3\n4,5,6\n", {"labels": "3"}, ([[1, 2], [4, 5]], None, [3, 6])),
        ("0,1\n0.5,0.25\n0.1,0.2\n", {"header": True, "format": "features"}, ([[0.5, 0.25], [0.1, 0.2]], None, None)),
        ("id,word,class\na,kitten,x\nb,sitting,y\n", {}, (["kitten", "sitting"], ["a", "b"], ["x", "y"])),
        ("id,word,n\na,kitten,1\nb,sitting,2\n", {"key": "word"}, (["kitten", "sitting"], ["a", "b"], None)),
        ("kitten\nsitting\nmitten\n", {}, (["kitten", "sitting", "mitten"], None, None)),
        (",a,b\na,0,1\nb,1,0\n", {"format": "features"}, ([[0, 1], [1, 0]], ["a", "b"], None)),
        ("x,class\n1,Oak\n2,oak\n3,NA\n", {"exact_labels": True}, ([[1], [2], [3]], None, ["Oak", "oak", "NA"])),
    ],
)
def test_the_roles_of_columns(saved, text, options, expected):
    assert described(read_objects(saved(text), **options)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("7.25", ""), "line 3, column 'length': the value is missing"),
        (CLEAN.replace("9.5", "NA"), "line 2, column 'length': the value is missing"),
        (CLEAN.replace("9.5", "#DIV/0!"), "line 2, column 'length': '#DIV/0!' is not a number"),
        (CLEAN.replace("-3", "(3)"), r"line 4, column 'length': '\(3\)' is not a number"),
        (CLEAN.replace("width\n", "width\n,,cm,cm\n"), "line 2.*units"),
        (CLEAN.replace(",4\n", "\n"), "line 2: it has 3 cells"),
        (CLEAN.replace("009", "007"), "line 4: the id '007' is on line 2 too"),
        (CLEAN.replace("009,ash", "009,Ash"), "'ash' and 'Ash'.*--exact-labels"),
        (CLEAN + "Total,,13.75,1206.5\n", "line 5: it holds the totals"),
        ("1,2,3\n4,5\n6,7,8\n9,1,2\n", "line 2: it has 2 cells"),
        ("1,2\n3,4,5\n6,7,8\n9,1,2\n", "line 1: it has 2 cells"),
        (",3.5\n4.9,3\n4.7,3.2\n", "line 1, column '1': the value is missing"),
        ("x,share\n1,5%\n2,7%\n", "'5%' is not a number"),
        ("x,y\n" + "1,\n" * 300 + "2,3\n", "'y'.*lacks its first values"),
        ("x;y\n" + "1;2\n" * 300 + "2;3,125\n", "line 302.*--decimal"),
        ("x\n1,5\n2,5\n3,25\n", "line 2|decimal"),
        ("x,target\n3,0\n4,1\n", "could be a feature or the labels"),
        ("0,1\n0.5,0.25\n0.1,0.2\n", "--header or --no-header"),
        ("1,2,3,4,5,6,7,8\n3,1,4,1,5,9,2,6\n", "--header or --no-header"),
        ("850,852,854,fat\n3,1,4,1\n5,9,2,6\n", "line 1.*add --header"),
        ("id,length\n", "header and no rows"),
        ("id,word,other\na,b,c\nd,e,f\n", "--key"),
        (",a,b\na,0,1\nb,1,0\n", "looks like a matrix"),
        ("0,1,2\n1,0,1\n2,1,0\n", "looks like a matrix"),
        ("a,b,1\na,c,2\nb,c,3\n", "looks like a matrix"),
        ("1,2,.1\n1,3,.2\n1,4,.3\n2,3,.4\n2,4,.5\n3,4,.6\n", "looks like a matrix"),
        ("7,0,1,2\n8,1,0,1\n9,2,1,0\n", "looks like a matrix"),
        ("3\na\nb 1\nc 2 3\n", "looks like a matrix"),
    ],
)
def test_refusals_name_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_objects(saved(text))


def test_files_are_joined_by_the_names_of_their_columns(saved, tmp_path):
    saved("id,x,y\na,1,2\n", "part-2.csv")
    saved("y;id;x\n4;b;3\n", "part-10.csv")
    assert described(read_objects(tmp_path / "part-*.csv")) == ([[1, 2], [3, 4]], ["a", "b"], None)
    saved("id,x,z\nc,5,6\n", "part-11.csv")
    with pytest.raises(InputError, match=r"part-11\.csv has no column 'y'"):
        read_objects(tmp_path / "part-*.csv")


def test_spectra_in_a_sheet(workbook):
    rows = [["Spectra"], [], ["Sample", "Class", 850, 852.5], ["007", "lean", 0.1 + 0.2, 4], [8, "fat", 1.234, 2]]
    found = read_objects(workbook(Data=rows))
    assert (found.ids.tolist(), found.labels.tolist(), found.columns) == (
        ["007", "8"],
        ["lean", "fat"],
        ("850", "852.5"),
    )
    np.testing.assert_allclose(found.objects, [[0.3, 4], [1.234, 2]], 1e-15)


def test_a_sheet_with_a_stray_cell_far_away_is_refused(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="XFD1048576, past the limit"):
        read_objects(tmp_path / "far.xlsx")


def test_parquet_keeps_types_and_the_index(tmp_path):
    frame = pandas.DataFrame({"x": np.float32([1, 2]), "y": np.float32([3, 5]), "label": [4, 7]}, ["001", "1"])
    frame.to_parquet(tmp_path / "t.parquet")
    found = read_objects(tmp_path / "t.parquet")
    assert described(found) == ([[1, 3], [2, 5]], ["001", "1"], [4, 7])
    assert found.objects.dtype == np.float32


def test_parquet_lists_are_vectors_or_series(tmp_path):
    frame = pandas.DataFrame({"id": ["a", "b"], "embedding": [[1.0, 2.0], [3.0, 4.0]], "year": [2001, 2002]})
    frame.to_parquet(tmp_path / "t.parquet")
    assert described(read_objects(tmp_path / "t.parquet")) == ([[1, 2], [3, 4]], ["a", "b"], None)
    frame.assign(embedding=[[1.0], [2.0, 3.0]]).to_parquet(tmp_path / "t.parquet")
    assert [item.tolist() for item in read_objects(tmp_path / "t.parquet").objects] == [[1], [2, 3]]


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        (
            "id,site\n001,gut\n1,palm\n1.10,gut\nNA,palm\n",
            None,
            {"001": "gut", "1": "palm", "1.10": "gut", "NA": "palm"},
        ),
        ("a\t1\nb\t2\n", None, {"a": 1, "b": 2}),
        ("a gut\nb palm\n", None, {"a": "gut", "b": "palm"}),
        ("a,day 1\nb,day 2\n", None, {"a": "day 1", "b": "day 2"}),
        ("Sites\n\nplot;site;soil\na;gut;x\nb;left palm;y\n", "SITE", {"a": "gut", "b": "left palm"}),
        ("site\tsoil\na\tgut\tx\nb\tpalm\ty\n", "site", {"a": "gut", "b": "palm"}),
        ("class,name\nx,a\ny,b\n", None, {"a": "x", "b": "y"}),
        ("id,site\na,Ze\u0301\nb,Z\xe9\n", None, {"a": "Z\xe9", "b": "Z\xe9"}),
        ("3\n1\n3\n", None, [3, 1, 3]),
        ("label\nx\ny\n", None, ["x", "y"]),
        ("site\nx\ny\nx\ny\n", None, ["x", "y", "x", "y"]),
        ("target\ndecoy\ntarget\n", None, ["target", "decoy", "target"]),
        ("left palm\nright palm\nleft palm\n", None, ["left palm", "right palm", "left palm"]),
        ("gut\ngut\nleft palm\nleft palm\ntongue\n", None, ["gut", "gut", "left palm", "left palm", "tongue"]),
    ],
)
def test_label_files(saved, text, column, expected):
    labels = read_labels(saved(text, "labels.txt"), column)
    assert (labels if isinstance(labels, dict) else labels.tolist()) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,site,soil\na,x,y\nb,x,y\n", "'site', 'soil'.*--label-column"),
        ("id,site\na,x\nb,y\na,z\n", "'a' two labels"),
        ("id,site\na,x\nc,y\n", "none for 'b'"),
        ("id,site\na,x\nb,\n", "no label: 'b'"),
        ("id,site\na,x\nb,NA\n", "label of 'b' is 'NA'"),
        ("x\ny\nz\n", "one label for each of the 2"),
    ],
)
def test_labels_that_dont_fit(saved, text, message):
    with pytest.raises(InputError, match=message):
        open_matrix(saved(",a,b\na,0,1\nb,1,0\n"), labels=saved(text, "labels.csv"))


def test_text_keeps_every_bit(saved, rng):
    values = rng.standard_normal((50, 4)) * 10.0 ** rng.integers(-300, 300, (50, 4))
    assert_array_equal(
        read_objects(saved("\n".join(",".join(map(repr, row)) for row in values.tolist()))).objects, values
    )


@pytest.mark.parametrize("name", ["{}", "{}.5 nm", "X{}", "{:.2E}", "{} cm-1"])
def test_a_measurement_beside_a_spectrum_is_not_taken_for_a_wavelength(tmp_path, rng, name):
    values, path = rng.random((5, 13)), tmp_path / "meat.csv"
    header = ",".join(["Fat %", *map(name.format, range(850, 862))])
    path.write_text("\n".join([f"id,{header}", *(",".join([f"m{i}", *map(str, row)]) for i, row in enumerate(values))]))
    with pytest.raises(InputError, match="except for 'Fat %'"):
        read_objects(path)
    assert np.array_equal(read_objects(path, drop="Fat %").objects, values[:, 1:])
    assert np.array_equal(read_objects(path, format="features").objects, values)


def test_a_wavelength_is_found_by_its_value_and_never_by_position(tmp_path):
    (tmp_path / "s.csv").write_text("id,1.0,3.50,5.0\na,10,20,30\nb,11,22,35\n")
    assert read_objects(tmp_path / "s.csv", keep=["3.5", "1"]).objects.tolist() == [[20, 10], [22, 11]]
    with pytest.raises(InputError, match="no column '2'"):
        read_objects(tmp_path / "s.csv", keep=["2"])
