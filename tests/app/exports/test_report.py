import csv
import io
from concurrent.futures import CancelledError
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np
import pydicom
import pypdfium2
import pytest
from msgspec import structs
from PIL import Image

from maculamap import Eye, MaculaMapError
from maculamap.clinic.entries import Decision, DecisionKind, Grade, Occasion
from maculamap.clinic.examination import examine
from maculamap.clinic.keys import stamp_of
from maculamap.clinic.listing import ListedPhoto, summary_of
from maculamap.clinic.review import Attachment, Review
from maculamap.clinic.visits import Visit, recorded
from maculamap.estimate.estimator import FOR_SCREENING
from maculamap.photos.details import Details, Patient
from maculamap.photos.folders import photo_paths
from maculamap.photos.photo import Photo
from maculamap.signs.names import Sign
from maculamap.thickness.colours import OCT_COLOURS
from maculamap_app.exports.clinic_reports import ClinicReports, ReferralList
from maculamap_app.exports.formats import FORMATS
from maculamap_app.exports.letterhead import Letterhead, read_logo, saved_letterhead
from maculamap_app.exports.report import PROGRAM_HEADING, UNDECIDED, report_pdf
from maculamap_app.exports.report_data import visit_report
from sick_eye import sickened, without_signs
from support import bump, pdf_pages, save

PATIENT = Patient("=P17", "Test, <b>One</b>", birth_date=date(1958, 4, 2), sex="F")
DAY = date(2026, 3, 4)
LETTERHEAD = Letterhead("Ward <i>7</i>", "Long Road")


def with_entry(visit, entry_type, reader="Reader R", **fields):
    when = datetime(2026, 3, 5, 9, 30, tzinfo=UTC)
    entry = structs.replace(visit.entry(entry_type, reader, **fields), when=when)
    return replace(visit, entries=(*visit.entries, entry))


@pytest.fixture(scope="module")
def eyes(estimator, rgb, tmp_path_factory):
    folder = tmp_path_factory.mktemp("eyes")
    pixels = {"left": rgb, "right": rgb[:, ::-1], "dark": rgb[:, ::-1] // 8}
    made = {
        name: examine(save(folder / f"{name}.png", one), Review(), estimator.model)
        for name, one in pixels.items()
    }
    left = made["left"]
    other = save(folder / "sick.png", rgb)
    return made | {
        "left": replace(left, estimate=without_signs(left.estimate)),
        "sick": replace(left, path=other, estimate=sickened(left.estimate)),
    }


def visit_with(*examinations, patient=PATIENT, kind=None, **review):
    """A visit of these photos, and their examinations."""
    saved = {"patient": patient, **review}
    examined = {one.path: replace(one, review=replace(one.review, **saved)) for one in examinations}
    photos = tuple(
        ListedPhoto(
            path,
            stamp_of(path),
            Details(taken=DAY, eye=Eye.OS if path.stem in ("left", "sick") else Eye.OD),
            review=one.review,
            summary=summary_of(one),
        )
        for path, one in examined.items()
    )
    visit = Visit(patient, Occasion(DAY), photos)
    reason = "Detached" * (kind is DecisionKind.URGENT)
    return with_entry(visit, Decision, kind=kind, reason=reason) if kind else visit, examined


def report_of(visit, examined, anonymous=False, **options):
    report = visit_report(visit, examined, OCT_COLOURS, anonymous=anonymous, **options)
    return report.issued_by(LETTERHEAD, "Reader S")


def text_of(*subject, **options):
    return pdf_pages(report_pdf(report_of(*subject, **options)))


def test_the_readers_statement_and_signature_come_before_the_programs_results(eyes):
    notes = {"Reader N": "VA 6/12"}
    visit, examined = visit_with(eyes["sick"], eyes["right"], kind=DecisionKind.URGENT, notes=notes)
    visit = with_entry(visit, Decision, "Reader T", kind=DecisionKind.ROUTINE)
    left = (recorded(visit.photos[0]),)
    visit = with_entry(visit, Grade, sign=Sign.MEMBRANE, is_present=False, photos=left)
    text = " ".join(text_of(visit, examined))
    parts = (
        *("Ward <i>7</i>", "Test, <b>One</b> · ID =P17", "Born 1958-04-02 · Female"),
        *("Reason: Detached", "disagrees: Routine (Reader T", "Membrane (rejected)"),
        *("by Reader N: VA 6/12", PROGRAM_HEADING, "membrane (rejected by the reader)"),
    )
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert "decision: Urgent referral Reader R, 2026-03-05 09:30" in text


def test_both_eyes_with_a_decision_and_a_note_fit_one_page(eyes):
    notes = {"Reader R": "VA 6/12"}
    subject = visit_with(eyes["sick"], eyes["right"], kind=DecisionKind.REFER, notes=notes)
    assert len(text_of(*subject)) == 1


def test_an_eye_that_the_reader_called_ungradable_has_no_map_and_no_numbers(eyes):
    visit, examined = visit_with(eyes["sick"])
    called = with_entry(visit, Grade, sign=None, is_present=True)
    assert ["µm" in text_of(one, examined)[0] for one in (visit, called)] == [True, False]
    assert list(FORMATS["dicom"].write(report_of(called, examined))) == [".report.dcm"]


def test_no_decision_is_filled_in_whatever_the_signs(eyes):
    (page,) = text_of(*visit_with(eyes["sick"]))
    assert (UNDECIDED in page, "Refer" in page, "Reader S" in page) == (True, False, True)


@pytest.mark.parametrize("names", [["dark"], ["dark", "left"]])
def test_an_ungradable_eye_is_reported_with_its_cause_and_its_photo(names, eyes):
    report = report_of(*visit_with(*(eyes[name] for name in names)))
    pdf = report_pdf(report)
    assert eyes["dark"].refusal in pdf_pages(pdf)[0]
    images = pypdfium2.PdfDocument(pdf)[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    assert max(max(image.get_px_size()) for image in images) > 690
    files = FORMATS["dicom"].write(report)
    assert len(files) == len(names)
    assert pydicom.dcmread(io.BytesIO(files[".report.dcm"])).PatientID == "=P17"


def test_a_sign_or_a_note_of_a_photo_that_is_not_shown_is_still_reported(eyes):
    noted = replace(eyes["sick"], review=Review(notes={"": "See this one"}))
    (page,) = text_of(*visit_with(eyes["left"], noted), preferred=[eyes["left"].path])
    assert "Another photo of OS (left eye) shows: exudates or haemorrhage, membrane." in page
    assert "This visit has no photo of OD (right eye)." in page
    assert "sick.png, unsigned: See this one" in page


@pytest.mark.parametrize("shown", ["sick", "left"])
def test_a_real_oct_is_in_the_report_whichever_photo_it_is_attached_to(shown, eyes):
    attached = Attachment(bump(0, 0, 333, 0).astype("<f4").tobytes(), "", Eye.OS, is_confirmed=True)
    scanned = replace(eyes["left"], review=Review(oct=attached))
    text = " ".join(text_of(*visit_with(scanned, eyes["sick"]), preferred=[eyes[shown].path]))
    assert "With the estimate from left.png" in text
    assert ("Real OCT of OS" in text, text.count(" 333 ") >= 9) == (True, True)


def test_a_narrow_interval_is_for_screening_beside_the_oct_of_a_photo_that_is_not_shown(eyes):
    attached = Attachment(bump(0, 0, 333, 0).astype("<f4").tobytes(), "", Eye.OS, is_confirmed=True)
    narrow = replace(eyes["left"].estimate, interval_note=FOR_SCREENING)
    scanned = replace(eyes["left"], estimate=narrow, review=Review(oct=attached))
    sick = replace(eyes["sick"], estimate=replace(eyes["sick"].estimate, interval_note=""))
    pages = text_of(*visit_with(scanned, sick), preferred=[sick.path])
    assert [FOR_SCREENING in page for page in pages] == ["(90%)" in page for page in pages]


def test_an_anonymous_report_names_no_patient_clinic_reader_or_day(eyes):
    subject = visit_with(
        eyes["dark"], eyes["left"], eyes["sick"], kind=DecisionKind.REFER, notes={"Reader N": "Z"}
    )
    (page,) = text_of(*subject, anonymous=True)
    named = "P17", "Test", "1958", "Female", "Ward", "Reader R", "Reader S", "2026", ".png", "Note"
    assert [part for part in named if part in page] == []
    assert "cannot be shown" in page


def test_the_clean_photo_holds_the_whole_aperture_wherever_that_lies(rgb):
    wide = np.pad(rgb, ((0, 60), (500, 100), (0, 0)))
    picture = Photo.from_rgb(wide).field_picture(2000)
    assert picture.sum() == pytest.approx(rgb.sum(), rel=0.002)
    assert max(picture.shape) < 1.03 * len(rgb)


@pytest.fixture
def morning(eyes):
    kinds = [*DecisionKind, None]
    return [
        visit_with(
            eyes["sick"],
            patient=replace(PATIENT, id=f"={kind}", issuer="North"),
            kind=kind,
            notes={"": "@a\nb"},
        )
        for kind in kinds
    ]


def test_the_list_holds_clinicians_decisions_and_the_undecided_and_nothing_of_the_model(morning):
    referrals = ReferralList([(visit, "x.pdf") for visit, _ in morning], [morning[-1][0]])
    rows = list(csv.DictReader(io.StringIO(referrals.csv().decode("utf-8-sig"))))
    assert [(row["decision"], row["patient_id"], row["decided_by"]) for row in rows] == [
        ("Urgent referral", "'=urgent", "Reader R"),
        ("Refer for OCT", "'=refer", "Reader R"),
        ("Ungradable", "'=ungradable", "Reader R"),
        ("Undecided", "'=None", ""),
    ]
    (page,) = pdf_pages(referrals.pdf(LETTERHEAD))
    assert "1 urgent, 1 to refer, 1 ungradable, 1 routine, 1 undecided" in page
    assert "selection: 0 urgent, 0 to refer, 0 ungradable, 0 routine, 1 undecided" in page
    assert page.count("issued by North") == 4
    assert (
        page.index("Detached")
        < page.index("=refer")
        < page.index("Still undecided")
        < page.index("=None")
    )
    assert [part for part in ("=routine", "exudate", "welling") if part in page] == []


def test_a_long_list_loses_nobody_and_heads_each_page(eyes):
    patients = [replace(PATIENT, id=f"N{number}X") for number in range(60)]
    visits = [visit_with(eyes["left"], patient=one, kind=DecisionKind.REFER)[0] for one in patients]
    pages = pdf_pages(ReferralList([(visit, "") for visit in visits]).pdf(LETTERHEAD))
    assert [one.id for one in patients if " ".join(pages).count(one.id) != 1] == []
    assert ["Decided by" in page for page in pages[:2]] == [True, True]


def clinic_reports(subjects, anonymous=False):
    examined = {visit.patient: one for visit, one in subjects}

    def examine_visit(visit):
        return visit, report_of(visit, examined[visit.patient], anonymous)

    return ClinicReports([visit for visit, _ in subjects], [], examine_visit, LETTERHEAD, anonymous)


def test_reports_are_named_by_patient_and_date_and_none_replaces_another(eyes, tmp_path):
    patients = Patient("a/../b", "Two, Test"), Patient("A/../B", "two, test")
    job = clinic_reports([visit_with(eyes["dark"], patient=one) for one in patients])
    first, second = (job.write(tmp_path, lambda things, *_: things).folder for _ in range(2))
    assert first != second
    assert sorted(path.name for path in first.iterdir()) == [
        "Referral list.csv",
        "Referral list.pdf",
        "Two Test a_.._b 2026-03-04.pdf",
        "two test A_.._B 2026-03-04 (2).pdf",
    ]
    assert photo_paths([tmp_path]) == []


def test_an_anonymous_run_writes_numbers_and_no_list(eyes, tmp_path):
    job = clinic_reports([visit_with(eyes["dark"])], anonymous=True)
    folder = job.write(tmp_path, lambda things, *_: things).folder
    assert [path.name for path in folder.iterdir()] == ["Report (1).pdf"]


def test_a_cancelled_run_leaves_nothing(eyes, tmp_path):
    def cancelling(things, *_):
        yield next(iter(things))
        raise CancelledError

    with pytest.raises(CancelledError):
        clinic_reports([visit_with(eyes["dark"])] * 2).write(tmp_path, cancelling)
    assert list(tmp_path.iterdir()) == []


def test_a_logo_is_copied_small_and_a_bad_one_gets_a_sentence(rgb, tmp_path):
    Letterhead("Ward", logo=read_logo(save(tmp_path / "logo.jpg", rgb))).save(tmp_path)
    assert Image.open(io.BytesIO(saved_letterhead(tmp_path).logo)).size == (200, 200)
    with pytest.raises(MaculaMapError, match="choose a PNG or a JPEG"):
        read_logo(Path(__file__))
