"""Classifies pictures on several threads that share one model.

python examples/classify.py [MODEL PICTURE...]
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import armnn_py as ann
from armnn_py import demo, vision

path, *pictures = sys.argv[1:] or [str(demo.MODEL), str(demo.PICTURE)]
metadata = vision.read_metadata(path)

with ann.load(path, threads=1) as model, ThreadPoolExecutor() as pool:
    (input_info,), (output_info,) = model.inputs.values(), model.outputs.values()
    image_input = vision.ImageInput(input_info, metadata.normalization)
    names = metadata.labels.names(output_info.size) if metadata.labels else []

    def classify(picture: str) -> vision.Prediction:
        (scores,) = model.run(image_input.read(picture)).values()
        return vision.top_classes(output_info.dequantize(scores).ravel(), 1, names)[0]

    for picture, best in zip(pictures, pool.map(classify, pictures), strict=True):
        print(f"{picture}: {best.label} {best.score:.2f}")
