import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from gesture_samples import WALL, model, write_folder
from warpmatch.cli import main
from warpmatch.gesture import GestureClassifier, read_folder, read_groups


@pytest.fixture
def hands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = write_folder(Path("hands"), {"fist": "拳头", "open": "=1+$x^$"})
    Path("people.csv").write_text("path,label,subject\n" + "\n".join(map(",".join, rows)), "utf-8")
    for stray in (
        ".DS_Store",
        "point/.DS_Store",
        "point/._1.JPG",
        "point/Thumbs.db",
        "__MACOSX/a.jpg",
    ):
        Path("hands", stray).parent.mkdir(exist_ok=True)
        Path("hands", stray).write_text("stray")


@pytest.fixture
def command(capsys, hands):
    return lambda line: (main(["gesture", *line.split()]), *capsys.readouterr())


def test_train_then_predict(command):
    Image.fromarray(WALL).save("hands/horns/wall.png")
    assert command("train hands -o m") == (
        0,
        "Learnt 5 gestures from 50 photos, and wrote m\n"
        "=1+$x^$ (10), horns (10), point (10), victory (10), 拳头 (10)\n",
        "warpmatch: left out hands/horns/wall.png: no hand was found\n",
    )
    Image.fromarray(WALL).save("wall.png")
    status, out, _ = command("predict m hands/拳头/0.JPG wall.png hands/point")
    lines = [line.split("\t") for line in out.splitlines()]
    assert status == 0
    assert [line[1] for line in lines] == ["拳头", "unknown", *["point"] * 10]
    assert lines[1] == ["wall.png", "unknown", "0.00", "no hand"]


def test_a_batch_goes_on_past_a_bad_photo(command):
    Path("hands/point/bad.jpg").write_text("broken")
    status, _, err = command("train hands -o m --paper --mirror")
    assert status == 1
    assert "bad.jpg: it is damaged" in err
    assert "1 of 51 photos" in err
    assert (
        GestureClassifier.load("m").get_params()
        == GestureClassifier.paper(mirror=True).get_params()
    )
    status, out, _ = command("predict m hands/point/bad.jpg hands/point/1.JPG --json")
    bad, good = json.loads(out)
    assert (status, bad["label"], good["label"], good["error"]) == (1, None, "point", None)
    assert "damaged" in bad["error"]
    status, out, err = command("evaluate hands")
    assert (status, "bad.jpg" in err) == (1, True)
    assert "held-out photos: 100.0%" in out
    assert "--groups" in out


def test_train_replaces_a_model_and_nothing_else(command):
    model().save("m")
    assert command("train hands -o m")[0] == 0
    before = Path("people.csv").read_bytes()
    assert "not a gesture model" in command("train hands -o people.csv")[2]
    assert Path("people.csv").read_bytes() == before


def test_a_gesture_named_unknown(command):
    Path("hands/point").rename("hands/unknown")
    assert "unknown_label" in command("train hands -o m")[2]
    assert command("train hands -o m --unknown-label none")[0] == 0


def test_evaluate_writes_its_files(command):
    status, out, err = command("evaluate hands --groups people.csv --compare --out report")
    assert (status, err) == (0, "")
    assert "5 people not seen in training: 100.0%" in out
    summary = json.loads(Path("report/evaluation.json").read_text())
    assert summary["accuracy_by_person"] == {f"P{i}": 1 for i in range(5)}
    assert summary["comparison"]["n_train"] + summary["comparison"]["n_test"] == 50
    assert Path("report/comparison.png").read_bytes().startswith(b"\x89PNG")
    table = list(csv.reader(Path("report/confusion.csv").read_text("utf-8-sig").splitlines()))
    assert table[1] == ["'=1+$x^$", "10", "0", "0", "0", "0", "0"]

    assert "--overwrite" in command("evaluate hands --out report")[2]
    assert command("evaluate hands --out report --overwrite")[0] == 0
    assert not Path("report/comparison.png").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train nowhere -o m", "nowhere"),
        ("train hands/point -o m", "a subfolder of photos for each"),
        ("train hands -o no/m", "no folder no"),
        ("predict people.csv a.jpg", "not a gesture model"),
        ("evaluate hands --out hands/report", "outside DIR"),
        ("evaluate hands --out people.csv", "not a folder"),
        ("evaluate hands --reject-below 7", "at most 1"),
    ],
)
def test_faults_take_one_line(command, line, cause):
    status, out, err = command(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['PIL'] = None; from warpmatch.cli import main; sys.exit(main())"
    line = [sys.executable, "-c", code, "gesture", "train", "a", "-o", "b"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "warpmatch[gesture]" in done.stderr


def test_deeper_folders_belong_to_their_gesture(hands):
    shutil.copytree("hands/horns", "hands/point/more")
    assert read_folder("hands")[1].count("point") == 20


PATHS = [Path("hands/fist/a.jpg"), Path("hands/fist/b.jpg"), Path("hands/café/a.jpg")]


@pytest.mark.parametrize(
    "text",
    [
        "fist/a.jpg,P1\nfist/b.jpg,P2\ncafé/a.jpg,P1",
        "photo,person_age,person\nfist/a.jpg,30,P1\nb.jpg,30,P2\ncafé/a.jpg,30,P\uff11",
        "\ufeffFile;Signer ID;Label\r\nfist/a.jpg;P1;x\r\n\r\n"
        "b.jpg;P2;x\r\ncafé/a.jpg;p1;y\r\n;;\r\n",
        "Who is who, 2026\n\nwho\tphoto\n"
        "P1\thands\\fist\\A.JPG\nP2\t./fist/b.jpg\nP1\tcafe\u0301/a.jpg",
        'path, label, subject\ngone/z.jpg, x, user9\n"fist/a.jpg", x, P1 \n'
        "fist/b.jpg, x, P2\ncafé/a.jpg, y, P1",
    ],
)
def test_groups_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_groups(tmp_path / "t.csv", PATHS) == ["P1", "P2", "P1"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no row names a photo"),
        (b"path,label\nfist/a.jpg,fist", "headed 'person'"),
        (b"fist/a.jpg,x,P1", "headed 'person'"),
        (b"photo,user_age,user_id\nb.jpg,30,P1", "'user_age' or 'user_id'"),
        (b"a.jpg,P1", "row 1: several photos"),
        (b"b.jpg,P1\nfist/a.jpg,", "row 2: .* no person"),
        (b"b.jpg,P1\nfist/b.jpg,P2", "two people"),
        (b"b.jpg,P1", "lacks 2 of the photos"),
        (b"caf\xe9/a.jpg,P1", "UTF-8"),
    ],
)
def test_doubtful_groups_are_refused(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(ValueError, match=rf"t\.csv: .*{cause}"):
        read_groups(tmp_path / "t.csv", PATHS)
