"""Coverage-guided fuzzing of the parsers, with atheris. Arguments go to libFuzzer.

python -m tests.fuzz.guided -max_total_time=1200
"""

import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["armnn_py"]):
    import armnn_py as ann
    from armnn_py import limits, parsers
    from tests.fuzz import seeds
    from tests.fuzz.campaign import LIMITS
    from tests.parsers.models import as_json, classifier, detector, loop


def parse(data):
    try:
        with limits.adjusted(**LIMITS):
            model = parsers.read(data)
            model.files()
            parsers.parse(model)
    except ann.Error:
        pass


def main():
    rng = random.Random(0)
    corpus = [seeds.choose(rng) for _ in range(600)]
    corpus += [as_json(build()).encode() for build in (classifier, detector, loop)]
    with tempfile.TemporaryDirectory() as folder:
        for number, data in enumerate(corpus):
            Path(folder, str(number)).write_bytes(data)
        atheris.Setup([*sys.argv, "-timeout=20", "-max_len=16384", folder], parse)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
