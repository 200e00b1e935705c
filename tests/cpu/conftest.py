import os

import pytest

from armnn_py.backends.cpu.native import supported

# An emulated run names the instruction sets that it is there to test, so that a missing one fails.
NAMES = os.environ.get("TESTED_ISAS", "").split() or [isa.name for isa in supported()]


@pytest.fixture(params=NAMES)
def isa(request, monkeypatch):
    assert request.param in [isa.name for isa in supported()]
    monkeypatch.setenv("ARMNN_PY_ISA", request.param)
    return request.param
