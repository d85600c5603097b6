"""What `--in-place` replaces, what it skips, and what it and `--keep-metadata` keep."""

import os
import struct
import zlib
from pathlib import Path

import numpy as np
import png
import pytest
from pictures import badge, colors_in, encoded, noise, photo, rgba, tree
from PIL import Image, ImageCms, ImageOps

from quantize import files, quantize, quantize_files
from quantize.batch import convert

PHOTO = Image.fromarray(photo())
XMP = b'<x:xmpmeta><rdf:Description tiff:Orientation="6" dc:rights="mine"/></x:xmpmeta>'
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def saved(format, image=PHOTO, **options):
    return encoded(image, format, **options).read()


def png_with(early=b"", late=b""):
    plain = saved("PNG")
    return plain[:33] + early + plain[33:-12] + late + plain[-12:]


def chunks_of(path):
    return list(png.Reader(bytes=Path(path).read_bytes()).chunks())


def gif_with(block):
    return saved("GIF")[:-1] + block + b";"


def webp_with(extra):
    body = saved("WEBP", lossless=True, xmp=XMP)[8:] + extra
    return b"RIFF" + struct.pack("<I", len(body)) + body


def deep_rgb_png():
    with Path("deep").open("wb") as file:
        rows = photo().reshape(PHOTO.height, -1).astype(int) * 250
        png.Writer(*PHOTO.size, greyscale=False, bitdepth=16).write(file, rows.tolist())
    return Path("deep").read_bytes()


def pyramid():
    small = PHOTO.reduce(2)
    small.encoderinfo = {"tiffinfo": {254: 1}}
    return saved("TIFF", save_all=True, append_images=[small])


def camera_exif():
    exif = Image.Exif()
    exif.update({274: 6, 271: "Maker", 34665: {36867: "2020:01:02 03:04:05"}})
    exif[34853] = {1: "N", 2: (51.0, 30.0, 0.0)}
    return exif


UNSAFE = {
    "16 bits": lambda: saved("PNG", photo()[..., 0].astype(np.uint16)),
    "its 16 bits": deep_rgb_png,
    "16 bits a": lambda: saved("TIFF", photo()[..., 0].astype(np.uint16)),
    "32 bits": lambda: saved("TIFF", photo()[..., 0].astype(np.float32)),
    "mkTS": lambda: png_with(chunk(b"mkTS", b"layers")),
    "pCAL": lambda: png_with(chunk(b"pCAL", b"calibration")),
    "damaged": lambda: png_with(late=chunk(b"tEXt", b"a\0b")[:-4] + bytes(4)),
    "without animation": lambda: saved(
        "PNG", save_all=True, default_image=True, append_images=[PHOTO.rotate(9), PHOTO.rotate(5)]
    ),
    "georeferencing": lambda: saved("TIFF", tiffinfo={33550: (10.0, 10.0, 0.0)}),
    "RAW": lambda: saved("TIFF", tiffinfo={50706: b"\1\4\0\0"}),
    "tag 65000": lambda: saved("TIFF", tiffinfo={65000: "private"}),
    "stack": lambda: saved("TIFF", description="ImageJ=1.54\nimages=20\n"),
    "smaller versions": pyramid,
    "CMYK": lambda: saved("TIFF", PHOTO.convert("CMYK")),
    "extra bands": lambda: saved("TIFF", PHOTO.convert("RGBX")),
    "transparency": lambda: saved("TIFF", badge()),
    "fourth band": lambda: saved("BMP", noise(50, 50, 4)),
    "extension": lambda: gif_with(b"!\xff\x0bUNKNOWN 1.0\x01x\0"),
    "PSAI": lambda: webp_with(b"PSAI\2\0\0\0ab"),
    "JPEG": lambda: saved("JPEG"),
}


@pytest.mark.parametrize("reason", UNSAFE)
def test_what_is_not_known_to_be_safe_is_skipped(cli, reason):
    Path("image").write_bytes(content := UNSAFE[reason]())
    assert cli("image", "--in-place", "-k", 8).fails(0, "skipped", reason)
    assert Path("image").read_bytes() == content


@pytest.mark.parametrize("format", ["PNG", "GIF", "WEBP", "BMP", "TIFF"])
def test_only_data_after_the_picture_stops_a_plain_file(cli, format):
    plain = saved(format, lossless=True)
    Path("plain").write_bytes(plain)
    Path("more").write_bytes(plain + b"PK\3\4")
    Path("cut").write_bytes(plain[: len(plain) // 2])
    run = cli("plain", "more", "cut", "--in-place", "-k", 8, "-j", 1)
    assert "1 file done, 1 skipped, 1 failed" in run.errors[-1]
    assert "more: skipped, rewriting would lose the data after" in run.errors[-2]
    assert Image.open("plain").format == format and len(colors_in("plain")) == 8
    assert Path("more").read_bytes() == plain + b"PK\3\4"


def test_an_ordinary_png_is_replaced_and_keeps_its_chunks(cli):
    early = [
        (b"gAMA", struct.pack(">I", 45455)),
        (b"sRGB", b"\0"),
        (b"pHYs", struct.pack(">IIB", 2, 1, 0)),
        (b"eXIf", b"MM\0*\0\0\0\x08" + bytes(6)),
        (b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0<x/>"),
        (b"tIME", struct.pack(">H5B", 2020, 1, 2, 3, 4, 5)),
        (b"grAb", bytes(8)),
    ]
    stale = chunk(b"iDOT", bytes(28)) + chunk(b"sBIT", b"\x08" * 3) + chunk(b"bKGD", b"\0\xff" * 3)
    late = (b"zTXt", b"Title\0\0" + zlib.compress(b"late"))
    Path("a.png").write_bytes(
        png_with(stale + b"".join(chunk(*one) for one in early), chunk(*late))
    )
    assert cli("a.png", "--in-place", "-k", 16).status == 0
    after = chunks_of("a.png")
    assert after[1:8] == early and after[-2] == late
    assert [kind for kind, _ in after[8:-2]] == [b"PLTE", b"bKGD", b"IDAT"]
    entries = np.frombuffer(after[8][1], np.uint8).reshape(-1, 3)
    assert after[9][1][0] == entries.sum(axis=1).argmax()


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_an_srgb_profile_stays(cli, format):
    Path("a").write_bytes(saved(format, icc_profile=SRGB, lossless=True))
    assert cli("a", "--in-place", "-k", 8).status == 0
    assert len(colors_in("a")) == 8 and Image.open("a").info["icc_profile"] == SRGB


@pytest.mark.parametrize("source", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("output", ["png", "tif", "webp"])
def test_metadata_crosses_formats_and_turns_nothing_twice(cli, source, output):
    exif = camera_exif()
    if source == "TIFF":
        exif[700] = XMP
    content = saved(source, exif=exif.tobytes(), xmp=XMP)
    if source == "PNG":
        content = png_with(
            chunk(b"eXIf", exif.tobytes()[6:])
            + chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(XMP))
        )
    Path("in").write_bytes(content)
    assert cli("in", "-k", 8, "--keep-metadata", "-o", f"out.{output}").status == 0
    result = Image.open(f"out.{output}")
    kept = result.getexif()
    assert kept[271] == "Maker" and kept.get_ifd(34665)[36867] == "2020:01:02 03:04:05"
    assert kept.get_ifd(34853)[2] == (51, 30, 0)
    assert result.info["xmp"] == XMP.replace(b'"6"', b'"1"')
    assert ImageOps.exif_transpose(result).size == PHOTO.size[::-1]
    assert b"Maker" not in quantize("in", 8).to_bytes(output)


def test_exif_in_a_text_chunk_is_reset_too(cli):
    exif = camera_exif().tobytes()
    words = f"Raw profile type exif\0\nexif\n{len(exif):8}\n{exif.hex()}\n"
    Path("a.png").write_bytes(png_with(chunk(b"tEXt", words.encode())))
    shown = quantize("a.png", 8).indices.shape[::-1]
    assert cli("a.png", "--in-place", "-k", 8).status == 0
    result = Image.open("a.png")
    assert result.mode == "P" and result.getexif()[271] == "Maker"
    assert ImageOps.exif_transpose(result).size == shown


def test_a_gif_keeps_its_comments_and_xmp(cli):
    Path("in.jpg").write_bytes(saved("JPEG", xmp=b"<x>mine</x>", comment=b"hello"))
    assert cli("in.jpg", "--keep-metadata", "-o", "a.gif").status == 0
    assert cli("a.gif", "--in-place", "-k", 8).status == 0
    assert len(colors_in("a.gif")) == 8 and Image.open("a.gif").info["comment"] == b"hello"
    assert cli("a.gif", "--keep-metadata", "-o", "b.webp").status == 0
    assert Image.open("b.webp").info["xmp"] == b"<x>mine</x>"


def test_each_page_keeps_its_own_tags(cli):
    second = PHOTO.rotate(180)
    second.encoderinfo = {"tiffinfo": {285: "two"}}
    PHOTO.save("a.tif", save_all=True, append_images=[second], tiffinfo={285: "one"})
    assert cli("a.tif", "--in-place").status == 0
    pages = Image.open("a.tif")
    for number, name in enumerate(["one", "two"]):
        pages.seek(number)
        assert (pages.mode, pages.tag_v2[285]) == ("P", name)


@pytest.mark.parametrize("format", ["PNG", "GIF", "BMP", "TIFF"])
@pytest.mark.parametrize("mode", ["L", "P"])
def test_labels_keep_their_values(cli, format, mode):
    mask = Image.fromarray(noise(60, 60)[..., 0] % 5 * 7)
    if mode == "P":
        mask.putpalette(noise(1, 256).tobytes())
    Path("mask").write_bytes(content := saved(format, mask, compress_level=0))
    for words in ([], ["-k", 5, "--quality", 10], ["-k", "auto"], ["--fit", "99x"]):
        assert cli("mask", "--in-place", *words).fails(0, "already")
        assert Path("mask").read_bytes() == content
    assert cli("mask", "--in-place", "-k", 2).status == 0
    assert len(colors_in("mask")) == 2


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_quality_takes_nothing_from_few_colours_but_a_size_may(cli, name):
    few = PHOTO.quantize(200).convert("RGB")
    few.save(name, lossless=True, compress_level=0, method=0, quality=0)
    for _ in range(2):
        assert cli(name, "--in-place", "--quality", 40).status == 0
        assert (rgba(name) == rgba(few)).all()
    budget = Path(name).stat().st_size // 2
    assert cli(name, "--in-place", "--max-size", budget).status == 0
    assert Path(name).stat().st_size <= budget


def acl(*entries):
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def test_attributes_and_acls_stay(cli):
    shared = acl((1, 6, -1), (2, 6, 4321), (4, 0, -1), (16, 6, -1), (32, 0, -1))
    attributes = {"user.origin": b"scanner", "system.posix_acl_access": shared}
    PHOTO.save("with.png")
    PHOTO.save("without.png")
    try:
        for name, value in attributes.items():
            os.setxattr("with.png", name, value)
        os.setxattr(".", "system.posix_acl_default", shared)
    except (AttributeError, OSError):
        pytest.skip("this file system has no ACLs")
    assert "2 files done" in cli(".", "--in-place", "-j", 1).errors[-1]
    assert {name: os.getxattr("with.png", name) for name in attributes} == attributes
    assert "system.posix_acl_access" not in os.listxattr("without.png")


def test_a_file_that_changes_meanwhile_is_left(source, monkeypatch):
    quantized, edited = convert.quantized, saved("PNG", PHOTO.rotate(9))

    def quantized_while_edited(pictures, options):
        outcome = quantized(pictures, options)
        source.write_bytes(edited)
        return outcome

    monkeypatch.setattr(convert, "quantized", quantized_while_edited)
    (record,) = quantize_files(source, in_place=True)
    assert "changed" in record.error and tree(".") == {source.name: edited}


def test_links_are_neither_broken_nor_followed_out():
    for name in ("in/own.png", "in/linked.png", "away/a.png", "away/b.png"):
        Path(name).parent.mkdir(exist_ok=True)
        PHOTO.save(name)
    os.link("in/linked.png", "away/linked.png")
    links = {"file.png": "../away/a.png", "folder": "../away", "alias.png": "own.png"}
    for name, target in links.items():
        Path("in", name).symlink_to(target)
    away = tree("away")
    records = quantize_files("in", in_place=True, jobs=1)
    assert [record.status for record in records] == ["ok"] + ["skipped"] * 3
    list(quantize_files("in/*/*.png", in_place=True, jobs=1))
    assert tree("away") == away and Path("in/linked.png").samefile("away/linked.png")
    assert Path("in/alias.png").is_symlink() and Image.open("in/own.png").mode == "P"


def test_the_input_is_closed_before_it_is_replaced(source, monkeypatch):
    import psutil

    write, still_open = files.write_file, []

    def write_and_look(path, *rest):
        still_open.extend(one.path for one in psutil.Process().open_files())
        write(path, *rest)

    monkeypatch.setattr(files, "write_file", write_and_look)
    assert [record.status for record in quantize_files(source, in_place=True)] == ["ok"]
    assert str(source.resolve()) not in still_open
