"""Random one-operator models: CpuRef against LiteRT, and every other backend against CpuRef."""

import pytest

from armnn_py.backends import get_backend
from armnn_py.errors import BackendError
from tests.operators.cases import PAIRS, make_case
from tests.operators.contract import assert_matches_litert, assert_matches_reference
from tests.support import missing

every_operator = pytest.mark.parametrize(("name", "type_name"), PAIRS)
QUICK = [(seed, 12) for seed in range(3)]
THOROUGH = [(seed, 12 if seed % 4 else 70) for seed in range(3, 24)]


def check_all(name, type_name, draws):
    for seed, size in draws:
        print(f"make_case({name!r}, {type_name!r}, {seed}, {size})")
        case = make_case(name, type_name, seed, size)
        assert_matches_reference(case, type_name, "CpuAcc")
        assert_matches_litert(case, type_name)


@every_operator
def test_cpu_backends(name, type_name):
    check_all(name, type_name, QUICK)


@pytest.mark.slow
@every_operator
def test_cpu_backends_thoroughly(name, type_name):
    check_all(name, type_name, THOROUGH)


@pytest.mark.slow
@every_operator
def test_opencl_backend(name, type_name):
    try:
        get_backend("GpuAcc")
    except BackendError as error:
        missing(str(error))
    for seed, size in QUICK:
        assert_matches_reference(make_case(name, type_name, seed, size), type_name, "GpuAcc")
