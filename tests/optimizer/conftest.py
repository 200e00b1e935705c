import pytest

from tests.optimizer.networks import Sketch


@pytest.fixture(params=["float32", "uint8", "int8"])
def sketch(request):
    return Sketch(request.param)
