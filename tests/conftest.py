import pytest

from tests.support import SHARED


@pytest.fixture(scope="session")
def shared():
    """The folder of real models and pictures that may lie beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("no folder of real models beside the checkout")
    return SHARED


def pytest_collection_modifyitems(items):
    for item in items:
        if "shared" in item.fixturenames:
            item.add_marker(pytest.mark.shared)
