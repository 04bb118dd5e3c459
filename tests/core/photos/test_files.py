import io
import shutil
import struct
import subprocess
import zlib
from datetime import date
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image, ImageOps

from maculamap import Eye, PhotoError
from maculamap.photos.details import Patient
from maculamap.photos.folders import photo_paths
from maculamap.photos.reading import load_photo, read_details
from support import sample_rgb, save, save_dicom

needs_dcmtk = pytest.mark.skipif(not shutil.which("img2dcm"), reason="dcmtk is not installed")


def pillow(kind, mode="RGB", **options):
    return lambda path, rgb: Image.fromarray(rgb).convert(mode).save(path, kind, **options)


def tiff(factor=1, planar=False, **options):
    def write(path, rgb):
        pixels = rgb if factor == 1 else rgb.astype(np.uint16) * factor
        layout = {"planarconfig": "separate"} if planar else {}
        pixels = np.moveaxis(pixels, 2, 0) if planar else pixels
        tifffile.imwrite(path, pixels, photometric="rgb", **layout, **options)

    return write


def deep(encode, factor):
    return lambda path, rgb: path.write_bytes(encode(rgb.astype(np.uint16) * factor))


def edited_jpeg(edit):
    def write(path, rgb):
        pillow("JPEG", quality=95)(path, rgb)
        path.write_bytes(edit(path.read_bytes()))

    return write


def transparent_border(path, rgb):
    is_border = rgb.max(axis=2) < 6
    rgba = np.dstack([rgb, np.full(is_border.shape, 255, np.uint8)])
    rgba[is_border] = 0, 200, 255, 0
    Image.fromarray(rgba).save(path, "PNG")


def edited_dicom(**attributes):
    return lambda path, rgb: save_dicom(path, rgb, **attributes)


def without_preamble(path, rgb):
    dataset = pydicom.dcmread(save_dicom(path, rgb))
    del dataset.file_meta
    dataset.preamble = None
    pydicom.dcmwrite(path, dataset, implicit_vr=True, little_endian=True)


def encapsulated(syntax, encode, photometric):
    def write(path, rgb):
        dataset = pydicom.dcmread(save_dicom(path, rgb, PhotometricInterpretation=photometric))
        dataset.PixelData = pydicom.encaps.encapsulate([bytes(encode(rgb))])
        dataset.file_meta.TransferSyntaxUID = syntax
        dataset.save_as(path)

    return write


def thumbnail_first(path, rgb):
    with tifffile.TiffWriter(path) as writer:
        writer.write(rgb[::8, ::8], subfiletype=1)
        writer.write(rgb)


WRITERS = {
    "progressive JPEG": pillow("JPEG", quality=95, progressive=True),
    "CMYK JPEG": pillow("JPEG", "CMYK", quality=95),
    "JPEG padded in its header": edited_jpeg(
        lambda b: b.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1)
    ),
    "JPEG padded before its end": edited_jpeg(lambda b: b[:-2] + bytes(40) + b[-2:]),
    "JPEG with a trailer": edited_jpeg(lambda b: b + b"camera notes"),
    "PNG with alpha": transparent_border,
    "palette PNG": lambda path, rgb: Image.fromarray(rgb).quantize().save(path, "PNG"),
    "16-bit PNG": deep(imagecodecs.png_encode, 257),
    "12 bits in a 16-bit PNG": deep(imagecodecs.png_encode, 16),
    "10 bits in a 16-bit PNG": deep(imagecodecs.png_encode, 4),
    "14 bits in a 16-bit PNG": deep(imagecodecs.png_encode, 64),
    "AVIF": pillow("AVIF", quality=90, speed=10),
    "DICOM without a preamble": without_preamble,
    "HTJ2K DICOM": encapsulated(pydicom.uid.HTJ2KLossless, imagecodecs.htj2k_encode, "YBR_RCT"),
    "DICOM of YCbCr JPEG, labelled RGB": encapsulated(
        pydicom.uid.JPEGBaseline8Bit, lambda rgb: imagecodecs.jpeg8_encode(rgb, 95), "RGB"
    ),
    "DICOM of RGB, labelled YBR": edited_dicom(PhotometricInterpretation="YBR_FULL"),
    "DICOM of YBR, labelled RGB": lambda path, rgb: save_dicom(
        path, np.asarray(Image.fromarray(rgb).convert("YCbCr"))
    ),
    "DICOM of RGB, labelled one sample": edited_dicom(SamplesPerPixel=1),
    "LZW TIFF": pillow("TIFF", compression="tiff_lzw"),
    "JPEG TIFF": pillow("TIFF", compression="jpeg", quality=95),
    "CMYK TIFF": pillow("TIFF", "CMYK"),
    "16-bit LZW TIFF": tiff(257, compression="lzw"),
    "planar 16-bit TIFF": tiff(257, planar=True),
    "12 bits in a 16-bit TIFF": tiff(16),
    "BMP": pillow("BMP"),
    "WebP": pillow("WEBP", quality=95),
    "JPEG 2000": pillow("JPEG2000"),
    "16-bit JPEG 2000": deep(imagecodecs.jpeg2k_encode, 257),
    "DICOM": save_dicom,
    "12-bit DICOM": lambda path, rgb: save_dicom(path, rgb.astype(np.uint16) * 16, 12),
    "16-bit DICOM": lambda path, rgb: save_dicom(path, rgb.astype(np.uint16) * 257, 16),
    "planar DICOM": lambda path, rgb: save_dicom(
        path, rgb, PlanarConfiguration=1, PixelData=np.moveaxis(rgb, 2, 0).tobytes()
    ),
}


def assert_reads_as(path, rgb):
    assert np.abs(load_photo(path).reduced(1) - rgb.astype(float)).mean(axis=(0, 1)).max() < 2.5


@pytest.mark.parametrize("kind", WRITERS)
def test_every_kind_of_file_gives_the_same_picture_whatever_its_name(kind, tmp_path, rgb):
    path = tmp_path / "Müller 眼底 1.DAT"
    WRITERS[kind](path, rgb)
    assert_reads_as(path, rgb)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_undone_as_pillow_does(kind, orientation, tmp_path, rgb):
    image, exif = Image.fromarray(rgb[200:400, 50:350]), Image.Exif()
    exif[0x0112] = orientation
    image.save(tmp_path / "turned", kind, exif=exif)
    image.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(image))
    photo = load_photo(tmp_path / "turned")
    assert (photo.height, photo.width) == expected.shape[:2]
    assert_reads_as(tmp_path / "turned", expected)


@needs_dcmtk
@pytest.mark.parametrize(
    "command",
    [
        ["dcmconv", "+ti"],
        ["dcmconv", "+tb"],
        ["dcmconv", "+td"],
        ["dcmcjpeg", "+eb", "+q", "97"],
        ["dcmcjpeg", "+eb", "+cr", "+q", "97"],
        ["dcmcjpeg", "+e1"],
        ["dcmcjpeg", "+el"],
        ["dcmcjpls"],
        ["dcmcjpls", "+in"],
        ["dcmcjpls", "+is"],
        ["dcmcrle"],
    ],
    ids=" ".join,
)
def test_dicom_made_by_dcmtk(command, tmp_path, rgb):
    plain, coded = tmp_path / "plain.dcm", tmp_path / "coded"
    subprocess.run(["img2dcm", "-i", "BMP", save(tmp_path / "a.bmp", rgb), plain], check=True)
    subprocess.run([*command, plain, coded], check=True)
    assert_reads_as(coded, rgb)


@needs_dcmtk
def test_a_camera_jpeg_wrapped_by_dcmtk_keeps_its_colours_and_its_latin_1_name(
    tmp_path, photo_file, rgb
):
    keys = [b"SpecificCharacterSet=ISO_IR 100", "PatientName=Müller^Zoë".encode("latin-1")]
    keys += [b"PatientID=77", b"ImageLaterality=L", b"StudyDate=20260304"]
    wrapped = tmp_path / "wrapped.dcm"
    options = [part for key in keys for part in (b"-k", key)]
    subprocess.run(["img2dcm", *options, photo_file, wrapped], check=True)
    assert_reads_as(wrapped, rgb)
    details = read_details(wrapped)
    assert details.patient == Patient("77", "Müller, Zoë")
    assert (details.eye, details.taken) == (Eye.OS, date(2026, 3, 4))
    subprocess.run(["dcmdjpeg", "+cn", wrapped, tmp_path / "ybr.dcm"], check=True)
    assert_reads_as(tmp_path / "ybr.dcm", rgb)


def test_jpeg_2000_dicom(tmp_path, rgb):
    dataset = pydicom.dcmread(save_dicom(tmp_path / "a.dcm", rgb))
    stream = imagecodecs.jpeg2k_encode(rgb, codecformat="j2k", reversible=True)
    dataset.PixelData = pydicom.encaps.encapsulate([stream])
    dataset.PhotometricInterpretation = "YBR_RCT"
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.JPEG2000Lossless
    dataset.save_as(tmp_path / "a.dcm")
    assert_reads_as(tmp_path / "a.dcm", rgb)


@pytest.mark.parametrize("factor", [4, 16, 64, 256, 257])
def test_a_widened_picture_comes_back_exactly(factor, rgb):
    assert np.array_equal(load_photo(rgb.astype(np.uint16) * factor).reduced(1), rgb)


def test_a_thumbnail_before_the_photo_is_passed_over(tmp_path, rgb):
    thumbnail_first(tmp_path / "a.tif", rgb)
    assert_reads_as(tmp_path / "a.tif", rgb)


def test_heic_from_a_phone():
    """The sample at 176 pixels a side. No library here may write HEVC."""
    assert_reads_as(Path(__file__).with_name("sample.heic"), sample_rgb(0.125))


def test_a_grey_header_over_colour_pixels_is_named(tmp_path, rgb):
    grey = {"SamplesPerPixel": 1, "PhotometricInterpretation": "MONOCHROME2"}
    with pytest.raises(PhotoError, match="header contradicts the pixels"):
        load_photo(save_dicom(tmp_path / "a.dcm", rgb, **grey))


@pytest.mark.parametrize(
    ("spacing", "mm_per_px"),
    [(b"0,011\\0,011", 0.011), (b"\\", None), (b"0\\0", None), (b"nan\\x", None), (b"2", None)],
)
def test_an_odd_pixel_spacing_never_costs_the_photo(spacing, mm_per_px, tmp_path, rgb):
    path = save_dicom(tmp_path / "a.dcm", rgb[:64, :64], PixelSpacing=["0.777", "0.777"])
    path.write_bytes(path.read_bytes().replace(b"0.777\\0.777", spacing.ljust(11)))
    assert load_photo(path).details.mm_per_px == mm_per_px


@pytest.mark.parametrize("tags", [{"PixelSpacing": [0.02, 0.04]}, {"PixelAspectRatio": [1, 2]}])
def test_pixels_that_are_not_square_are_made_so(tags, tmp_path, rgb):
    narrow = np.asarray(Image.fromarray(rgb).reduce((2, 1)))
    assert_reads_as(save_dicom(tmp_path / "a.dcm", narrow, **tags), rgb)


def test_a_photos_own_date_wins_and_its_patient_is_read_whole(tmp_path, rgb):
    tags = {"PatientID": "7", "IssuerOfPatientID": "NORTH", "PatientBirthDate": "19400102"}
    dates = {"StudyDate": "20240101", "ContentDate": "20240311"}
    details = read_details(save_dicom(tmp_path / "a", rgb[:32], PatientSex="F", **tags, **dates))
    assert details.patient == Patient("7", "", "NORTH", date(1940, 1, 2), "F")
    assert details.taken == date(2024, 3, 11)


def huge_png():
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", 20000, 20000, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jpg", b"", "empty"),
        ("a.jpg", b"Dear colleague," * 20, "not a picture"),
        ("a.png", huge_png(), "150 megapixels"),
        ("a.E2E", bytes(300), "export the colour photo"),
        ("a", b"FOCTFDA" + bytes(300), "export the colour photo"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(PhotoError, match=cause):
        load_photo(tmp_path / name)


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("share", [0.002, 0.6])
def test_a_cut_off_file_is_refused(kind, share, tmp_path, rgb):
    WRITERS[kind](tmp_path / "a", rgb)
    content = (tmp_path / "a").read_bytes()
    (tmp_path / "a").write_bytes(content[: int(len(content) * share)])
    with pytest.raises(PhotoError, match="damaged or cut off"):
        load_photo(tmp_path / "a")


def test_a_jpeg_with_a_hole_in_it_is_refused_though_pillow_would_paint_over_it(photo_file):
    content = photo_file.read_bytes()
    damaged = content[:20000] + content[24000:]
    assert Image.open(io.BytesIO(damaged)).load() is not None
    photo_file.write_bytes(damaged)
    with pytest.raises(PhotoError, match="damaged"):
        load_photo(photo_file)


def test_an_oct_volume_says_what_to_export(tmp_path, rgb):
    with pytest.raises(PhotoError, match="export the colour photo"):
        load_photo(save_dicom(tmp_path / "a.dcm", np.stack([rgb[:64, :64]] * 3)))


def test_a_large_jpeg_is_decoded_small_but_measured_at_full_size(tmp_path, rgb):
    photo = load_photo(save(tmp_path / "large.jpg", rgb.repeat(5, axis=0).repeat(5, axis=1)))
    assert (photo.width, photo.overview.shape) == (3520, (880, 880, 3))


def test_housekeeping_files_are_not_photos(tmp_path):
    names = ["Thumbs.db", ".DS_Store", "._a.jpg", "DICOMDIR", "a.jpg", "sub/IM0001", ".git/x"]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = photo_paths([tmp_path, tmp_path / "a.jpg"])
    assert found == [tmp_path / "a.jpg", tmp_path / "sub/IM0001"]


def test_a_name_in_ideographs_alone_is_read(tmp_path, rgb):
    path = save_dicom(tmp_path / "a.dcm", rgb[:32, :32], PatientName="=試験^患者")
    assert read_details(path).patient == Patient("", "試験, 患者")
