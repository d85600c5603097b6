"""The automatic dither, and the deflater that stores what it planned."""

import io
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import badge, blurred_error, gradient, noise, photo, read_png, rgba, with_noise
from PIL import Image
from scipy.ndimage import uniform_filter

from quantize import quantize
from quantize.encode import thorough
from quantize.encode.deflater import BLOCK, NO_HINTS, PIECE, WORD, Hints, compress
from quantize.remap import strings

pytestmark = pytest.mark.kernels


def round_trip(data, hints=NO_HINTS, values=256):
    compressed = compress(np.append(data, np.zeros(WORD, np.uint8)), hints, values, jobs=2)
    assert zlib.decompress(compressed) == data.tobytes()
    return len(compressed)


@given(
    size=st.sampled_from([1, 2, 3, 9, 259, 5000, BLOCK, BLOCK + 1, PIECE + 3]),
    values=st.sampled_from([1, 2, 16, 256]),
    period=st.sampled_from([1, 7, 300, 32_768, 40_000]),
    changed=st.sampled_from([0, 0.01, 1]),
)
def test_zlib_reads_whatever_is_deflated_whatever_the_hints(size, values, period, changed):
    random = np.random.default_rng(size)
    data = np.resize(random.integers(0, values, period), size).astype(np.uint8)
    data[random.random(size) < changed] = 0
    choices = (random.random(size) < 0.5) & (np.arange(size) >= min(period, 32_768))
    distances = np.array([1, min(period, 32_768)], np.uint16)
    assert round_trip(data, Hints(choices.view(np.uint8), distances), values) < size * 1.01 + 200


@pytest.mark.parametrize("size", [40, 3000, 200_000])  # fixed, dynamic and several blocks a piece
@pytest.mark.parametrize("values", [1, 3, 40, 256])  # the last is stored as it is
def test_zlib_reads_libdeflates_pieces_as_one_stream(monkeypatch, size, values):
    monkeypatch.setattr(thorough, "PIECE", size)
    random = np.random.default_rng(values)
    for count in (2, 3, 5):
        data = random.integers(values, size=count * size + 3, dtype=np.uint8)
        data[size // 2 : size] = data[size // 4 :][: size - size // 2] // 2
        assert zlib.decompress(thorough.compress(data, 10, jobs=2)) == data.tobytes()


def test_a_hint_of_a_copy_from_before_the_data_is_not_followed():
    memory = np.resize(np.arange(200, dtype=np.uint8), 1000 + WORD)
    hints = Hints(np.zeros(800, np.uint8), np.array([200], np.uint16))
    assert zlib.decompress(compress(memory[200:], hints, 256)) == memory[200:-WORD].tobytes()


def test_codes_of_very_uneven_counts_stay_within_their_width():
    counts = [round(1.62**power) for power in range(20)]  # Fibonacci's make the deepest tree
    data = np.random.default_rng(0).permutation(np.repeat(np.arange(20, dtype=np.uint8), counts))
    assert round_trip(data) < 0.45 * len(data)


@pytest.mark.parametrize("k", [16, 256])
def test_the_plan_beats_zlibs_longest_search(k):
    result = quantize(photo((600, 400)), k)
    lines = np.pad(result.indices, ((0, 0), (1, 0)))
    assert len(result.to_bytes()) < len(zlib.compress(lines.tobytes(), 9)) + 3 * k


def test_it_takes_fewer_bytes_than_diffusion_and_looks_no_worse():
    auto, plain = (quantize(photo((600, 400)), 64, dither=d) for d in ("auto", "floyd-steinberg"))
    assert len(auto.to_bytes()) < 0.8 * len(plain.to_bytes())
    assert auto.score > plain.score - 1


def test_a_sky_is_no_more_lined_than_under_diffusion():
    sky = with_noise(gradient((60, 110, 190), (190, 210, 235), 300, 600), 1)

    def stripes(dither):
        error = (quantize(sky, 16, dither=dither).to_array() - sky.astype(float)).mean(axis=2)
        along = uniform_filter(error, (1, 9))
        return np.std(along - uniform_filter(along, (5, 1)))

    assert stripes("auto") < 2 * stripes("floyd-steinberg")


@pytest.mark.parametrize("effort", ["fast", "balanced", "best"])
def test_threads_change_nothing(effort):
    image = np.vstack([badge(), rgba(photo((320, 100)))])
    assert len({quantize(image, 40, effort=effort, jobs=jobs).to_bytes() for jobs in (1, 3)}) == 1


def test_a_pixel_that_equals_an_entry_gets_it():
    grey = photo((300, 200))[..., 1]
    result = quantize(grey, 64)
    is_entry = np.isin(grey, result.palette.rgba[:, 0])
    assert np.array_equal(result.to_array()[is_entry, 0], grey[is_entry])


@pytest.mark.parametrize("width", [16_400, 32_760, 33_000])
def test_rows_as_long_as_deflates_reach(width):
    image = np.tile(photo((400, 6)), (1, 83, 1))[:, :width]
    result = quantize(image, 32, effort="balanced", quality="0-60")
    assert np.array_equal(read_png(result.to_bytes())[0][..., :3], result.to_array())
    assert np.abs(blurred_error(image, result.to_array())).mean() < 4


@pytest.mark.parametrize(
    "options", [{"dither": "bayer"}, {"dither": "none"}, {"palette": "red,tan"}]
)
def test_only_the_automatic_dither_may_take_eight_bits(options):
    tiled = np.tile(noise(1, 33), (200, 9, 1))
    assert quantize(tiled, 2, **options).to_bytes()[24] == 1


@pytest.mark.parametrize("format", ["gif", "webp", "bmp"])
def test_other_formats_get_the_indices_that_suit_them(format):
    image = photo((450, 300))
    for_png, own = quantize(image), quantize(image, format=format)
    assert own.score > for_png.score + 1
    assert for_png.to_bytes(format) == own.to_bytes()


@pytest.mark.parametrize("width", range(100, 104))
def test_the_last_column_is_as_good_as_the_rest(width):
    image = photo((width, 150))
    errors = np.abs(quantize(image).to_array().astype(int) - image).mean(axis=(0, 2))
    assert errors[-1] < 1.5 * errors[-10:-1].mean()


@pytest.mark.parametrize("k", [3, 16, 256])
def test_a_gif_searched_in_strips_reads_back_and_is_hardly_larger(monkeypatch, k):
    picture = photo((400, 300))
    results = [quantize(picture, k, format="gif", jobs=jobs) for jobs in (1, 3)]
    content = results[0].to_bytes()
    assert results[0]._images[0].resets and content == results[1].to_bytes()
    assert np.array_equal(Image.open(io.BytesIO(content)).convert("RGB"), results[0].to_array())
    monkeypatch.setattr(strings, "STRIP_DETAIL", picture.size)
    assert len(content) < 1.08 * len(quantize(picture, k, format="gif").to_bytes())
