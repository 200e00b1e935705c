"""Trains the demo's shape classifier on pictures that it draws itself, and writes it as int8 TFLite.

pip install tensorflow-cpu pillow
python scripts/make_demo.py
"""

import zipfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from PIL import Image, ImageDraw

FOLDER = Path(__file__).resolve().parents[1] / "armnn_py" / "demo"
SIZE = 32
EPOCHS = 8


def polygon(corners, radii=(1.0,)):
    """Points on the complex plane, at even angles and at each of the radii in turn."""
    return np.resize(radii, corners) * np.exp(2j * np.pi * np.arange(corners) / corners)


ARC = np.exp(1j * np.linspace(0.3, 1.7, 24) * np.pi)
OUTLINES = {
    "circle": polygon(48) * 0.9,
    "square": polygon(4),
    "triangle": polygon(3),
    "star": polygon(10, (1, 0.42)),
    "cross": np.outer(polygon(4), [0.95 - 0.25j, 0.95 + 0.25j, 0.25 + 0.25j]).ravel(),
    "moon": np.concatenate([ARC, (0.59 + (ARC.real - 0.59) * 0.5 + 1j * ARC.imag * 0.7)[-3:1:-1]]),
}


def draw(name, side, ink, paper, centre=0j, radius=0.4, angle=0.0):
    """`centre` and `radius` are fractions of the side. Drawing at thrice the size smooths the edges."""
    points = (OUTLINES[name] * radius * np.exp(1j * angle) + centre + 0.5 + 0.5j) * 3 * side
    picture = Image.new("RGB", (3 * side, 3 * side), paper)
    ImageDraw.Draw(picture).polygon([(point.real, point.imag) for point in points], ink)
    return picture.resize((side, side), Image.Resampling.BILINEAR)


def random_picture(name, rng):
    ink, paper = rng.integers(0, 256, (2, 3))
    while np.abs(ink - paper).sum() < 200:
        ink, paper = rng.integers(0, 256, (2, 3))
    radius = rng.uniform(0.28, 0.5)
    centre = complex(*rng.uniform(-1, 1, 2)) * (0.52 - radius)
    picture = draw(name, SIZE, tuple(ink), tuple(paper), centre, radius, rng.uniform(0, 2 * np.pi))
    noise = rng.normal(0, rng.uniform(0, 10), (SIZE, SIZE, 3))
    return (np.asarray(picture) + noise).clip(0, 255).round()


def dataset(count, rng):
    classes = rng.integers(len(OUTLINES), size=count)
    names = list(OUTLINES)
    return np.array([random_picture(names[index], rng) for index in classes], np.float32) / 255, classes


def block(convolution):
    return [convolution, keras.layers.BatchNormalization(momentum=0.9), keras.layers.ReLU()]


def architecture():
    layers = keras.layers
    return keras.Sequential(
        [
            keras.Input((SIZE, SIZE, 3)),
            *block(layers.Conv2D(16, 3, 2, "same", use_bias=False)),
            *block(layers.Conv2D(32, 3, 2, "same", use_bias=False)),
            *block(layers.DepthwiseConv2D(3, 1, "same", use_bias=False)),
            *block(layers.Conv2D(48, 3, 2, "same", use_bias=False)),
            layers.GlobalAveragePooling2D(),
            layers.Dense(len(OUTLINES), "softmax"),
        ]
    )


def as_int8(model, samples):
    """The model's flatbuffer, with plain names for its input and output."""
    from tensorflow.lite.tools import flatbuffer_utils

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([sample[None]] for sample in samples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    converted = flatbuffer_utils.convert_bytearray_to_object(converter.convert())
    graph, signature = converted.subgraphs[0], converted.signatureDefs[0]
    graph.tensors[graph.inputs[0]].name = signature.inputs[0].name = "picture"
    graph.tensors[graph.outputs[0]].name = signature.outputs[0].name = "scores"
    return flatbuffer_utils.convert_object_to_bytearray(converted)


def main():
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    training, held_out = dataset(12_000, rng), dataset(1_000, rng)
    model = architecture()
    schedule = keras.optimizers.schedules.CosineDecay(0.01, EPOCHS * len(training[1]) // 64)
    model.compile(keras.optimizers.Adam(schedule), "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(*training, batch_size=64, epochs=EPOCHS, validation_data=held_out, verbose=2)

    path = FOLDER / "shapes.tflite"
    path.write_bytes(as_int8(model, training[0][:200]))
    with zipfile.ZipFile(path, "a") as packed:
        packed.writestr(zipfile.ZipInfo("labels.txt"), "".join(f"{name}\n" for name in OUTLINES))
    draw("star", 128, (255, 200, 40), (24, 40, 96), angle=-np.pi / 2).save(FOLDER / "star.png", optimize=True)


if __name__ == "__main__":
    main()
