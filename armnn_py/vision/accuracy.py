"""Top-1 and top-5 accuracy of a classifier over a validation set."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from armnn_py.errors import located
from armnn_py.graph import Array
from armnn_py.vision.tasks import ranking
from armnn_py.vision.validation import Sample, ValidationSet

if TYPE_CHECKING:
    from collections.abc import Generator
    from concurrent.futures import Future

_READ_AHEAD = 8


@dataclass
class Accuracy:
    """Counts of samples."""

    count: int = 0
    top1: int = 0
    top5: int = 0
    one_above: int = 0
    """Those whose best class is the correct id plus 1, the mark of a background class in the model."""
    one_below: int = 0

    @property
    def likely_shift(self) -> int:
        """1 or -1 if most answers are off by that much, which chance does not explain; otherwise 0."""
        hits, shift = max((self.one_above, 1), (self.one_below, -1))
        return shift if hits >= 3 and hits > 4 * self.top1 and 3 * hits > self.count else 0


def evaluate(
    read: Callable[[Path], Array],
    score: Callable[[Array], Array],
    samples: ValidationSet,
    on_sample: Callable[[Sample], None] | None = None,
) -> Accuracy:
    """Scores each sample while other threads `read` the next few. Equal scores rank by class id."""
    accuracy = Accuracy()
    with closing(_read_ahead(read, iter(samples))) as loading:
        for sample, loaded in loading:
            if on_sample:
                on_sample(sample)
            with located(f"{samples.file}, line {sample.line}"):
                scores = score(loaded.result())
            if not accuracy.count:
                samples.check(scores.size)
            best = ranking(scores, 5)
            accuracy.count += 1
            accuracy.top1 += best[0] == sample.class_id
            accuracy.top5 += sample.class_id in best
            accuracy.one_above += best[0] == sample.class_id + 1
            accuracy.one_below += best[0] == sample.class_id - 1
    return accuracy


def _read_ahead(
    read: Callable[[Path], Array], samples: Iterator[Sample]
) -> Generator[tuple[Sample, Future[Array]], None, None]:
    from concurrent.futures import ThreadPoolExecutor

    from armnn_py.runtime import default_threads

    pending: deque[tuple[Sample, Future[Array]]] = deque()
    with ThreadPoolExecutor(min(default_threads(), _READ_AHEAD)) as pool:
        for sample in samples:
            pending.append((sample, pool.submit(read, sample.path)))
            if len(pending) > _READ_AHEAD:
                yield pending.popleft()
        yield from pending
