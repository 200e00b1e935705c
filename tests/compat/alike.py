import numpy as np


def assert_alike(ours, theirs, place="result"):
    """Equal types and structure, with floats equal to within rounding."""
    assert type(ours) is type(theirs), place
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs), f"{place}: {list(ours)} is not {list(theirs)}"
        for key, value in theirs.items():
            assert_alike(ours[key], value, f"{place}[{key!r}]")
    elif isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs), place
        for index, value in enumerate(theirs):
            assert_alike(ours[index], value, f"{place}[{index}]")
    elif isinstance(theirs, np.ndarray | float):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True, err_msg=place)
    else:
        assert ours == theirs, f"{place}: {ours!r} is not {theirs!r}"
