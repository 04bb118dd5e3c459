import numpy as np
import pypdfium2
from PIL import Image

from maculamap.clinic.store import Store
from maculamap.installation import data_folder
from maculamap_app.presentation.playlists import Playlist, Slide, StepKind
from support import save_dicom


def test_a_story_saves_as_pdf_png_and_gif_and_names_no_one(run, tmp_path, rgb, estimator):
    photo = save_dicom(tmp_path / "Zebra.dcm", rgb, PatientName="Zebra", StudyDate="20260304")
    steps = StepKind.PHOTO, StepKind.RELIEF
    playlist = Playlist(
        (Slide.of_photo(photo),), seconds_per_step=1, title="<b>Open</b> day", steps=steps
    )
    Store(data_folder()).save_playlist("Zebra's", playlist)
    for name in ("story.pdf", "slides", "story.gif"):
        assert run("present", "Zebra's", "--save", tmp_path / name).exit_code == 0

    with pypdfium2.PdfDocument(tmp_path / "story.pdf") as pdf:
        texts = [page.get_textpage().get_text_range() for page in pdf]
        said = " ".join([*texts, *pdf.get_metadata_dict().values()])
        printed = np.array(pdf[1].render(2, rev_byteorder=True).to_pil().convert("RGB"))
    assert [playlist.title in text and estimator.model.caveat in text for text in texts] == [
        True
    ] * 2
    assert [part for part in ("Zebra", "2026") if part in said] == []
    slides = sorted((tmp_path / "slides").iterdir())
    assert [path.name for path in slides] == ["001-photo.png", "002-relief.png"]
    relief = np.array(Image.open(slides[1])).astype(int)
    assert relief.shape == (1080, 1920, 3)
    assert (relief[..., 1] > 100).mean() > 0.1
    assert abs(printed - relief)[150:900, 800:].mean() < 3
    with Image.open(tmp_path / "story.gif") as gif:
        assert (gif.n_frames > 8, gif.info["loop"]) == (True, 0)
        gif.seek(gif.n_frames - 1)
        small = np.array(Image.open(slides[1]).resize(gif.size)).astype(int)
        assert abs(np.array(gif.convert("RGB")) - small).mean() < 5


def test_what_cannot_be_presented_gets_one_sentence_and_writes_nothing(run, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty.jpg").touch()
    Store(data_folder()).save_playlist("Moved", Playlist((Slide("photo", str(tmp_path / "gone")),)))
    for arguments, said in (
        (["Talk"], "the playlists are: Moved"),
        ([tmp_path / "empty"], "no photo that is clear"),
        ([tmp_path / "empty.jpg"], "empty"),
        (["--exit-word", "q"], "4 to 40"),
        (["--save", tmp_path / "show.mp4"], "NAME.pdf"),
        (["Moved", "--save", tmp_path / "slides"], "Slide 1 cannot be shown"),
    ):
        result = run("present", *arguments)
        assert (result.exit_code, said in result.stderr) == (2, True), result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "empty.jpg"]
