"""OCT files and report pages, written from a known map."""

import io
import struct
from datetime import date, datetime

import cv2
import numpy as np
import pydicom
from PIL import Image
from pydicom import uid

from maculamap.oct.reports.cirrus import SCALE
from maculamap.thickness.etdrs import EtdrsGrid, sector_means

DAY = date(2024, 3, 21)
NOT_FOUND = np.finfo(np.float32).max


def macula(x_mm, y_mm):
    """A pit within a ridge, on a slope that is thicker to the right and thinner downwards."""
    radius = np.hypot(x_mm, y_mm)
    ridge, pit = np.exp(-((radius - 1.1) ** 2)), np.exp(-((radius / 0.45) ** 2))
    return 280 + 12 * x_mm - 6 * y_mm + 40 * ridge - 120 * pit


def macula_map(size_px=162, field_mm=6.0, fovea=(0.5, 0.5)):
    steps = (np.arange(size_px) + 0.5) / size_px
    return macula(*np.meshgrid(*((steps - place) * field_mm for place in fovea)))


def jpeg(rgb, quality=100):
    content = io.BytesIO()
    Image.fromarray(np.clip(rgb + 0.5, 0, 255).astype(np.uint8)).save(
        content, "JPEG", quality=quality, subsampling=2
    )
    return content.getvalue()


def grey_fundus(height, width, level=150):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(height, width)), (0, 0), 4)
    return np.repeat(np.clip(level + 250 * noise, 0, 255)[..., None], 3, axis=2)


def write_pdf(path, *pages):
    """Each page is its drawing commands, in points from the top, and a JPEG named /I, or None."""
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b""]
    fonts = "".join(
        f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{font}>>"
        for name, font in (("R", "Helvetica"), ("B", "Helvetica-Bold"))
    )
    for commands, picture in pages:
        first, picture = len(objects) + 1, picture or jpeg(np.zeros((8, 8, 3)))
        width, height = Image.open(io.BytesIO(picture)).size
        commands = f"1 0 0 -1 0 792 cm {commands}"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {first + 1} 0 R"
            f"/Resources<</Font<<{fonts}>>/XObject<</I {first + 2} 0 R>>>>>>".encode(),
            f"<</Length {len(commands)}>>stream\n{commands}\nendstream".encode(),
            f"<</Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceRGB"
            f"/BitsPerComponent 8/Filter/DCTDecode/Length {len(picture)}>>stream\n".encode()
            + picture
            + b"\nendstream",
        ]
    kids = " ".join(f"{3 + 3 * number} 0 R" for number in range(len(pages)))
    objects[1] = f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode()
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % item for item in enumerate(objects, start=1))
    path.write_bytes(b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>")
    return path


def words(text, x, y, size=8.25, font="R"):
    return f"BT /{font} {size} Tf 1 0 0 -1 {x:.2f} {y:.2f} Tm ({text}) Tj ET "


def cirrus_page(
    thickness_um=None,
    *,
    fovea=(0.5, 0.5),
    eye="OD",
    corner=(58, 36),
    cube=(512, 128),
    grey=150,
    printed_um=None,
    **stated,
):
    """A page in Cirrus's layout. Its figures are those of `printed_um`, if that is given."""
    thickness_um = macula_map(fovea=fovea) if thickness_um is None else thickness_um
    printed_um = thickness_um if printed_um is None else printed_um
    scans = [round(place * count) for place, count in zip(fovea, cube, strict=True)]
    text = {
        "title": "Macula Thickness : Macular Cube {}x{}".format(*cube),
        "id": "H2048",
        "born": "2/5/1961",
        "taken": "3/21/2024",
        "signal": "8/10",
        "centre": "Fovea: {}, {}".format(*scans),
    } | stated
    rgb, (left, top) = grey_fundus(234, 280, grey), corner
    square = rgb[top : top + 162, left : left + 162]
    square[:] = (square + SCALE.colours_at(thickness_um)) / 2
    square[round(fovea[1] * 162)], square[:, round(fovea[0] * 162)] = (0, 255, 255), (255, 0, 255)
    cv2.rectangle(rgb, (left - 1, top - 1), (left + 162, top + 162), (255, 255, 0))
    cv2.rectangle(rgb, (left, top), (left + 161, top + 161), (255, 255, 0))
    page = "q 180.9 0 0 -151.2 90.3 299.5 cm /I Do Q 0.392 0.584 0.929 rg 90 299.5 203 13 re f "
    page += "1 g " + words("Overlay: ILM - RPE  Transparency: 50 %", 106.6, 309.1, 9, "B")
    page += f"0 0 0.55 rg {494 if eye == 'OD' else 521} 119 10 10 re f 0 g "
    for heading, x in (text["title"], 79.2), ("OD", 463.7), ("OS", 540):
        page += words(heading, x, 129.1, 14.25, "B")
    for label, value, x, y in (
        ("Name:", "Doe, Jane", (79.2, 127.4), 48.6),
        ("ID:", text["id"], (79.2, 127.4), 68.7),
        ("DOB:", text["born"], (79.2, 127.4), 81.7),
        ("Gender:", "Female", (79.2, 127.4), 94.7),
        ("Exam Date:", text["taken"], (241.2, 307.4), 68.7),
        ("Signal Strength:", text["signal"], (241.2, 307.4), 107.6),
    ):
        page += words(label, x[0], y) + words(value, x[1], y)
    means = list(sector_means(printed_um, EtdrsGrid(6, *fovea)).values())
    ways = [(0, -1), (-1, 0), (0, 1), (1, 0)]
    offsets = [(0, 0), *(np.multiply(way, ring) for ring in (20.3, 43.8) for way in ways)]
    for mean, offset in zip(means, offsets, strict=True):
        place = np.add(offset, (380.7, 209.2)) + np.subtract(fovea, 0.5) * 113.7
        page += words(f"{mean:.0f}", *place, 7.6) if np.isfinite(mean) else ""
    average = printed_um.mean()
    page += words(text["centre"], 480.1, 273.2) + words("ILM - RPE", 345.3, 679.3)
    for figure, x in (
        (f"{means[0]:.0f}", 416),
        (f"{average * 0.036:.1f}", 474),
        (f"{average:.0f}", 534),
    ):
        page += words(figure, x, 679.6, 9)
    return page, jpeg(rgb)


def write_fda(
    path,
    *,
    eye=1,
    photo=None,
    size_mm=(6.0, 6.0),
    layers=None,
    id=b"H2048",
    mode=2,
    fixation=2,
    fovea=(0.5, 0.5),
    stated=(0.5,) * 4,
):
    """Heights count from the bottom. Without an `id`, the patient's record is the encrypted one."""
    thickness_um = macula_map(128, size_mm[0], fovea)
    depth_px = (thickness_um.T if mode == 6 else thickness_um[::-1]) / 2.6
    layers = layers or {"MULTILAYERS_1": 0, "MULTILAYERS_6": 1, "MULTILAYERS_7": 1.1}
    patient = struct.pack("<32s32s32s8xB3H", id, b"Jane", b"Doe", 2, 1961, 2, 5)
    chunks = [
        (b"@PATIENT_INFO_02", patient) if id else (b"@PATIENT_INFO_03", bytes(range(200))),
        (b"@CAPTURE_INFO_02", struct.pack("<B105x6H", eye, DAY.year, DAY.month, DAY.day, 9, 0, 0)),
        (b"@IMG_JPEG", struct.pack("<B24x", mode)),
        (b"@PARAM_SCAN_04", struct.pack("<3xB8x3d", fixation, *size_mm, 2.6)),
        (b"@REGIST_INFO", struct.pack("<153x4d", *stated)),
    ]
    for name, share in layers.items():
        heights = np.rint(600 - share * depth_px).astype("<u2").tobytes()
        head = struct.pack("<20sH3I", name.encode(), 0, 128, 128, len(heights))
        chunks.append((b"@CONTOUR_INFO", head + heights + bytes(32)))
    if photo is not None:
        content = jpeg(photo[..., ::-1])
        head = struct.pack("<6I", photo.shape[1], len(photo), 24, 1, 0xA02, len(content))
        chunks.append((b"@IMG_FUNDUS", head + content))
    body = b"".join(bytes([len(n)]) + n + struct.pack("<I", len(c)) + c for n, c in chunks)
    path.write_bytes(b"FOCTFDA" + bytes(8) + body + b"\0")
    return path


def b_scans(count=49, tilt_degrees=0.0, height_mm=6.0, opening_mm=0.0, shape=macula):
    """Starts and ends in mm from the fovea, from the lowest B-scan up, and ILM and BM in pixels."""
    angle = np.radians(tilt_degrees)
    along, up = np.array([np.cos(angle), np.sin(angle)]), np.array([np.sin(angle), -np.cos(angle)])
    middles = np.linspace(-0.5, 0.5, count)[:, None] * height_mm * up
    places = middles[:, None] + ((np.arange(128) + 0.5) / 128 - 0.5)[:, None] * 6 * along
    outer = np.full((count, 128), 200, np.float32)
    inner = (outer - shape(places[..., 0], places[..., 1]) / 3.87).astype(np.float32)
    inner[:, 0] = outer[opening_mm / 2 > np.hypot(*places.T).T] = NOT_FOUND
    return zip(middles - 3 * along, middles + 3 * along, inner, outer, strict=True)


def write_vol(path, **raster):
    scans, day_zero = list(b_scans(**raster)), date(1899, 12, 30)
    sizes = 128, len(scans), 2, 6 / 128, 0.125, 0.00387, 4, 4, 2.2, 2.2
    visit = b"H2048", (date(1961, 2, 5) - day_zero).days, (DAY - day_zero).days
    head = struct.pack(
        "<12s3I3d2I2d12x4s12xI36x24sd28xd", b"HSF-OCT-103", *sizes, b"OS", 2048, *visit
    )
    file = head.ljust(2048 + 4 * 4, b"\0")
    for start, end, inner, outer in scans:
        line = struct.pack("<12sI4d2I", b"HSF-BS-103", 2048, *np.r_[start, end] + 4.4, 2, 256)
        layers = inner.tobytes() + outer.tobytes()
        file += (line.ljust(256, b"\0") + layers).ljust(2048 + 4 * 2 * 128, b"\0")
    path.write_bytes(file)
    return path


def write_e2e(path, eyes=("L",), shape=1, born=date(1961, 2, 5), structure="Retina", preamble=b""):
    """A series for each eye, each in a directory of its own."""
    days = (born - date(1899, 12, 30)).days
    ticks = int((datetime(2024, 3, 21, 9) - datetime(1601, 1, 1)).total_seconds()) * 10**7
    patient = struct.pack("<31s51s11sdc29s", b"Jane", b"Doe", b"Dr", days, b"F", b"H2048")
    directories = [[(9, -1, -1, -1, patient)]]
    for series, eye in enumerate(eyes):
        records = [(11, 2, series, -1, struct.pack("<14xc12x", eye.encode()))]
        text = struct.pack("<2I256s", 1, 256, structure.encode("utf-16-le"))
        records.append((9005, 2, series, -1, text))
        for number, (start, end, *layers) in enumerate(b_scans(25)):
            line = np.r_[start, end] / 0.29
            fields = 2, 128, *line, 0.00387, 128, 25, number, shape, ticks
            meta = struct.pack("<4x2I4f8xf20x4I12xQ", *fields).ljust(428, b"\0")
            records.append((10004, 2, series, 2 * number, meta))
            for id, depths in enumerate(layers):
                content = struct.pack("<4xI4xI20x", id, 128) + depths.tobytes()
                records.append((10019, 2, series, 2 * number, content))
        directories.append(records)
    file = struct.pack("<12sI20x12sI36x", b"CMDb", 100, b"MDbMDir", 100)
    for records in directories:
        file += struct.pack("<12sI20x2I8x", b"MDbDir", 100, len(records), len(file))
        start, body = len(file) + 44 * len(records), b""
        for kind, study, series, part, content in records:
            tail = struct.pack("<I4x4i4xI4x", len(content), 1, study, series, part, kind)
            file += struct.pack("<2I", len(file), start + len(body)) + tail
            body += struct.pack("<12s12x", b"MDbData") + tail + content
        file += body
    path.write_bytes(preamble + file)
    return path


def write_xml(path, structure="Retina", centre_px=(400, 400), **raster):
    def tag(name, *content):
        return f"<{name}>{''.join(map(str, content))}</{name}>"

    def day(name, *parts):
        return tag(name, tag("Date", *map(tag, ("Year", "Month", "Day"), parts)))

    def point(name, place):
        return tag(name, tag("Coord", *map(tag, "XY", np.add(place, 4.4))))

    def line(name, depths):
        return tag("SegLine", tag("Name", name), tag("Array", " ".join(map(str, depths))))

    images = [
        tag(
            "Image",
            tag("ImageType", tag("Type", "OCT")),
            tag(
                "OphthalmicAcquisitionContext",
                *(tag("ScaleY", 0.00387), point("Start", start), point("End", end)),
            ),
            tag("ImageData", tag("ExamURL", f"file:///C:\\export\\{number}.tif")),
            tag("Segmentation", line("ILM", inner), line("BM", outer)),
        )
        for number, (start, end, inner, outer) in enumerate(b_scans(**raster))
    ]
    scales = tag("OphthalmicAcquisitionContext", tag("ScaleX", 0.011), tag("ScaleY", 0.011))
    series = tag(
        "Series",
        *(tag("Laterality", "L"), tag("ExaminedStructure", structure)),
        tag("Image", tag("ImageType", tag("Type", "LOCALIZER")), scales),
        *images,
        tag("ThicknessGrid", tag("CenterPos", tag("Coord", *map(tag, "XY", centre_px)))),
    )
    patient = tag(
        "Patient",
        *(tag("LastName", "Doe"), tag("FirstNames", "Jane"), tag("PatientID", "H2048")),
        day("Birthdate", 1961, 2, 5),
        tag("Study", day("StudyDate", DAY.year, DAY.month, DAY.day), series),
    )
    path.write_text('<?xml version="1.0" encoding="UTF-8"?>' + tag("HEDX", tag("BODY", patient)))
    return path


def item(**attributes):
    dataset = pydicom.Dataset()
    dataset.update(attributes)
    return dataset


def write_thickness_dicom(path, fovea=(0.5, 0.5), **attributes):
    levels = np.rint(
        (macula_map(128, fovea=fovea)[::2] + macula_map(128, fovea=fovea)[1::2] - 20) * 2
    )
    dataset = item(SOPClassUID=uid.OphthalmicThicknessMapStorage, Modality="OPM")
    dataset.set_pixel_data(levels.astype(np.uint16), "MONOCHROME2", 16)
    mapping = item(RealWorldValueSlope=0.25, RealWorldValueIntercept=10.0)
    mapping.MeasurementUnitsCodeSequence = [item(CodeValue="um")]
    stated = {
        "PatientID": "H2048",
        "PatientBirthDate": "19610205",
        "ContentDate": f"{DAY:%Y%m%d}",
        "ImageLaterality": "L",
        "Manufacturer": "Carl Zeiss Meditec",
        "PixelSpacing": [6 / 64, 6 / 128],
        "RealWorldValueMappingSequence": [mapping],
        "RetinalThicknessDefinitionCodeSequence": [item(CodeValue="111928")],
        "PrimaryAnatomicStructureSequence": [item(CodeValue="67046006")],
        "AnatomicStructureReferencePoint": [fovea[0] * 128, fovea[1] * 64],
    }
    dataset.update(stated | attributes)
    dataset.save_as(path, enforce_file_format=True)
    return path


def other_page(scale, opacity=1.0, corner=(300, 150), height_px=240, fovea=(0.5, 0.5)):
    """Another device's page, with no photo. The map is 240 px wide, and the bar at BAR."""
    rgb, (left, top) = np.full((600, 800, 3), 255.0), corner
    if opacity < 1:
        rgb[100:460, 240:620] = grey_fundus(360, 380, 110)
    thickness_um = macula_map(240, fovea=fovea)[120 - height_px // 2 :][:height_px]
    square = rgb[top : top + height_px, left : left + 240]
    square += opacity * (scale.colours_at(thickness_um) - square)
    bar = scale.colours_at(np.linspace(*scale.limits_um, 256))[::-1]
    rgb[140:396, 660:680] = bar[:, None]
    rgb = np.rint(rgb).astype(np.uint8)
    cv2.circle(rgb, (left + 120, top + height_px // 2), 60, (255, 255, 255))
    return cv2.putText(rgb, "Doe, Jane", (40, 50), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0, 0, 0), 2)


BAR = (660, 140, 20, 256)
