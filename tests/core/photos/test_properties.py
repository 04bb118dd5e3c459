import io
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from maculamap import PhotoError
from maculamap.photos.reading import load_photo, read_details
from support import save_dicom

seeded = settings(max_examples=80)
ORIENTATION = 0x0112
AS_STORED = {
    1: lambda rgb: rgb,
    2: np.fliplr,
    3: lambda rgb: np.rot90(rgb, 2),
    4: np.flipud,
    5: lambda rgb: rgb.swapaxes(0, 1),
    6: np.rot90,
    7: lambda rgb: np.rot90(rgb, 2).swapaxes(0, 1),
    8: lambda rgb: np.rot90(rgb, -1),
}


def pillow(kind, **options):
    def write(path, rgb, orientation):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        Image.fromarray(AS_STORED[orientation](rgb)).save(path, kind, exif=exif, **options)

    return write


def deep_tiff(path, rgb, orientation):
    planes = np.moveaxis(AS_STORED[orientation](rgb), 2, 0).astype(np.uint16) * 257
    tags = [(ORIENTATION, "H", 1, orientation)]
    tifffile.imwrite(path, planes, photometric="rgb", planarconfig="separate", extratags=tags)


def upright_only(encode):
    return lambda path, rgb, _: path.write_bytes(encode(rgb))


def dicom(syntax=None, encode=None):
    def write(path, rgb, _):
        dataset = pydicom.dcmread(save_dicom(path, rgb, PatientName="A^B", PixelSpacing=[1, 1]))
        # Fixed, so that the same damage always hits the same bytes.
        dataset.StudyInstanceUID = dataset.SOPInstanceUID = "1.2.3"
        if encode:
            dataset.PixelData = encapsulate([encode(rgb)])
            dataset.file_meta.TransferSyntaxUID = syntax
        elif syntax:
            dataset.compress(syntax, encoding_plugin="pydicom", generate_instance_uid=False)
        dataset.save_as(path, enforce_file_format=True)

    return write


def lossless_jpeg(rgb):
    return imagecodecs.jpeg8_encode(rgb, lossless=True, predictor=1, outcolorspace="RGB")


LOSSLESS = {
    "PNG": pillow("PNG"),
    "WebP": pillow("WEBP", lossless=True, method=0),
    "TIFF": pillow("TIFF", compression="tiff_lzw"),
    "planar 16-bit TIFF": deep_tiff,
    "16-bit PNG": upright_only(lambda rgb: imagecodecs.png_encode(rgb.astype(np.uint16) * 257)),
    "BMP": upright_only(imagecodecs.bmp_encode),
    "JPEG 2000": upright_only(imagecodecs.jpeg2k_encode),
    "DICOM": dicom(),
    "RLE DICOM": dicom(uid.RLELossless),
    "lossless JPEG DICOM": dicom(uid.JPEGLosslessSV1, lossless_jpeg),
    "JPEG-LS DICOM": dicom(uid.JPEGLSLossless, imagecodecs.jpegls_encode),
}
WRITERS = LOSSLESS | {
    "JPEG": pillow("JPEG", quality=95),
    "4:4:4 JPEG": pillow("JPEG", quality=95, subsampling=0),
    "progressive JPEG": pillow("JPEG", quality=95, progressive=True),
}
kinds = st.sampled_from(sorted(WRITERS))


def ramps(width, height):
    """No flip or turn of it looks the same."""
    across, down = np.meshgrid(np.linspace(30, 220, width), np.linspace(30, 220, height))
    return np.dstack([across, down, (across + down) / 4]).astype(np.uint8)


@seeded
@given(kinds, st.integers(16, 1500), st.integers(16, 90), st.booleans(), st.integers(1, 8))
def test_any_format_size_and_orientation_gives_the_same_picture(kind, a, b, is_tall, orientation):
    rgb = ramps(b, a) if is_tall else ramps(a, b)
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[kind](Path(folder, "photo"), rgb, orientation)
        photo = load_photo(Path(folder, "photo"))
    assert (photo.height, photo.width, 3) == photo.reduced(1).shape == rgb.shape
    allowed = 0 if kind in LOSSLESS else 4
    assert np.abs(photo.reduced(1).astype(int) - rgb).mean() <= allowed
    square = photo.central_square
    reduced = photo.patch(square, 8).rgb.astype(int)
    assert np.abs(reduced - load_photo(rgb).patch(square, 8).rgb).mean() <= 2 * allowed


places = st.one_of(st.integers(0, 700), st.integers(0, 20_000))


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(seeded, max_examples=250)
@given(
    kinds,
    st.lists(st.tuples(places, st.binary(min_size=1, max_size=4)), max_size=4),
    st.none() | places,
)
def test_any_damage_gives_a_whole_photo_or_a_photo_error(kind, overwritten, cut_at):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "photo")
        WRITERS[kind](path, ramps(48, 32), 6)
        content = io.BytesIO(path.read_bytes())
        size = len(content.getvalue())
        for place, new_bytes in overwritten:
            content.seek(place % size)
            content.write(new_bytes)
        path.write_bytes(content.getvalue()[: cut_at and cut_at % size])
        read_details(path)
        try:
            photo = load_photo(path)
        except PhotoError:
            return
    full = photo.reduced(1)
    assert (full.shape, full.dtype) == ((photo.height, photo.width, 3), np.uint8)
    assert photo.patch(photo.field_square, 16).rgb.shape == (16, 16, 3)


@pytest.mark.parametrize(
    ("intact", "damaged"),
    [
        (b"\xff\xd8\xff", b"\xff\xd8\x00"),
        (b"\x01\x01US\x02\x00\x08", b"\x01\x01US\x02\x00\x01"),
    ],
    ids=["a marker", "bits stored"],
)
def test_damage_that_would_abort_the_dicom_decoder_is_refused(intact, damaged, tmp_path):
    WRITERS["lossless JPEG DICOM"](tmp_path / "a", ramps(48, 32), 1)
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes().replace(intact, damaged))
    with pytest.raises(PhotoError, match="damaged"):
        load_photo(tmp_path / "a")
