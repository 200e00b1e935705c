from collections import Counter

from tests.fuzz.campaign import campaign, exercise
from tests.fuzz.seeds import STRUCTURES, structure
from tests.parsers import models


def test_damaged_models_give_results_or_typed_errors():
    trials = list(campaign(range(600)))
    assert [(seed, fault) for seed, _, fault in trials if fault] == []
    outcomes = Counter(outcome for _, outcome, _ in trials)
    assert min(outcomes["results"], outcomes["MalformedModelError"]) > 60, (
        "the damage is too light or too heavy"
    )


def test_undamaged_models_run():
    failed = [build for index, build in enumerate(STRUCTURES) if exercise(structure(index), 1) != "results"]
    assert failed == [models.free_picture], "only it needs a larger input than the one it declares"
