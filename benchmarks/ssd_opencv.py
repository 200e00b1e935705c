"""Times the Caffe MobileNet-SSD, detection included, beside OpenCV's dnn module.

    python -m benchmarks.ssd_opencv deploy.prototxt PICTURE

The prototxt is that of github.com/chuanqi305/MobileNet-SSD. Every engine gets the same random weights and
the same NCHW float32 input, and its output is checked against OpenCV's before it is timed.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import armnn_py as ann
from armnn_py import builder, vision
from armnn_py.backends.reference.detection import overlaps
from armnn_py.builder.models import ssd
from armnn_py.graph import Array
from benchmarks.timing import machine, markdown, milliseconds, race
from tests.builder.caffe import opencv_ssd, ssd_arrays

CHECKS = {"F32": (0.999, 1.0), "QASYMM8": (0.5, 0.8), "QASYMM8_SIGNED": (0.5, 0.8)}
"""For each type: the IoU at which a box matches, and the share of OpenCV's confident boxes that must."""
CONFIDENT = 0.3


def share_found(rows: Array, expected: Array, least_overlap: float) -> float:
    """Of the confident rows of `expected`, those that `rows` has in the same class and place."""
    confident = expected[expected[:, 2] > CONFIDENT]
    if not len(confident):
        sys.exit("OpenCV finds nothing in this picture, so outputs cannot be checked")
    return float(
        np.mean(
            [(overlaps(row[3:], rows[rows[:, 1] == row[1], 3:]) >= least_overlap).any() for row in confident]
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("prototxt", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()

    arrays = ssd_arrays()
    network = ssd.ssd_mobilenet(builder.Arrays(arrays), "NCHW").network
    image = vision.ImageInput(network.inputs[0].output.info, ssd.NORMALIZATION, bgr=True).read(
        options.picture
    )
    graphs = {
        name: ann.optimize(builder.converted(network, name, [image], [ssd.SOFTMAX]), ["CpuAcc"])
        for name in CHECKS
    }

    rows = []
    for threads in options.threads:
        cv2.setNumThreads(threads)
        peer, peer_name = opencv_ssd(options.prototxt, arrays), f"OpenCV {cv2.__version__}"
        engines: dict[str, Callable[[], object]] = {peer_name: partial(run_opencv, peer, image)}
        expected, shares = run_opencv(peer, image), {}
        for name, (least_overlap, least_share) in CHECKS.items():
            model = ann.Runtime(threads).load(graphs[name])
            shares[name] = share_found(model.run(image)["detection_out"], expected, least_overlap)
            if shares[name] < least_share:
                sys.exit(f"{name} finds {shares[name]:.0%} of OpenCV's boxes; expected {least_share:.0%}")
            engines[name] = partial(model.run, image)
        medians = race(engines, options.rounds, turn=0.1)
        for name, median in medians.items():
            found = f"{shares[name]:.0%}" if name in shares else None
            rows.append((name, threads, milliseconds(median), f"{medians[peer_name] / median:.2f}", found))
    print(machine(), end="\n\n")
    print(markdown(("Engine", "Threads", "ms", "Speed-up", "OpenCV's boxes found"), rows))


def run_opencv(net: cv2.dnn.Net, image: Array) -> Array:
    net.setInput(image)
    return np.asarray(net.forward()[0, 0])


if __name__ == "__main__":
    main()
