import pytest

from armnn_py.backends import get_backend
from armnn_py.errors import BackendError
from tests.support import missing


@pytest.fixture(autouse=True)
def opencl():
    try:
        get_backend("GpuAcc")
    except BackendError as error:
        missing(str(error))
