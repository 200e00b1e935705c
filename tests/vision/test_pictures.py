import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

import armnn_py as ann
from armnn_py import Quantization, TensorInfo, vision

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)
PICTURE = Image.fromarray(PIXELS)


def encoded(picture, format="PNG", **options):
    stream = io.BytesIO()
    picture.save(stream, format, **options)
    return stream.getvalue()


def decoded(picture, format="PNG", **options):
    return np.asarray(vision.read_picture(encoded(picture, format, **options)))


@pytest.mark.parametrize("format", ["PNG", "BMP", "PPM", "GIF"])
def test_lossless_formats_give_their_pixels(format):
    assert np.array_equal(decoded(PICTURE, format), PIXELS)


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_jpeg(mode):
    flat = Image.new("RGB", (16, 16), (200, 30, 90)).convert(mode)
    assert np.abs(decoded(flat, "JPEG").astype(int) - (200, 30, 90)).max() <= 3


@pytest.mark.parametrize("orientation", range(10))
def test_exif_orientation_is_applied(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded(PICTURE, exif=exif))))
    assert np.array_equal(decoded(PICTURE, exif=exif), upright)


def test_a_mistyped_exif_tag_does_no_harm():
    orientation, resolution_as_text = (0x0112, 3, 1, b"\6"), (0x011A, 2, 3, b"72")
    exif = b"II*\0" + struct.pack("<IH" + "HHI4s" * 2 + "I", 8, 2, *orientation, *resolution_as_text, 0)
    assert np.array_equal(decoded(PICTURE, exif=exif), np.rot90(PIXELS, -1))


@pytest.mark.parametrize(
    ("format", "gain"), [("PNG", np.uint8(1)), ("PNG", np.uint16(257)), ("PPM", np.uint16(257))]
)
def test_grey_of_8_and_16_bits(format, gain):
    assert np.array_equal(decoded(Image.fromarray(PIXELS[..., 0] * gain), format), PIXELS[..., [0, 0, 0]])


def test_transparent_parts_are_white():
    rgba = Image.fromarray(np.array([[[9, 9, 9, 0], [1, 2, 3, 255]]], np.uint8))
    assert decoded(rgba).tolist() == [[[255, 255, 255], [1, 2, 3]]]
    palette = Image.frombytes("P", (2, 1), b"\0\1")
    palette.putpalette([9, 9, 9, 1, 2, 3])
    assert decoded(palette, transparency=0).tolist() == [[[255, 255, 255], [1, 2, 3]]]


@pytest.mark.parametrize("side", [9000, 60000])
def test_huge_picture_is_refused_from_its_header(side):
    data = bytearray(encoded(PICTURE))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(ann.LimitError, match="80,000,000 pixels"):
        vision.read_picture(bytes(data))


@pytest.mark.parametrize("format", ["PNG", "BMP", "PPM", "JPEG"])
def test_truncated_picture_is_a_typed_error(format):
    data = encoded(PICTURE, format)
    for length in (0, 3, 20, len(data) // 2):
        with pytest.raises(ann.InputError, match=r"not a picture|damaged"):
            vision.read_picture(data[:length])


def test_arrays_come_in_native_order(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(PIXELS.astype(">f4")))
    array = vision.read_array(tmp_path / "a.npy")
    assert array.dtype == np.float32
    assert np.array_equal(array, PIXELS)


def test_bad_arrays(tmp_path):
    path = tmp_path / "a.npy"
    with pytest.raises(ann.FileError, match="No such file"):
        vision.read_array(path)
    np.save(path, np.array([{}]))
    pickled = path.read_bytes()
    np.save(path, PIXELS)
    for data in (b"", b"1,2,3", pickled, path.read_bytes()[:-1]):
        path.write_bytes(data)
        with pytest.raises(ann.InputError, match=r"not a whole \.npy"):
            vision.read_array(path)


def test_8_bit_inputs_take_the_pixels():
    for dtype, shift in (("uint8", 0), ("int8", -128)):
        info = TensorInfo((1, 4, 6, 3), dtype, Quantization(0.1, 3))
        assert np.array_equal(vision.ImageInput(info).encode(PICTURE)[0], PIXELS.astype(int) + shift)


def test_normalization_in_nchw_and_bgr():
    normalization = vision.Normalization((1, 2, 3), (0.5,))
    array = vision.ImageInput(TensorInfo((1, 3, 4, 6)), normalization, bgr=True).encode(PICTURE)
    assert array.dtype == np.float32
    assert np.array_equal(array[0].transpose(1, 2, 0), (PIXELS[..., ::-1] - np.array([1, 2, 3])) / 2)


def test_normalization_is_quantized_unless_that_undoes_it():
    info = TensorInfo((1, 4, 6, 3), "uint8", Quantization(1 / 128, 128))
    undone = vision.ImageInput(info, vision.Normalization((127.5,), (1 / 127.5,)))
    assert np.array_equal(undone.encode(PICTURE)[0], PIXELS)
    halved = vision.ImageInput(info, vision.Normalization(scale=(1 / 256,)))
    assert np.array_equal(halved.encode(PICTURE)[0], np.minimum(np.rint(PIXELS / 2) + 128, 255))


def test_resizing_to_grey():
    array = vision.ImageInput(TensorInfo((1, 7, 5), "uint8")).encode(Image.new("RGB", (20, 9), (255, 0, 0)))
    assert np.array_equal(array, np.full((1, 7, 5), 76))


@pytest.mark.parametrize(
    ("info", "message"),
    [(TensorInfo((1, 4, 6, 3)), "mean and scale"), (TensorInfo((1, 640), "int8"), "no picture")],
)
def test_inputs_that_cannot_take_a_picture(info, message):
    with pytest.raises(ann.InputError, match=message):
        vision.ImageInput(info)


def test_a_folder_gives_its_visible_pictures(tmp_path):
    for name in ("_b.JPG", "a/c.png", "notes.txt", "._b.JPG", ".cache/d.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert vision.pictures_under(tmp_path) == [tmp_path / "_b.JPG", tmp_path / "a/c.png"]
    with pytest.raises(ann.InputError, match="holds no pictures"):
        vision.pictures_under(tmp_path, [".npy"])
    with pytest.raises(ann.FileError, match="gone"):
        vision.pictures_under(tmp_path / "gone")
