"""Every input must look, once read, as it does in a browser."""

import io
import shutil
import struct
import subprocess
import sys
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile
from coloraide import Color
from handmade import chunk, png_file
from hypothesis import given
from hypothesis import strategies as st
from pictures import badge, difference, encoded, noise, photo, read, read_all, read_png, rgba
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from quantize import QuantizeError, UsageError, quantize
from quantize.decode import png_pixels
from quantize.decode.profiles import profile_of

P3_PROFILE = profile_of({"cicp": (12, 13)})
REFUSED_BY_NAME = {"cielab-dagams.tiff", "multipage_rgb.tif"}


def with_chunks(image, **chunks):
    content = encoded(image, "PNG").read()
    added = b"".join(chunk(kind.encode(), value) for kind, value in chunks.items())
    return io.BytesIO(content[:33] + added + content[33:])


def by_pypng(rows, **settings):
    content = io.BytesIO()
    planes = 1 if settings["greyscale"] else 3
    png.Writer(len(rows[0]) // planes, len(rows), **settings).write(content, rows)
    return io.BytesIO(content.getvalue())


@pytest.mark.parametrize(
    "format", ["PNG", "JPEG", "WEBP", "AVIF", "GIF", "BMP", "TIFF", "TGA", "PPM"]
)
def test_formats_are_told_by_content(format):
    Path("misnamed.jpg").write_bytes(encoded(photo(), format).read())
    assert np.array_equal(read("misnamed.jpg"), rgba("misnamed.jpg"))


@pytest.mark.kernels
@pytest.mark.parametrize("jobs", [2, 3, 16])
@pytest.mark.parametrize("size", [(1, 40), (2, 3), (37, 61)])
def test_threads_undo_png_filters_as_pillow_does(monkeypatch, size, jobs):
    monkeypatch.setattr(png_pixels, "LEAST_THREADED_BYTES", 0)
    lines = noise(size[1], 1 + 3 * size[0], 1)[..., 0]
    lines[:, 0] %= 5
    content = png_file(size, 2, chunk(b"IDAT", zlib.compress(lines.tobytes())))
    expected = rgba(Image.open(io.BytesIO(content)))
    assert np.array_equal(read_all(content, jobs=jobs)[0], expected)


def test_icons_and_heic():
    import pillow_heif

    assert np.array_equal(read(encoded(badge()[:256, :256], "ICO")), rgba(badge()[:256, :256]))
    pillow_heif.from_pillow(Image.fromarray(photo())).save("a.heic", quality=90)
    assert difference(read("a.heic"), photo()) < 4


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(QuantizeError, match=r'pip install ".\[heif\]"'):
        quantize(io.BytesIO(b"\0\0\0\x18ftypheic" + bytes(50)))


def test_postscript_is_never_opened():
    with pytest.raises(QuantizeError, match="not an image in a supported format"):
        quantize(encoded(photo(), "EPS"))


@pytest.mark.kernels
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("width", [1, 2, 7])
def test_every_png_filter(channels, width):
    lines = noise(40, width * channels + 1, 1)[..., 0]
    lines[:, 0] = (np.arange(40) + 4) % 5
    pixels = chunk(b"IDAT", zlib.compress(lines.tobytes()))
    content = png_file((width, 40), 2 if channels == 3 else 6, pixels)
    assert np.array_equal(read(io.BytesIO(content)), rgba(read_png(content)[0]))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_photos_come_out_upright_and_without_exif(format, orientation):
    exif = Image.Exif()
    exif.update({274: orientation, 271: "SecretCamera"})
    exif.get_ifd(0x8825)[1] = "N"
    content = encoded(photo(), format, exif=exif.tobytes()).read()
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    assert np.array_equal(read(io.BytesIO(content)), rgba(expected))
    written = quantize(io.BytesIO(content), 4).to_bytes(format.replace("JPEG", "PNG"))
    assert b"Secret" not in written
    assert not {274, 0x8825} & set(Image.open(io.BytesIO(written)).getexif())


@pytest.mark.parametrize("tagged_by", ["iCCP", "cICP"])
def test_display_p3_is_converted_or_kept(tagged_by):
    colors = np.array([[(200, 80, 60, 255), (90, 170, 110, 128), (60, 90, 200, 255)]], np.uint8)
    tags = {"iCCP": b"P3\0\0" + zlib.compress(P3_PROFILE), "cICP": bytes([12, 13, 0, 1])}
    content = with_chunks(colors, **{tagged_by: tags[tagged_by]}).read()
    expected = [Color("display-p3", c[:3] / 255).convert("srgb").coords() for c in colors[0]]
    converted = read(io.BytesIO(content))[0]
    assert converted[:, :3] == pytest.approx(np.multiply(expected, 255), abs=1.5)
    assert converted[:, 3].tolist() == [255, 128, 255]
    kept = Image.open(io.BytesIO(quantize(io.BytesIO(content), keep_profile=True).to_bytes()))
    assert kept.info["icc_profile"] == P3_PROFILE
    assert np.array_equal(rgba(kept), colors)


def test_srgb_and_broken_profiles_change_nothing():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for profile in (srgb, srgb[:140], b"junk"):
        assert np.array_equal(read(encoded(photo(), "PNG", icc_profile=profile)), rgba(photo()))


@pytest.mark.parametrize(("gamma", "expected"), [(100_000, 188), (45_455, 128)])
def test_png_gamma(gamma, expected):
    grey = np.full((2, 2), 128, np.uint8)
    assert read(with_chunks(grey, gAMA=struct.pack(">I", gamma)))[0, 0, 0] == expected


def test_cmyk_without_a_profile():
    assert difference(read(encoded(Image.fromarray(photo()).convert("CMYK"), "TIFF")), photo()) < 1


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled(format):
    ramp = np.arange(256, dtype=np.uint16)[None] * 257
    assert read(encoded(ramp, format))[0, :, 0].tolist() == list(range(256))


def test_deep_planes_are_refused_rather_than_striped():
    planes = photo().astype(np.uint16).transpose(2, 0, 1) * 257
    tifffile.imwrite("planes.tif", planes, photometric="rgb", planarconfig="separate")
    with pytest.raises(QuantizeError, match="separate planes"):
        read("planes.tif")


def test_a_turned_tiff_opened_by_the_caller():
    Image.fromarray(grey := photo()[..., 0]).save("turned.tif", tiffinfo={274: 6})
    assert np.array_equal(read(Image.open("turned.tif"))[..., 0], np.rot90(grey, -1))


def test_float_files_are_scaled_or_refused():
    ramp = np.linspace(0, 1, 256, dtype=np.float32)[None]
    assert read(encoded(ramp, "TIFF"))[0, :, 0].tolist() == list(range(256))
    with pytest.raises(QuantizeError, match=r"0\.\.1"):
        read(encoded(ramp * 900, "TIFF"))


@pytest.mark.parametrize(
    ("row", "key", "depth"),
    [
        ([1, 2], 1, 2),
        ([5, 6], 5, 4),
        ([0x1234, 0x1235], 0x1234, 16),
        ([1, 2, 3, 1, 2, 4], (1, 2, 3), 8),
        ([0x1201, 2, 3, 0x1202, 2, 3], (0x1201, 2, 3), 16),
    ],
)
def test_colour_keys(row, key, depth):
    content = by_pypng([row], greyscale=len(row) == 2, bitdepth=depth, transparent=key)
    assert read(content)[0, :, 3].tolist() == [0, 255]


@pytest.mark.parametrize("format", ["png", "tiff", "bmp"])
def test_dpi_is_kept(format):
    written = quantize(encoded(photo(), "PNG", dpi=(144, 144)), 4).to_bytes(format)
    assert Image.open(io.BytesIO(written)).info["dpi"] == pytest.approx((144, 144), abs=0.1)


def test_private_text_is_dropped():
    info = PngImagePlugin.PngInfo()
    info.add_text("Comment", "secret")
    assert b"secret" not in quantize(encoded(photo(), "PNG", pnginfo=info)).to_bytes()


def test_pages_are_kept_or_refused(cli):
    pages = [Image.fromarray(photo(size)) for size in ((60, 40), (30, 50))]
    pages[0].save("scan.tif", save_all=True, append_images=pages[1:])
    assert cli("scan.tif").fails(1, "scan.tif", "several pages", "tiff", "--frame")
    assert cli("scan.tif", "-o", "out.tif").status == 0
    written = Image.open("out.tif")
    for number, page in enumerate(pages):
        written.seek(number)
        assert difference(written, page) < 4


@pytest.mark.parametrize("k", [16, "auto"])
def test_memory_does_not_grow_with_the_pages(cli, k):
    page = Image.fromarray(photo((400, 300)))

    def peak(count):
        page.save("scan.tif", save_all=True, append_images=[page] * (count - 1))
        tracemalloc.start()
        assert cli("scan.tif", "-k", k, "-j", 1, "-o", "out.tif", "--force").status == 0
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert Image.open("out.tif").n_frames == count
        return most

    peak(2)  # to load the kernels
    assert peak(16) < peak(4) + 4 * page.width * page.height


def test_a_damaged_last_page_leaves_no_file(cli):
    page = Image.fromarray(photo())
    page.save("scan.tif", save_all=True, append_images=[page, page])
    Path("scan.tif").write_bytes(Path("scan.tif").read_bytes()[:-1000])
    assert cli("scan.tif", "-o", "out.tif").fails(1, "scan.tif", "damaged")
    assert not Path("out.tif").exists()


def test_a_camera_jpeg_with_two_pictures_is_a_still():
    content = encoded(photo(), "MPO", save_all=True, append_images=[Image.new("RGB", (9, 9))])
    assert quantize(content).indices.shape == (120, 180)


@pytest.mark.parametrize(
    "mode", ["1", "L", "I", "LA", "P", "PA", "RGBX", "RGBA", "CMYK", "YCbCr", "HSV"]
)
def test_pil_modes(mode):
    image = Image.fromarray(photo()).convert(mode)
    assert np.array_equal(read(image), rgba(image))


def test_arrays_of_any_type_and_stride():
    image = photo()
    image.flags.writeable = False
    twins = [image, image.astype(np.uint16) * 257, image / 255, np.asfortranarray(image)]
    twins += [image[::-1, ::-1].copy()[::-1, ::-1], (image.astype(np.uint16) * 257).astype(">u2")]
    assert all(np.array_equal(read(twin), rgba(image)) for twin in twins)
    assert np.array_equal(read(image[..., :2]), rgba(image[..., :2].copy()))


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (np.full((2, 2), np.nan), "NaN"),
        (np.full((2, 2), 255.0), r"0\.\.1"),
        (np.zeros((0, 3, 3), np.uint8), "not empty"),
        (np.zeros((2, 2, 5), np.uint8), r"\(2, 2, 5\)"),
        (np.zeros((50, 3), np.uint8), r"array\[None\].*array\[\.\.\., None\]"),
        (np.zeros((50, 4)), "ambiguous"),
        (np.zeros(4, np.uint8), "height, width"),
        (np.zeros((2, 2), np.int64), "int64"),
        ([1, 2], "not list"),
    ],
)
def test_wrong_arrays(wrong, words):
    with pytest.raises(UsageError, match=words):
        quantize(wrong)


def test_both_ways_to_pass_three_columns():
    array = noise(5, 3, 1)[..., 0]
    assert np.array_equal(read(array[None])[0, :, :3], array)
    assert np.array_equal(read(array[..., None])[..., 0], array)


def test_the_pixel_limit_is_read_from_the_header(cli, source):
    Path("bomb.png").write_bytes(png_file((60_000, 60_000), 2, chunk(b"IDAT", b"")))
    assert cli("bomb.png").fails(1, "bomb.png", "60000×60000", "--max-pixels")
    assert cli(source, "--max-pixels", 100).fails(1, "limit of 100")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["JPEG", "TIFF", "PNG", "WEBP", "AVIF"])
def test_pillows_own_lower_limit_does_not_apply(format, monkeypatch):
    content = encoded(photo()[..., 0], format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert read(content).shape == (120, 180, 4)
    assert Image.MAX_IMAGE_PIXELS == 1000


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "TGA"]), st.data())
def test_damaged_files_give_a_picture_or_our_error(format, data):
    content = bytearray(encoded(photo((20, 14)), format).read())
    for place in data.draw(st.lists(st.integers(0, len(content) - 1), min_size=1, max_size=4)):
        content[place] = data.draw(st.integers(0, 255))
    try:
        assert len(quantize(io.BytesIO(content), 4, max_pixels=10**6).palette) <= 4
    except QuantizeError as error:
        assert "\n" not in str(error)


def test_pngsuite(corpus):
    paths = sorted((corpus / "pngsuite").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        if path.name.startswith("x"):
            with pytest.raises(QuantizeError):
                read(path)
            continue
        # pypng applies sBIT, which browsers do not; gamma has its own test.
        chunks = png.Reader(bytes=path.read_bytes()).chunks()
        kept = (chunk(*one) for one in chunks if one[0] not in (b"gAMA", b"cHRM", b"sBIT"))
        content = b"\x89PNG\r\n\x1a\n" + b"".join(kept)
        error = read(io.BytesIO(content)).astype(int) - rgba(read_png(content)[0])
        assert np.abs(error).max() <= 1, path.name
        assert read(path).shape == error.shape


@pytest.mark.parametrize("folder", ["exif-orientation", "icc", "16bit", "formats"])
def test_real_files_against_imagemagick(corpus, folder):
    if not shutil.which("identify"):
        pytest.skip("ImageMagick is not installed")
    Path("srgb.icc").write_bytes(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for path in sorted((corpus / folder).glob("*.*")):
        if path.name in REFUSED_BY_NAME:
            with pytest.raises(QuantizeError, match="TIFF"):
                read(path)
        elif path.suffix != ".md":
            frame = "[0]"
            if path.suffix == ".ico":  # its largest size
                widths = subprocess.check_output(["identify", "-format", "%w ", path]).split()
                frame = f"[{np.argmax(list(map(int, widths)))}]"
            steps = ["-auto-orient", "-profile", "srgb.icc", "-colorspace", "sRGB", "-depth", "8"]
            prefix = "jpeg:" * (path.suffix == ".mpo")
            subprocess.run(
                ["convert", f"{prefix}{path}{frame}", *steps, "-quality", "10", "PNG32:ref.png"],
                check=True,
            )
            ours = read(path)
            if Image.open("ref.png").getextrema()[3][0] == 255 and path.suffix == ".heif":
                ours = ours[..., :3].copy()  # ImageMagick 6 does not read HEIF's alpha
            if path.name == "rgb32rle.tga":  # it declares no alpha, which ImageMagick overlooks
                Image.open("ref.png").convert("RGB").save("ref.png")
            assert difference(ours, "ref.png") < 2, path.name
