"""Each kernel's paths, as functions that draw layers on a `Sketch`."""

from armnn_py import ops
from tests.opencl.sketch import Sketch

RELU6 = ops.Activation("BoundedReLu")
ADD, MUL = ops.ElementwiseBinary("Add"), ops.ElementwiseBinary("Mul")


def weighted(op, data, weights, **options):
    return lambda s: s.weighted(op, s.input(*data), *weights, **options)


def layer(op, *shapes, **options):
    return lambda s: s(op, *(s.input(*shape) for shape in shapes), **options)


def moving(op, *shape):
    return layer(op, shape, keeps_range=True)


def inverted_residual(s):
    x = s.input(1, 7, 6, 8)
    wide = s.weighted(ops.Convolution2d(activation=RELU6), x, 24, 1, 1, 8)
    filtered = s.weighted(ops.DepthwiseConvolution2d(padding="same", activation=RELU6), wide, 1, 3, 3, 24)
    s(ADD, x, s.weighted(ops.Convolution2d(), filtered, 8, 1, 1, 24))


def merged(convolution, data, weights, depthwise, kernel):
    def draw(s):
        middle = s(ops.Prelu(), s.weighted(convolution, s.input(*data), *weights), s.constant(weights[0]))
        s(ops.Activation("HardSwish"), s.weighted(depthwise, middle, 1, *kernel, weights[0]))

    return draw


def long_epilogue(s):
    x = s.weighted(ops.Convolution2d(padding="same"), s.input(2, 5, 4, 3), 6, 3, 3, 3)
    x = s(ops.Prelu(), s(ops.Activation("HardSwish"), x), s.constant(6))
    s(ops.ElementwiseBinary("Sub"), s.input(2, 1, 4, 1), s(MUL, x, s.input(2, 1, 1, 6)))


def squeeze_and_excite(s):
    x = s.input(2, 6, 5, 12)
    gate = s.weighted(ops.Convolution2d(), s(ops.Reduce("Mean", (1, 2), True), x), 12, 1, 1, 12)
    s(MUL, x, s(ops.Activation("Sigmoid"), gate))


def join_alike(s):
    x = s.input(2, 3, 16)
    s(ops.Concat(1), x, s(ops.Slice((0, 1, 0), (2, 2, 16)), x, keeps_range=True), x, keeps_range=True)


IMAGE = (2, 9, 11, 5)
CASES = {
    "pointwise": weighted(ops.Convolution2d(), (1, 5, 7, 40), (20, 1, 1, 40)),
    "pointwise strided": weighted(ops.Convolution2d((2, 2)), (1, 5, 8, 8), (4, 1, 1, 8), bias=False),
    "first convolution": weighted(
        ops.Convolution2d((2, 2), "same", activation=RELU6), (2, 10, 9, 3), (8, 3, 3, 3)
    ),
    "ragged convolution": weighted(
        ops.Convolution2d((1, 2), ((3, 0), (1, 4)), (2, 1)), (2, 7, 6, 13), (7, 2, 3, 13)
    ),
    "grouped convolution": weighted(ops.Convolution2d(padding="same"), (1, 5, 5, 12), (9, 3, 3, 4)),
    "ragged groups": weighted(ops.Convolution2d(), (1, 7, 7, 6), (8, 6, 5, 3)),
    "transposed convolution": weighted(
        ops.TransposeConvolution2d((2, 3), "same"), (2, 4, 3, 6), (5, 3, 4, 6)
    ),
    "fully connected": weighted(ops.FullyConnected(), (3, 270), (33, 270)),
    "depthwise": weighted(ops.DepthwiseConvolution2d(padding="same"), (2, 6, 9, 12), (1, 3, 3, 12)),
    "depthwise strided": weighted(ops.DepthwiseConvolution2d((2, 2), "same"), IMAGE, (1, 5, 5, 5)),
    "depthwise multiplier": weighted(ops.DepthwiseConvolution2d(dilations=(2, 1)), IMAGE, (1, 4, 7, 15)),
    "matmul": layer(ops.BatchMatMul(), (2, 1, 5, 9), (3, 9, 4)),
    "matmul transposed": layer(ops.BatchMatMul(True, True), (2, 9, 5), (1, 9)),
    "max pool": layer(ops.Pooling2d("Max", (3, 2), (2, 2), "same"), IMAGE),
    "max pool of zeros": layer(ops.Pooling2d("Max", (2, 2), (1, 1), ((2, 0), (1, 1)), True), IMAGE),
    "average pool": layer(ops.Pooling2d("Average", (3, 4), (1, 2), "same", activation=RELU6), IMAGE),
    "average pool of zeros": layer(ops.Pooling2d("Average", (3, 3), (2, 1), "same", True), IMAGE),
    "global pool": layer(ops.Pooling2d("Average", (9, 11)), IMAGE),
    "mean": layer(ops.Reduce("Mean", (1, 2)), IMAGE),
    "sum": layer(ops.Reduce("Sum", (0, 3), True), IMAGE),
    "least": layer(ops.Reduce("Min", (-1,)), (3, 301)),
    "arg max": layer(ops.ArgMinMax("Max", 2, "int64"), IMAGE),
    "softmax": layer(ops.Softmax(1.5), (3, 301)),
    "bilinear": layer(ops.Resize("Bilinear", (14, 7), half_pixel_centers=True), IMAGE),
    "nearest": layer(ops.Resize("NearestNeighbor", (4, 25), align_corners=True), IMAGE),
    "pad": moving(ops.Pad(((0, 1), (2, 0), (0, 0), (1, 3)), 0.5), *IMAGE),
    "reflect": moving(ops.Pad(((1, 0), (3, 4)), mode="Reflect"), 3, 5),
    "mirror": moving(ops.Pad(((3, 3), (0, 5)), mode="Symmetric"), 3, 5),
    "transpose": moving(ops.Transpose((2, 0, 3, 1)), *IMAGE),
    "reverse": moving(ops.ReverseV2((0, 1)), 3, 4, 8),
    "split": moving(ops.Splitter(1, 3), 2, 6, 2),
    "join": layer(ops.Concat(-1), (2, 3, 5), (2, 3, 1)),
    "join alike": join_alike,
    "join many": layer(ops.Concat(1), *((2, 1 + n % 3, 2) for n in range(19))),
    "stack": layer(ops.Stack(1), (3, 4), (3, 4)),
    "divide": layer(ops.ElementwiseBinary("Div"), (50, 1), (70,)),
    "squared difference": layer(ops.ElementwiseBinary("SqDiff"), (4, 1, 3), (5, 1)),
    "compare": layer(ops.Comparison("Less"), (7, 9), (9,)),
    "gelu": layer(ops.Activation("Gelu"), (300,)),
    "inverted residual": inverted_residual,
    "merged stem": merged(
        ops.Convolution2d((2, 2), "same"),
        (2, 37, 21, 3),
        (28, 3, 3, 3),
        ops.DepthwiseConvolution2d(padding="same"),
        (3, 3),
    ),
    "merged strided": merged(
        ops.Convolution2d(),
        (2, 19, 23, 36),
        (44, 1, 1, 36),
        ops.DepthwiseConvolution2d((2, 1), ((6, 1), (0, 7)), (1, 2)),
        (5, 2),
    ),
    "long epilogue": long_epilogue,
    "squeeze and excite": squeeze_and_excite,
}


def drawn(name, dtype):
    sketch = Sketch(dtype)
    CASES[name](sketch)
    return sketch
