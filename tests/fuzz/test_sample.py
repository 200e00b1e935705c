from collections import Counter

from tests.fuzz.campaign import campaign, exercise
from tests.fuzz.seeds import STRUCTURES, structure


def test_damaged_models_give_results_or_typed_errors():
    trials = list(campaign(range(600)))
    assert [(seed, fault) for seed, _, fault in trials if fault] == []
    outcomes = Counter(outcome for _, outcome, _ in trials)
    assert min(outcomes["results"], outcomes["MalformedModelError"]) > 60, (
        "the damage is too light or too heavy"
    )


def test_undamaged_models_run():
    outcomes = [exercise(structure(index), 1) for index in range(len(STRUCTURES))]
    assert outcomes.count("results") >= len(STRUCTURES) - 2, outcomes
