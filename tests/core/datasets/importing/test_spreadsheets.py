import zipfile
from datetime import date, datetime
from types import SimpleNamespace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maculamap.datasets.importing.questions import read_dates
from maculamap.datasets.importing.records import LeftOut, ScanRecord
from maculamap.datasets.importing.spreadsheets import read_spreadsheet, without_contradictions
from maculamap.errors import DatasetError
from maculamap.photos.details import Patient
from maculamap.tables.dates import date_readings
from maculamap.tables.headings import OTHER_MEASURE, read_heading, read_headings

BOTH_EYES = [("007", "OD", "2024-03-25", 251), ("007", "OS", "2024-03-25", 402)]
DAY = date(2024, 3, 25)
TITLES, RIGHT, LEFT = ["MRN", "Date", "CST"], ["007", DAY, 251], ["007", DAY, 402]
HEADER = "MRN,Date,Eye,CST\n"


def answering(**answers):
    """Any other question fails the test, with a KeyError that names it."""
    answers = {"device": "unknown", "preview": "yes"} | answers

    def ask(question):
        key = question.key.replace("-", "_")
        answer = answers.get(key, question.default) if question.is_settled else answers[key]
        assert question.is_open or answer in question.choices
        return answer

    return ask


def read(path, **answers):
    results = without_contradictions(read_spreadsheet(path, answering(**answers)))
    return SimpleNamespace(
        scans=[one for one in results if isinstance(one, ScanRecord)],
        left_out=[one for one in results if isinstance(one, LeftOut)],
    )


def centres(path, **answers):
    return [
        (d.patient.id, d.eye, str(d.taken), scan.read().sectors_um["centre"])
        for scan in read(path, **answers).scans
        for d in [scan.details]
    ]


@pytest.fixture
def csv_of(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "oct.csv").write_bytes(text.encode(encoding))
        return tmp_path / "oct.csv"

    return write


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "Hospital Number,Scan date,Eye,CST (µm)\n007,25/03/2024,Right,251\n007,25/03/2024,Left,402",
        "Clinic, 2024\n\nMRN;DOB;Date;Side;CMT\n007;15.2.50;25.3.2024;R;251,0\n"
        "007;;25.3.2024;l;402 µm",
        "PatientID\tdate\tcst_od\tcst_os\n'007\t45376\t251\t402\n",
        "ID,Date (dd/mm/yyyy),RE CRT (mm),LE CRT (mm)\n007,25 Mar 2024,0.251,4.02E-01",
        ",,Right eye,,Left eye,\nID,Date,VA,CST,VA,CST\n007,3/25/2024 2:10 PM,6/6,251,6/9,402",
        'ID,Date,Central subfield thickness,\n,,Right,Left\n007,"March 25th, 2024",251,402',
    ],
)
def test_a_spreadsheet_as_people_keep_it(csv_of, text, encoding):
    assert centres(csv_of(text, encoding)) == BOTH_EYES


def test_a_workbook_with_a_title_true_dates_and_a_sheet_of_notes(tmp_path):
    rows = [["Audit"], [], [None, "Hospital No.", "Date of scan", "OD CST", "OS CST", "Device"]]
    rows.append([None, "007", datetime(2024, 3, 25, 9), 251.0, "402", "CIRRUS HD-OCT 5000"])
    path = workbook(tmp_path / "a.xlsx", Notes=[["Ask Jo"]], Data=rows)
    assert centres(path) == BOTH_EYES
    assert read(path).scans[0].read().device == "Zeiss Cirrus"
    path = workbook(tmp_path / "b.xlsx", Old=rows, New=rows)
    assert (len(centres(path, sheet="New")), len(centres(path, sheet="all"))) == (2, 4)


@pytest.mark.parametrize(
    ("heading", "role"),
    [
        *((text, "inner_nasal") for text in ("Inner Nasal (µm)", "nasal_inner", "N1", "Nasal 3mm")),
        *((text, "outer_superior") for text in ("outer_superior_um", "S2", "SOM", "6 mm sup")),
        *((text, "centre") for text in ("C0", "Foveal thickness", "Central 1mm", "centre_um")),
        *((text, OTHER_MEASURE) for text in ("Central corneal thickness", "Central volume")),
        ("Date of birth", "born"),
        *((text, "eye") for text in ("Study eye", "R/L", "Laterality")),
        *((text, "") for text in ("Study", "Right eye")),
    ],
)
def test_a_headings_meaning(heading, role):
    assert read_heading(0, heading).role == role


def test_ambiguous_columns_are_asked_about(csv_of):
    path = csv_of("NHS number,Hospital number,Date,Eye,CST before\n1,2,2024-01-05,R,300")
    assert centres(path, patient="Hospital number", centre="CST before")[0][::3] == ("2", 300)
    with pytest.raises(DatasetError, match="no column of central"):
        read(path, patient="NHS number", centre="none")
    path = csv_of("Nummer;Datum;Auge;Dicke\n007;25.03.2024;R;251\n007;25.03.2024;L;402")
    assert centres(path, patient="Nummer", date="Datum", eye="Auge", centre="Dicke") == BOTH_EYES
    path = csv_of("MRN,Date,Right,Left\n007,2024-03-25,251,402")
    assert centres(path, centre_right="Right", centre_left="Left") == BOTH_EYES


def test_small_values_may_be_millimetres_or_a_volume(csv_of):
    path = csv_of(HEADER + "007,2024-03-25,R,0.251\n007,2024-03-25,L,0.402")
    assert centres(path, unit="mm") == BOTH_EYES
    with pytest.raises(DatasetError, match="no thickness in µm or mm"):
        read(path, unit="other")


def test_merged_cells_are_filled_down_only_when_the_user_says_so(csv_of):
    path = csv_of(HEADER + "007,2024-03-25,R,251\n,,L,402")
    assert (centres(path, fill_down="yes"), centres(path, fill_down="no")) == (
        BOTH_EYES,
        BOTH_EYES[:1],
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2024-03-25,OU,251", "“OU” is not one eye"),
        ("1,31/02/2024,R,251", "“31/02/2024” is not a scan's date"),
        ("1,2024-03-25,R,>500", "“>500” under “CST”"),
        ("1,2024-03-25,R,9999", "50 to 2000 µm"),
        ("1,2024-03-25,R,999", "code for a missing value"),
        ("1,25/03/85,R,251", "“25/03/85” is not a scan's date"),
        ("1,2024-03-25,R,n/a", "no thickness"),
        ("4.00123E+11,2024-03-25,R,251", "rounded"),
        ("1,2024-03-25,R,251\n1,2024-03-25,R,351", "other values for this eye"),
    ],
)
def test_a_faulty_row_is_left_out_with_its_cause(csv_of, row, cause):
    spreadsheet = read(csv_of(f'{HEADER}2,2024-03-25,L,"1,050"\n{row}\n3,,L,98'))
    assert [scan.read().sectors_um for scan in spreadsheet.scans] == [
        {"centre": 1050},
        {"centre": 98},
    ]
    assert (spreadsheet.left_out[0].source.part, cause in spreadsheet.left_out[0].message) == (
        "row 3",
        True,
    )


@pytest.mark.parametrize(
    "content", [b"", b"PK\x03\x04broken", b"\xd0\xcf\x11\xe0old", b"ID,Date\n"]
)
def test_what_is_no_spreadsheet_gets_a_sentence(tmp_path, content):
    (tmp_path / "a.xlsx").write_bytes(content)
    with pytest.raises(DatasetError, match=r"empty|save it as xlsx|no rows"):
        read(tmp_path / "a.xlsx")


def dates(cells, **answers):
    return read_dates(cells, "dates", "a column", answering(**answers), 1990)


@given(
    st.lists(st.dates(date(1995, 1, 1), date(2024, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(
        [("day-first", "%d/%m/%Y"), ("month-first", "%m/%d/%y"), ("year-first", "%y-%m-%d")]
    ),
)
def test_dates_are_read_right_or_asked_about(days, written):
    order, spelling = written
    assert dates([f"{day:{spelling}}" for day in days], dates=order) == days


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("mardi 6 février 2024", {date(2024, 2, 6)}),
        ("6. März 2024, 9:15", {date(2024, 3, 6)}),
        ("martes, 6 de agosto de 2024", {date(2024, 8, 6)}),
        ("2024年2月6日", {date(2024, 2, 6)}),
        ("mar. 6 févr. 2024", set()),
        ("24-03-25", {date(2024, 3, 25), date(2025, 3, 24)}),
        ("25/03/85", {date(1985, 3, 25)}),
    ],
)
def test_every_reading_of_a_date(text, days):
    assert set(date_readings(text).values()) == days


def test_one_date_proves_the_order_but_two_orders_prove_nothing():
    assert dates(["3/4/2024", "25/3/2024"])[0] == date(2024, 4, 3)
    days = dates(["25/3/2024", "3/26/2024", "3/4/2024"], dates="month-first")
    assert days == [date(2024, 3, 25), date(2024, 3, 26), date(2024, 3, 4)]


def test_dates_that_excel_swapped_are_put_back():
    days = dates([date(2024, 3, 4), "25/04/2024"], swapped="yes")
    assert days == [date(2024, 4, 3), date(2024, 4, 25)]


def test_a_sheet_named_after_an_eye_needs_no_column_for_it(tmp_path):
    rows = [[["MRN", "Date", "CST"], ["007", date(2024, 3, 25), um]] for um in (251, 402)]
    workbook(tmp_path / "a.xlsx", **{"Right eyes": rows[0], "LE": rows[1]})
    assert centres(tmp_path / "a.xlsx", sheet="all") == BOTH_EYES


def test_a_vague_heading_does_not_win_over_one_that_may_be_meant(csv_of):
    path = csv_of(
        "No,ID,PAS No,Date,Date of last OCT,Eye,CST,DM\n1,1,007,2024-09-01,2024-03-25,R,251,No"
    )
    assert centres(path, patient="PAS No", date="Date of last OCT") == BOTH_EYES[:1]


def test_a_heading_whose_eye_is_unclear_is_refused(csv_of):
    with pytest.raises(DatasetError, match="which eye “CST” is of"):
        read(csv_of(",,Right,,Left\nMRN,CST,VA,CST,VA\n1,251,60,402,70"))


@pytest.mark.parametrize(
    "rows",
    [
        [["Right eye"], TITLES, RIGHT, [], ["Table 2: left eyes"], TITLES, LEFT],
        [TITLES, RIGHT, ["OS"], LEFT],
        [TITLES, RIGHT, ["Left eye", 2024], ["MRN", "CST", "Date"], ["007", 402, DAY]],
        [
            ["Right eye", None, None, None, "Left eye"],
            [*TITLES, None, *TITLES],
            [*RIGHT, None, *LEFT],
        ],
        [["MRN", "Date", "CST R", "CST L"], RIGHT, ["MRN", "Date", "CST L", "CST R"], LEFT],
    ],
)
def test_each_table_of_a_sheet_has_its_own_eye_and_columns(tmp_path, rows):
    assert centres(workbook(tmp_path / "a.xlsx", RE=rows)) == BOTH_EYES


def test_a_later_title_that_names_no_eye_is_asked_about(tmp_path):
    path = workbook(tmp_path / "a.xlsx", RE=[TITLES, RIGHT, ["Fellow eye"], TITLES, LEFT])
    assert centres(path, below_row_4="left") == BOTH_EYES


@pytest.mark.parametrize(
    ("notes", "row"),
    [("", "Roe, J,251,402"), ("", "Roe, J,251,"), (",Notes", "Roe, J,251,402")],
)
def test_an_unquoted_comma_gives_neither_eye_a_value(csv_of, notes, row):
    path = csv_of(f"MRN,Name,CMT OD,CMT OS{notes}\n1,{row}\n2,Poe,301,302")
    assert [(id, um) for id, _, _, um in centres(path)] == [("2", 301), ("2", 302)]


@pytest.mark.parametrize(
    "text",
    [
        "MRN,Eye,Name,Age,CST,Notes\n1,R,Roe, J,70,251\n2,R,Poe,61,301",
        "MRN,Eye,Name,Age,CST\n1,R,Roe,J,70,\n2,R,Poe,61,301,\n3,R,Doe,K,55,280",
    ],
)
def test_an_unquoted_comma_does_not_make_the_age_a_thickness(csv_of, text):
    assert {scan[3] for scan in centres(csv_of(text))} <= {301}


def test_commas_that_are_spaced_throughout_or_quoted_are_sound(csv_of):
    for row in ("1, R, Roe, 251", '1,R,"Roe, J",251'):
        assert [scan[3] for scan in centres(csv_of(f"MRN,Eye,Name,CST\n{row}"))] == [251]


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        (
            "MRN,Eye,Cornea,,Macula,\n,,Central thickness,K,Thickness,Volume\n1,R,540,43,251,8.1",
            {"centre": "Macula Thickness"},
        ),
        (",,Choroid,Retina\nMRN,Eye,CST,CST\n1,R,540,251", {}),
        ("MRN,Eye,Contents,ETDRS_Center\n1,R,Retina,251\n1,R,GCL++,70", {}),
        (
            "MRN,Eye,CST\n1,R,251\nPachymetry\nMRN,Eye,Central thickness\n1,R,540",
            {"macula": "no"},
        ),
    ],
)
def test_no_other_tissue_is_taken_for_the_macula(csv_of, text, answers):
    assert [scan[3] for scan in centres(csv_of(text), **answers)] == [251]


def test_a_plain_date_is_asked_about_beside_another_and_a_scans_date_is_not(csv_of):
    path = csv_of(
        "MRN,Eye,Baseline date,Baseline CST,Date,CST\n007,R,2024-03-25,251,2025-03-24,555"
    )
    with pytest.raises(KeyError, match="centre"):
        read(path, date="Baseline date")
    assert centres(path, date="Baseline date", centre="Baseline CST") == BOTH_EYES[:1]
    with pytest.raises(KeyError, match="date"):
        read(csv_of("MRN,Eye,Baseline,Date,CST\n007,R,2024-03-25,2025-03-24,251"))
    path = csv_of(
        "MRN,Scan date,CMT OD,CMT OS,Injection date OD\n007,2024-03-25,251,402,2023-12-01"
    )
    assert centres(path) == BOTH_EYES


def test_topcons_export_needs_no_answer(csv_of):
    sectors = ",".join(f"ETDRS_{ring}_{side}" for ring in ("In", "Out") for side in "TSNI")
    (scan,) = read(
        csv_of(
            "patient_id,last_name,first_name,gender,dob,model_name,data_no,eye,capture_date,"
            f"ETDRS_Center,{sectors},average_thick,center_thick\n"
            "T1,Doe,Jo,Female,25/02/38,Maestro2,17,L,2024-03-21,"
            "241,298,311,314,307,255,271,288,262,276,190"
        ),
        device=None,
    ).scans
    assert scan.details.patient == Patient("T1", "Doe Jo", "", date(1938, 2, 25), "F")
    measured = scan.read()
    assert (measured.device, len(measured.sectors_um)) == ("Topcon", 9)
    assert [measured.sectors_um[s] for s in ("centre", "inner_temporal", "outer_nasal")] == [
        241,
        298,
        288,
    ]


def test_of_a_devices_cell_only_a_known_name_is_kept(csv_of):
    path = csv_of("MRN,Eye,CST,Machine\n1,R,251,Optovue (Ann 19/09/2023)\n2,R,251,Dr Roe's")
    assert [scan.read().device for scan in read(path).scans] == ["Optovue", ""]


def test_after_a_wrong_preview_the_columns_are_asked_for(csv_of):
    previews = []

    def ask(question):
        if question.preview:
            previews.append(question.preview[1][4])
            return "no" if len(previews) == 1 else "yes"
        return "Ours" if question.key == "centre" and not question.is_settled else question.default

    read_spreadsheet(csv_of("MRN,Eye,CST,Ours\n1,R,251,260"), ask)
    assert previews == ["centre 251", "centre 260"]


def test_a_workbook_is_read_as_far_as_its_cells_go_and_no_further_than_its_limit(tmp_path):
    book = openpyxl.Workbook()
    for row in (TITLES, RIGHT):
        book.active.append(row)
    book.active.title, book.active["A1048576"].number_format = "RE", "0.0"
    book.save(path := tmp_path / "a.xlsx")
    assert centres(path) == BOTH_EYES[:1]
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b"<c/>" * 2_000_000)
    with pytest.raises(DatasetError, match="limit of 1,000,000 cells"):
        read(path)


@pytest.mark.parametrize("texts", [("N1", "N2"), ("N2", "N3"), ("N3", "N6"), ("N2 (µm)", "n_3")])
def test_the_lower_of_two_numbered_rings_is_the_inner_one(texts):
    assert [one.role for one in read_headings(texts)] == ["inner_nasal", "outer_nasal"]
