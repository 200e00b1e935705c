"""The tuner and its file."""

import json

import pytest

import armnn_py as ann
from armnn_py.errors import FileError, InputError
from tests.opencl.cases import drawn


@pytest.fixture
def sketch():
    return drawn("transpose", "float32")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tuning.json"


@pytest.fixture
def timed(monkeypatch):
    """Stands in for the clock: groups of 256 are the fastest. Holds the group size of each timed call."""
    from armnn_py.backends.opencl import tuner

    sizes = []

    def time_calls(device, calls):
        sizes.extend(call.sizes[1] for call in calls)
        return [1e-6 if call.sizes[1] == 256 else 2e-6 for call in calls]

    monkeypatch.setattr(tuner, "time_calls", time_calls)
    return sizes


def entry(file):
    (found,) = json.loads(file.read_bytes())["kernels"].values()
    return found


def tune(sketch, file, mode="Rapid"):
    return sketch.load(enable_tuner=True, tuner_mode=mode, tuner_file=file)


def test_candidates_are_timed_and_recorded(sketch, file):
    sketch.check(tune(sketch, file))
    assert list(json.loads(file.read_bytes())) == ["format", "device", "driver", "source", "kernels"]
    times = entry(file)["microseconds"]
    assert len(times) == 4
    assert min(times.values()) > 0
    assert entry(file)["best"] in times
    assert [path.name for path in file.parent.iterdir()] == [file.name]


@pytest.mark.slow
def test_more_thorough_modes_time_more(file):
    sketch, counts = drawn("fully connected", "uint8"), []
    for mode in ("rapid", "Normal", "EXHAUSTIVE"):
        sketch.check(tune(sketch, file, mode))
        counts.append(len(entry(file)["microseconds"]))
    assert counts == [4, 12, 48]


def test_results_are_used_and_not_timed_again(sketch, file, timed, monkeypatch):
    from armnn_py.backends.opencl import program

    tune(sketch, file, "Normal")
    assert entry(file)["best"] == "GROUP_SIZE=256"
    timed.clear()
    used, call = [], program.Call
    monkeypatch.setattr(program, "Call", lambda *a: used.append(a[2].group_size) or call(*a))
    sketch.load()
    sketch.check(sketch.load(tuner_file=file))
    tune(sketch, file, "Rapid")
    assert (used, timed) == ([128, 256, 256], [])


def test_a_lead_within_the_noise_keeps_the_untuned_variant(sketch, file, monkeypatch):
    from armnn_py.backends.opencl import tuner

    monkeypatch.setattr(tuner, "time_calls", lambda _, calls: [1 - (c.sizes[1] == 64) / 100 for c in calls])
    tune(sketch, file)
    assert entry(file)["best"] == "GROUP_SIZE=128"


def test_one_file_serves_many_models(sketch, file, timed):
    tune(sketch, file)
    tune(drawn("pad", "uint8"), file)
    assert len(json.loads(file.read_bytes())["kernels"]) == 2


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"device": "', '"device": "Mali ', "its device is 'Mali "),
        ('"driver": "', '"driver": "old ', "its driver is 'old "),
        ('"source": "', '"source": "0', "its source is '0"),
        ("tuning 1", "tuning 2", "its format is"),
        ('"best": "', '"best": "\\n#error ', "is damaged"),
        ('"kernels"', '"other"', "holds no tuning results"),
        ("}", "", "is not JSON"),
    ],
)
def test_a_named_file_that_is_stale_or_damaged_is_refused_and_kept(sketch, file, timed, old, new, problem):
    tune(sketch, file)
    file.write_text(changed := file.read_text().replace(old, new))
    for enable_tuner in (False, True):
        with pytest.raises(FileError, match=problem):
            sketch.load(enable_tuner=enable_tuner, tuner_file=file)
    assert file.read_text() == changed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor(sketch, file, timed, encoding):
    tune(sketch, file)
    file.write_text(file.read_text(), encoding, newline="\r\n")
    timed.clear()
    tune(sketch, file)
    assert not timed


def test_the_default_file_is_replaced_when_damaged(sketch, tmp_path, timed):
    options = {"enable_tuner": True, "enable_cache": True, "cache_dir": tmp_path}
    sketch.load(**options)
    (file,) = tmp_path.glob("*.json")
    file.write_text("{")
    sketch.load(**options)
    assert entry(file)["mode"] == "Normal"


def test_wrong_options(sketch, file, timed):
    with pytest.raises(InputError, match="tuner mode is 'Quick'; expected one of Rapid, Normal, Exhaustive"):
        ann.GpuOptions(tuner_mode="Quick")
    with pytest.raises(FileError, match="does not exist; enable the tuner"):
        sketch.load(tuner_file=file)
    with pytest.raises(FileError, match="not a regular file"):
        tune(sketch, file.parent)


def test_a_terminal_gets_a_progress_bar(sketch, file, timed, capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    tune(sketch, file)
    assert "Tuning kernels" in capsys.readouterr().err
