"""Label files and validation files, as people save them."""

import threading

import numpy as np
import pytest

import armnn_py as ann
from armnn_py import vision

NAMES = ["café", "tench, Tinca tinca", "10 Downing Street"]


def names(text, count=3, offset=0):
    return vision.parse_labels(text.encode()).names(count, offset)


@pytest.mark.parametrize(
    "form",
    [
        "{}\n{}\n{}",
        "\ufeff{}\r\n{}\r\n{}\r\n",
        "{}\r{}\r{}\r",
        "\n{}  \n\n{}\n\n {}\n\n\n",
        "0: {}\n1: {}\n2: {}\n",
        "{}\n1: {}\n{}\n",
        "0  {}\n1  {}\n2  {}\n",
        "2\t{2}\n0\t{0}\n\n1\t{1}\n",
        'Classes\nid,name\n0,{}\n1,"{}"\n2,{}\n,\n',
        '{2},2\n"{1}",1\n{0},0\n',
        "label;id\n{};0\n{};1\n{};2\n",
        'index,mid,display_name\n0,/m/09x0r,{}\n1,/m/0ytgt,"{}"\n2,/m/01h8n0,{}\n',
        "{}\n{}\n{}\n\nand a closing note\non two lines\n",
    ],
)
def test_label_forms(form):
    assert names(form.format(*NAMES)) == NAMES


def test_names_that_look_like_numbers():
    assert names("0\n1\n2") == ["0", "1", "2"]
    assert names("5 euro\n10 euro\n20 euro") == ["5 euro", "10 euro", "20 euro"]


def test_gaps_keep_later_ids():
    assert names("0 a\n2 c") == names("a\n\nc") == ["a", "", "c"]


def test_a_count_that_does_not_fit_is_named_and_can_be_shifted():
    text = "".join(f"class {index}\n" for index in range(1000))
    with pytest.raises(ann.InputError, match=r"1000 labels.*1001 classes.*--class-offset 1"):
        names(text, 1001)
    assert names(text, 1001, 1)[:2] == ["", "class 0"]
    assert names(text, 999, -1)[0] == "class 1"


@pytest.mark.parametrize(
    ("data", "count", "message"),
    [
        (b"1: a\n2: b\n3: c", 3, "ids up to 3"),
        (b"a,1\nb,2\nc,3", 3, "ids up to 3"),
        (b"0: a\n0: b\n2: c", 3, "line 2: class 0 is already named on line 1"),
        (b"a\n2: b\nc", 3, "line 2: is numbered 2"),
        (b"a\n\nc", None, "line 2: is blank"),
        (b"999999999: a", None, "line 1: .*the limit"),
        (b"a\ncaf\xe9\nc", 3, "line 2: is not UTF-8"),
        ("a\nb\nc".encode("utf-16"), 3, "line 1: is not UTF-8"),
        (b" \n", 3, "empty"),
    ],
)
def test_unclear_labels(data, count, message):
    with pytest.raises(ann.InputError, match=message):
        vision.parse_labels(data).names(count)


def validation_set(folder, text, **options):
    (folder / "list.txt").write_bytes(text.encode())
    return vision.ValidationSet(folder / "list.txt", **options)


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg 3\nsub/my cat 2.png 10",
        "\ufeffa.jpg\t3\r\n\r\nsub\\my cat 2.png\t10\r\n",
        'file,class\n"a.jpg","3"\n"sub/my cat 2.png", 10,\n,\n',
        'class,file\n3,a.jpg\n10, "sub/my cat 2.png"\n',
        "# made by a script.\n a.jpg;3.0 \nsub/my cat 2.png;10\n",
    ],
)
def test_validation_forms(tmp_path, text):
    samples = [sample[:2] for sample in validation_set(tmp_path, text)]
    assert samples == [(tmp_path / "a.jpg", 3), (tmp_path / "sub/my cat 2.png", 10)]


@pytest.mark.parametrize(("span", "ids"), [((1, 2), [1, 2]), ((3, 3), [3]), ((2, 2**32 - 1), [2, 3])])
def test_range_includes_both_ends(tmp_path, span, ids):
    samples = validation_set(tmp_path, "a 0\n\nb 1\nc 2\nd 3\n", range=span)
    assert [sample.class_id for sample in samples] == ids
    assert len(samples) == len(ids)


@pytest.mark.parametrize(
    ("text", "span", "message"),
    [
        ("a.jpg 1\nb.jpg\n", (0, None), "line 2: is 'b.jpg'"),
        ("a.jpg -1\n", (0, None), "line 1"),
        ("a.jpg 1\n", (1, 0), "start <= end"),
        ("a.jpg 1\n", (1, 5), "lists 1 samples"),
    ],
)
def test_bad_validation_files(tmp_path, text, span, message):
    with pytest.raises(ann.InputError, match=message):
        validation_set(tmp_path, text, range=span)


def test_accuracy_counts_ranks_and_breaks_ties_by_id(tmp_path):
    samples = validation_set(tmp_path, "".join(f"list.txt {id}\n" for id in (2, 2, 3, 1, 4, 5, 6)))
    result = vision.evaluate(lambda path: np.array([0, 1, 5, 5, 0, 0, 0], np.uint8), lambda x: x, samples)
    assert (result.count, result.top1, result.top5) == (7, 2, 5)


def test_reading_overlaps_scoring_but_stays_near(tmp_path):
    reads, leads, third_read = [], [], threading.Event()

    def read(path):
        reads.append(path)
        if len(reads) >= 3:
            third_read.set()
        return np.ones(2)

    def score(array):
        assert third_read.wait(600)
        leads.append(len(reads) - len(leads))
        return array

    vision.evaluate(read, score, validation_set(tmp_path, "list.txt 0\n" * 200))
    assert len(leads) == 200
    assert max(leads) < 16


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gone.png 0", "cannot read .*gone.png"),
        ("a\0.png 0", "cannot read .*null character"),
        ("list.txt 2", "class id is 2"),
    ],
)
def test_a_late_fault_is_found_at_the_start(tmp_path, line, message):
    seen = []
    samples = validation_set(tmp_path, "list.txt 0\n" * 99 + line)
    with pytest.raises(ann.Error, match=f"line 100: {message}"):
        vision.evaluate(lambda path: np.ones(2), lambda x: x, samples, seen.append)
    assert len(seen) == 1
