"""Converts Keras models with seeded random weights to .tflite. It needs TensorFlow.

    python -m tests.models.convert build/models mobilenet_v2_int8 gru_f32

Each name is an architecture and a form. Inputs lie in -1..1. Files that exist are kept.
"""

import argparse
import functools
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import applications, layers

from tests.models.samples import signal

FORMS = ("f32", "dynamic_range", "f16", "int8", "16x8")
CALIBRATION_SAMPLES = 4


def application(build, height, width):
    """A picture classifier that gives logits, since a softmax over random classes is flat."""
    model = build(weights=None, input_shape=(height, width, 3), classifier_activation=None)
    rng = np.random.default_rng(0)
    for layer in model.layers:
        if isinstance(layer, layers.Rescaling):
            layer.scale, layer.offset = 0.5, 0.5
        elif isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(rng.uniform(0.2, 1.0, layer.beta.shape))
            if layer.scale:
                layer.gamma.assign(rng.uniform(0.4, 0.8, layer.gamma.shape))
    # One training step without momentum sets the statistics, so that activations neither die nor explode.
    model(signal(rng, (CALIBRATION_SAMPLES, height, width, 3)), training=True)
    return model


def rms_normalization():
    return layers.Lambda(lambda x: x * tf.math.rsqrt(tf.reduce_mean(x * x, -1, keepdims=True) + 1e-2))


def transformer(normalization):
    """LiteRT cannot run LayerNormalization in 16x8 form, but can run `rms_normalization`."""
    tokens = keras.Input((48, 64))
    normal = normalization()(tokens)
    attended = tokens + layers.MultiHeadAttention(4, 16)(normal, normal)
    wide = layers.Dense(256, "gelu", bias_initializer="random_normal")(normalization()(attended))
    return keras.Model(tokens, attended + layers.Dense(64)(wide))


def recurrent(layer, unroll=False):
    """TensorFlow's calibrator crashes on loops, so only unrolled layers have int8 and 16x8 forms."""
    return keras.Sequential(
        [keras.Input((12, 24)), layer(48, return_sequences=True, unroll=unroll), layers.Dense(32)]
    )


def dilated():
    """Dilated and transposed convolutions, as segmentation and audio models have."""
    return keras.Sequential(
        [
            keras.Input((33, 29, 3)),
            layers.Conv2D(16, 3, 2, "same", activation="relu"),
            layers.Conv2D(16, 3, padding="same", dilation_rate=2, activation="relu6", groups=2),
            layers.DepthwiseConv2D(3, padding="same", dilation_rate=3),
            layers.Conv2DTranspose(8, 3, 2, "same"),
        ]
    )


def autoencoder():
    """Two signatures."""
    encode = keras.Sequential([keras.Input((64,)), layers.Dense(48, "relu"), layers.Dense(32)])
    decode = keras.Sequential([keras.Input((32,)), layers.Dense(48, "tanh"), layers.Dense(64)])
    return {"encode": encode, "decode": decode}


ARCHITECTURES = {
    "mobilenet_v1": lambda: application(applications.MobileNet, 224, 224),
    "mobilenet_v2": lambda: application(applications.MobileNetV2, 224, 224),
    "mobilenet_v3_large": lambda: application(applications.MobileNetV3Large, 224, 224),
    "efficientnet_b0": lambda: application(applications.EfficientNetB0, 224, 224),
    "resnet50": lambda: application(applications.ResNet50, 224, 224),
    "densenet121": lambda: application(applications.DenseNet121, 97, 113),
    "efficientnet_v2_b0": lambda: application(applications.EfficientNetV2B0, 161, 131),
    "inception_v3": lambda: application(applications.InceptionV3, 139, 171),
    "mobilenet_v3_small": lambda: application(applications.MobileNetV3Small, 127, 95),
    "resnet50_v2": lambda: application(applications.ResNet50V2, 113, 75),
    "xception": lambda: application(applications.Xception, 101, 119),
    "transformer": lambda: transformer(layers.LayerNormalization),
    "rms_transformer": lambda: transformer(rms_normalization),
    "gru": lambda: recurrent(layers.GRU),
    "lstm": lambda: recurrent(layers.LSTM),
    "unrolled_gru": lambda: recurrent(layers.GRU, unroll=True),
    "unrolled_lstm": lambda: recurrent(layers.LSTM, unroll=True),
    "dilated": dilated,
    "autoencoder": autoencoder,
}


@functools.lru_cache(1)
def saved_model(architecture):
    """A temporary folder with the SavedModel, and each signature's input shape."""
    keras.utils.set_random_seed(0)
    built = ARCHITECTURES[architecture]()
    models = built if isinstance(built, dict) else {"serving_default": built}
    shapes = {key: (1, *model.input_shape[1:]) for key, model in models.items()}
    archive = keras.export.ExportArchive()
    for key, model in models.items():
        archive.track(model)
        archive.add_endpoint(
            key, functools.partial(model, training=False), [tf.TensorSpec(shapes[key], name="x")]
        )
    folder = tempfile.TemporaryDirectory()
    archive.write_out(folder.name, verbose=False)
    return folder, shapes


def convert(architecture, form):
    folder, shapes = saved_model(architecture)
    converter = tf.lite.TFLiteConverter.from_saved_model(folder.name, signature_keys=list(shapes))
    if form != "f32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "f16":
        converter.target_spec.supported_types = [tf.float16]
    if form in ("int8", "16x8"):
        rng = np.random.default_rng(1)
        converter.representative_dataset = lambda: (
            (key, {"x": signal(rng, shape)})
            for key, shape in shapes.items()
            for _ in range(CALIBRATION_SAMPLES)
        )
        converter.inference_input_type = converter.inference_output_type = (
            tf.int8 if form == "int8" else tf.int16
        )
    if form == "16x8":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
            tf.lite.OpsSet.TFLITE_BUILTINS,
        ]
    return converter.convert()


def main():
    recipes = {f"{name}_{form}": (name, form) for name in ARCHITECTURES for form in FORMS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+", choices=recipes, metavar="name")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names:
        path = arguments.folder / f"{name}.tflite"
        if not path.exists():
            partial = path.with_suffix(".partial")
            partial.write_bytes(convert(*recipes[name]))
            partial.replace(path)


if __name__ == "__main__":
    main()
