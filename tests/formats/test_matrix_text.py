"""Matrices in text and spreadsheets, as people and their programs save them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import dissim_dask as dissim
from dissim_dask import InputError, open_matrix

VALUES = [[0, 1.5, 2, 4], [1.5, 0, 3, 5], [2, 3, 0, 6.25], [4, 5, 6.25, 0]]
CLEAN = ",a,b,c,d\na,0,1.5,2,4\nb,1.5,0,3,5\nc,2,3,0,6.25\nd,4,5,6.25,0\n"
BODY = CLEAN.partition("\n")[2]
LONG = "a b 1.5\na c 2\na d 4\nb c 3\nb d 5\nc d 6.25\n"
SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("6.25", '"6,25"'),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n") + ",,,,\n",
    "title": "Distances, in km\n\n" + CLEAN,
    "padded title": "Distances,,,,\n,,,,\n" + CLEAN,
    "long title over spaces": "The distances between the four of them in km\n" + CLEAN.replace(",", " "),
    "details": "Exported:,2024-01-01\nRows:,4\n\n" + CLEAN,
    "comments": "# made by hand\n#today\n" + CLEAN + "# end\n",
    "corner": "town" + CLEAN,
    "R write.table": '"a" "b" "c" "d"\n"a" 0 1.5 2 4\n"b" 1.5 0 3 5\n"c" 2 3 0 6.25\n"d" 4 5 6.25 0\n',
    "R write.csv": '"","a","b","c","d"\n"a",0,1.5,2,4\n"b",1.5,0,3,5\n"c",2,3,0,6.25\n"d",4,5,6.25,0\n',
    "no corner": CLEAN[1:].replace(",", "\t"),
    "no header": BODY,
    "no row ids": "a,b,c,d\n0,1.5,2,4\n1.5,0,3,5\n2,3,0,6.25\n4,5,6.25,0",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "space after separators": CLEAN.replace(",", ", "),
    "empty first column": "," + CLEAN.replace("\n", "\n,"),
    "header in capitals": ",A,B,C,D\n" + BODY,
    "columns in another order": ",d,c,b,a\na,4,2,1.5,0\nb,5,3,0,1.5\nc,6.25,0,3,2\nd,0,6.25,5,4\n",
    "ids last": "d,c,b,a,\n4,2,1.5,0,a\n5,3,0,1.5,b\n6.25,0,3,2,c\n0,6.25,5,4,d\n",
    "remarks": CLEAN.replace("\n", ",seen\n"),
    "lower triangle": ",a,b,c,d\na,0,,,\nb,1.5,0,,\nc,2,3,0,\nd,4,5,6.25,0\n",
    "lower triangle cut short": ",a,b,c,d\na\nb,1.5\nc,2,3\nd,4,5,6.25\n",
    "upper triangle": ",a,b,c,d\na,-,1.5,2,4\nb,,-,3,5\nc,,,-,6.25\nd,,,,-\n",
    "phylip": "  4\n" + BODY.replace(",", " "),
    "phylip with a title": "Four towns\n\n4\n" + BODY.replace(",", "\t"),
    "phylip lower": "4\na\nb 1.5\nc 2 3\nd 4 5 6.25\n",
    "phylip lower with diagonal": "4\na 0\nb 1.5 0\nc 2 3 0\nd 4 5 6.25 0\n",
    "phylip upper": "4\na 1.5 2 4\nb 3 5\nc 6.25\nd\n",
    "phylip wrapped": "4\na 0 1.5 2\n 4\nb 1.5 0 3\n 5\nc 2 3 0\n 6.25\nd 4 5 6.25\n 0\n",
    "phylip with decimal commas": "4\na\nb 1,5\nc 2 3\nd 4 5 6,25\n",
    "long": LONG,
    "long with a header": "first,second,km\n" + LONG.replace(" ", ","),
    "long by column": "b a 1.5\nc a 2\nc b 3\nd a 4\nd b 5\nd c 6.25\n",
    "long with repeats and a diagonal": "a a 0\n" + LONG + "d c 6.25\n",
    "long with R's row names": '"","Var1","Var2","value"\n'
    + "".join(f'"{i}",{line.replace(" ", ",")}\n' for i, line in enumerate(LONG.splitlines(), 1)),
}


@pytest.mark.parametrize("name", ["m.txt", "m.csv.gz"])
@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_every_way_of_saving_gives_the_same_matrix(saved, text, name):
    D = open_matrix(saved(text, name))
    assert (D.ids.tolist(), D.to_numpy().tolist()) == (list("abcd"), VALUES)
    assert D.symmetric


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("0 1 2\n1 0 1\n2 1 0\n", "012"),
        ("0,1,2\n0,1,2\n1,0,1\n2,1,0\n", "012"),
        (",7,8,9\n7,0,1,2\n8,1,0,1\n9,2,1,0\n", "789"),
        ("plot,7,8,9\n7,0,1,2\n8,1,0,1\n9,2,1,0\n", "789"),
        ("7 8 9\n7 0 1 2\n8 1 0 1\n9 2 1 0\n", "789"),
        ("7,0,1,2\n8,1,0,1\n9,2,1,0\n", "789"),
        ("3\n7\n8 1\n9 2 1\n", "789"),
        ("7 8 1\n7 9 2\n8 9 1\n", "789"),
        ("i,j,d\n7,8,1\n7,9,2\n8,9,1\n", "789"),
    ],
)
def test_ids_that_are_numbers(saved, text, ids):
    D = open_matrix(saved(text, "m.txt"))
    assert (D.ids.tolist(), D.to_numpy().tolist()) == (list(ids), [[0, 1, 2], [1, 0, 1], [2, 1, 0]])


@pytest.mark.parametrize(
    "text", [",a,b\na,0,1\nb,7,0\n", "a b\na 0 1\nb 7 0\n", "a,0,1\nb,7,0\n", "a b 1\nb a 7\n", "2\na 0 1\nb 7 0\n"]
)
def test_two_objects_and_direction(saved, text):
    D = open_matrix(saved(text, "m.txt"))
    assert (D.ids.tolist(), D.to_numpy().tolist()) == (["a", "b"], [[0, 1], [7, 0]])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("3\nHomo sap  0 1 2\nPan 1     1 0 1\nSalmonella2 1 0\n", ["Homo sap", "Pan 1", "Salmonella"]),
        ("3\nHomo sapiens 1\t0\t1\t2\nPan\t1\t0\t1\nx y\t2\t1\t0\n", ["Homo sapiens 1", "Pan", "x y"]),
        ("X1.a,b.c,d\n1 a,0,1,2\nb-c,1,0,1\nd,2,1,0\n", ["1 a", "b-c", "d"]),
        (',"a,1","b\n2",#3\n"a,1",0,1,2\n"b\n2",1,0,1\n#3,2,1,0\n', ["a,1", "b\n2", "#3"]),
        (",id,class,name\nid,0,1,2\nclass,1,0,1\nname,2,1,0\n", ["id", "class", "name"]),
    ],
)
def test_awkward_names(saved, text, ids):
    D = open_matrix(saved(text, "m.txt"))
    assert (D.ids.tolist(), D.to_numpy().tolist()) == (ids, [[0, 1, 2], [1, 0, 1], [2, 1, 0]])


def test_lower_phylip_and_the_condensed_form_order_pairs_differently(saved):
    assert open_matrix(saved("4\na\nb 1\nc 2 3\nd 4 5 6\n", "m.phy"))[0, 3] == 4
    assert open_matrix(saved("1\n2\n3\n4\n5\n6\n", "m.txt"), format="condensed")[0, 3] == 3


def test_an_absent_pair_is_not_zero(saved):
    path = saved("a b 0\na c 0.2\n", "m.dist")
    with pytest.raises(InputError, match=r"'b', 'c'.*--fill"):
        open_matrix(path)
    assert_array_equal(open_matrix(path, fill=1), [[0, 0, 0.2], [0, 0, 1], [0.2, 1, 0]])


def test_a_value_column_is_chosen_among_several(saved):
    path = saved("a\tb\t0.1\t1e-9\t5/10\na\tc\t0.2\t1e-8\t4/10\nb\tc\t0.3\t1e-7\t3/10\n", "mash.tsv")
    assert open_matrix(path, format="long")["b", "c"] == 0.3
    assert open_matrix(path, key="4")["b", "c"] == 1e-7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("c,2,3,0,6.25", "c,2,3,0"), "line 4: it has 4 cells, and the header on line 1 has 5"),
        ("\n\n" + CLEAN.replace("b,1.5,0,3,5", "b,1.5,0,3,5,9"), "line 5: it has 6 cells"),
        (CLEAN.replace("\nc,", "\na,"), "line 4: the id 'a' is on line 2 too"),
        (CLEAN.replace(",c,", ",a,"), "line 1: the id 'a' repeats"),
        (CLEAN.replace("\nc,", "\nx,"), "line 4: the row id 'x' is not among the column ids"),
        (CLEAN.rpartition("d,4")[0], "line 4: the rows end here.*'d'"),
        (CLEAN + "Total,7.5,9.5,11.25,15.25\n", "line 6: the row id 'Total'"),
        (CLEAN.replace("0,3,5", "0,about 3,5"), "line 3, column 'c': 'about 3' is not a number"),
        (CLEAN.replace("0,3,5", "0,inf,5"), "line 3, column 'c': the value is infinite"),
        (CLEAN.replace("6.25", "NA"), "line 4: there is no value for the pair 'c', 'd'"),
        (CLEAN.replace("a,0,1.5,2", "a,0,1.5,"), "line 2: there is no value for the pair 'a', 'c'"),
        (LONG + "b a 9\n", "no value for the pair 'c', 'a'"),
        (CLEAN.replace("\nc,", '\n"c,'), "line 4: a quote"),
        (";a;b\na;0;1,234\nb;1,234;0\n", "1,234.*--decimal"),
        ("4\na\nb 1\nc 2\nd 4 5 6\n", "line 4: the row of 'c' doesn't have the 2 values"),
        ("4\na\nb 1\nc 2 3\n", "ends after 3 of the 4 rows"),
        ("2\na\nb 1\nc 2 3\n", "line 4: there are more rows"),
        ("3\na 0 1 2\nb 1 0 1\na 2 1 0\n", "line 4: the id 'a' is on line 2 too"),
        ("3\na 0 1 2\nb 1 0 1\nc 2 x 0\n", "line 4: 'x' is not a number"),
        ("999999999\na 0 1\n", "can't hold 999,999,999 objects"),
        (LONG + "a b 9\n", "line [17]: its pair is listed elsewhere"),
        ("".join(f"s{i} s{i + 1} 1\n" for i in range(3000)), "3,000 values for 3,001 objects"),
        ("id,x,y\na,1,2\nb,3,4\nc,5,7\n", "looks like features"),
        ("id,x,y\na,1,2\nb,3,4\n", "if these are features"),
        ("id,kind,x\na,oak,2\nb,ash,4\nc,oak,1\n", "looks like features"),
        ("5.1,3.5,1.4\n4.9,3.0,1.4\n4.7,3.2,1.3\n", "looks like features"),
        ("1,2,3\n2,1,5\n3,4,1\n1,1,2\n2,2,9\n", "looks like features|no value for the pair"),
        (",a,b\na,1,0.2\nb,0.2,1\n", "looks like similarities"),
        (">a\nACGT\n", "not a matrix"),
        (",a,b\n", "header and no rows|looks like features"),
        ("", "is empty"),
        ("\n\n", "is empty"),
        (CLEAN.replace("a", "é").encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
    ],
)
def test_refusals_name_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        open_matrix(saved(text, "m.txt"))


def test_a_triangle_over_zeros_is_mirrored_on_request(saved):
    path = saved("0,0,0\n1,0,0\n2,3,0\n")
    with pytest.raises(InputError, match="--format triangle"):
        open_matrix(path)
    assert_array_equal(open_matrix(path, format="triangle"), [[0, 1, 2], [1, 0, 3], [2, 3, 0]])
    assert open_matrix(path, format="square")[0, 1] == 0


def test_options_settle_what_is_ambiguous(saved):
    path = saved(";a;b\na;0;1,234\nb;1,234;0\n")
    assert [open_matrix(path, decimal=mark)[0, 1] for mark in ",."] == [1.234, 1234]
    assert open_matrix(saved(CLEAN.replace("a", "é").encode("utf-16")), encoding="utf-16").ids[0] == "é"


@pytest.mark.parametrize("text", [",p,q,r\na,1,2,3\nb,4,5,6\n", "a p 1\na q 2\na r 3\nb p 4\nb q 5\nb r 6\n"])
def test_rectangular_matrices_are_read_on_request(saved, text):
    with pytest.raises(InputError, match="--format rectangular"):
        open_matrix(saved(text, "m.txt"))
    D = open_matrix(saved(text, "m.txt"), format="rectangular")
    assert (D.ids.tolist(), D.column_ids.tolist()) == (["a", "b"], ["p", "q", "r"])
    assert_array_equal(D, [[1, 2, 3], [4, 5, 6]])


def test_a_sheet_with_a_title_and_a_column_of_labels(workbook):
    rows = [[None, name, kind, *row] for name, kind, row in zip(["001", 1, "1.10", 1.1], "xxyy", VALUES)]
    header = [None, None, "class", "001", 1, "1.10", 1.1]
    D = open_matrix(workbook(Notes=[["Read me"]], Data=[["Distances"], [], header, *rows]))
    assert (D.ids.tolist(), D.labels.tolist()) == (["001", "1", "1.10", "1.1"], list("xxyy"))
    assert_array_equal(D, VALUES)


def test_one_of_several_sheets_must_be_named(workbook):
    path = workbook(Road=[[0, 1], [1, 0]], Rail=[[], [0, 2], [2, "soon"]], Air=[[0, 3], [3, 0]])
    with pytest.raises(InputError, match=r"'Road', 'Rail', 'Air'.*--sheet"):
        open_matrix(path)
    assert open_matrix(path, sheet="air")[0, 1] == 3
    with pytest.raises(InputError, match="row 3, column '2': 'soon'"):
        open_matrix(path, sheet="Rail")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("one-minus", 0.75), ("max-minus", 0.75), ("neg-log", np.log(4)), ("gram", np.sqrt(1.5))],
)
def test_similarities_convert_on_request(saved, rule, expected):
    D = open_matrix(saved(",a,b\na,1,0.25\nb,0.25,1\n"), similarity=rule)
    assert_allclose(D, [[0, expected], [expected, 0]])


def test_similarities_without_a_diagonal(saved):
    path = saved("a b 80\na c 20\nb c 50\n", "m.txt")
    assert_array_equal(open_matrix(path, similarity="max-minus"), [[0, 0, 60], [0, 0, 30], [60, 30, 0]])
    with pytest.raises(InputError, match="negative by one-minus"):
        open_matrix(path, similarity="one-minus").to_numpy()
    with pytest.raises(InputError, match="similarity to itself"):
        open_matrix(path, similarity="gram")


def test_labels_join_by_id(saved):
    matrix = saved(",a,b,c,d\na,0,1,10,11\nb,1,0,9,10\nc,10,9,0,1\nd,11,10,1,0\n")
    D = open_matrix(matrix, labels=saved("id,group\na,x\nc,y\nb,x\nd,y\nextra,NA\n", "groups.csv"))
    assert dissim.permanova(D, D.labels, permutations=9).statistic == pytest.approx(200)


def test_a_fault_far_into_a_file_has_its_line(saved):
    rows = [f'"s,{i}",' + ",".join(["0.123456789"] * 700) for i in range(700)]
    rows[650] += "x"
    with pytest.raises(InputError, match="line 1301, column '701'"):
        open_matrix(saved("\n\n".join(rows)))
