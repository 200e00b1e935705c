"""The checker accepts what the contract allows, and nothing just past it."""

import numpy as np
import pytest

import armnn_py as ann
from tests.models import contract
from tests.models.samples import random_input
from tests.recurrent import models


def holds(check, *arguments):
    try:
        check(*arguments)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize(("factor", "verdict"), [(1.00009, True), (1.00011, False), (np.nan, False)])
def test_float(factor, verdict):
    expected = np.array([1, -2, 3, np.inf], np.float32)
    assert holds(contract.assert_float_close, expected * np.float32(factor), expected, "y") == verdict


@pytest.mark.parametrize(
    ("found", "reference", "verdict"),
    [
        ([1, 0, 0], [0, 0, 0], True),
        ([1, 1, 0], [0, 0, 0], False),
        ([5, 5, 5], [2, 2, 2], True),
        ([-4] * 3, [2] * 3, False),
    ],
)
def test_spread(found, reference, verdict):
    arrays = (np.array(values, np.int8) for values in (found, [0, 0, 0], reference))
    assert holds(contract.assert_within_spread, *arrays, "y") == verdict


@pytest.mark.parametrize(("wrong", "verdict"), [(3, True), (4, False)])
def test_share_of_equal_indices(wrong, verdict):
    places = np.arange(20)
    assert holds(contract.assert_share_equal, places < wrong, places < 0, places > 17, "y") == verdict


@pytest.mark.parametrize(
    ("right", "label", "score", "verdict"),
    [(0.95, 3, 0.7, True), (0.6, 3, 0.7, False), (1, 4, 0.7, False), (1, 3, 0.3, False)],
)
def test_detections(right, label, score, verdict):
    def outputs(right, label, score):
        return [np.array([[[0, 0, 1, right]]]), np.array([[label]]), np.array([[score]]), np.ones(1)]

    theirs = outputs(1, 3, 0.75)
    assert holds(contract.assert_same_detections, outputs(right, label, score), theirs, theirs) == verdict


@pytest.mark.parametrize("form", ["float", "int8"])
def test_another_model_is_told_apart(form):
    content, other = (models.lstm("LSTM", form, cell_clip=clip) for clip in (0.0, 0.1))
    model = ann.load(content)
    rng = np.random.default_rng(0)
    samples = [[random_input(rng, *model.inputs.values())] for _ in range(contract.POOLED_INPUTS)]
    contract.check_model(model, content, samples)
    assert not holds(contract.check_model, model, other, samples)
