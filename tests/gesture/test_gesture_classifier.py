import json
import os
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from gesture_samples import LABELS, NEW, PEOPLE, PHOTOS, VICTORY, WALL, model
from warpmatch.gesture import (
    GestureClassifier,
    PhotoError,
    compare,
    evaluate,
    read_folder,
    read_groups,
)

FEW = slice(10, 30)


def test_a_new_person_is_recognised():
    answers = model().recognise(PHOTOS[NEW])
    assert [answer.label for answer in answers] == LABELS[NEW].tolist()
    assert all(0.5 < answer.confidence <= 1 for answer in answers)
    assert model().src_.predict(model().project(PHOTOS[:5])).tolist() == [0, 3, 4, 2, 1]


@pytest.mark.parametrize("gestures", [["fist", "open"], ["point", "victory", "horns"]])
def test_one_photo_of_each_of_a_few_gestures_is_enough(gestures):
    used = np.flatnonzero(np.isin(LABELS, gestures))
    first = used[: len(gestures)]
    assert (
        GestureClassifier().fit(PHOTOS[first], LABELS[first]).score(PHOTOS[used], LABELS[used])
        >= 0.9
    )


def test_unknown_for_no_hand_and_for_no_known_gesture():
    assert model().recognise([WALL]) == [("unknown", 0, None, None)]
    strange = model().recognise([np.rot90(VICTORY)])[0]
    assert strange.label == "unknown"
    assert strange.nearest in LABELS


def test_score_takes_an_unknown_label_of_another_type():
    numbers = np.arange(50) % 5
    fitted = GestureClassifier(unknown_label="?").fit(PHOTOS[FEW], numbers[FEW])
    assert fitted.score([*PHOTOS[10:13], WALL], [0, 1, 2, 0]) == 0.75


def test_mirror_accepts_the_other_hand():
    either = GestureClassifier(mirror=True).fit(PHOTOS[~NEW], LABELS[~NEW])
    mirrored = PHOTOS[NEW, :, ::-1]
    assert either.score(mirrored, LABELS[NEW]) >= 0.9 > model().score(mirrored, LABELS[NEW])


def test_the_papers_configuration():
    paper = GestureClassifier.paper().fit(PHOTOS[~NEW], LABELS[~NEW])
    assert (paper.src_.solver, paper.atoms_.shape) == ("maomp", (40, 39))
    assert paper.score(PHOTOS[NEW], LABELS[NEW]) >= 0.9


def test_max_atoms_keeps_photos_before_copies():
    every = GestureClassifier().fit(PHOTOS[FEW], LABELS[FEW])
    for most, photos_kept in (10, 10), (30, 20):
        capped = GestureClassifier(max_atoms=most).fit(PHOTOS[FEW], LABELS[FEW])
        assert np.bincount(capped.src_.atom_classes_).tolist() == [most // 5] * 5
        same = np.isclose(capped.atoms_[:, None], every.project(PHOTOS[FEW]), atol=1e-5).all(axis=2)
        assert same.any(axis=0).sum() == photos_kept


def test_photos_left_out_of_training_are_listed():
    X, y = [*PHOTOS[FEW], WALL, "missing.jpg"], [*LABELS[FEW], "fist", "fist"]
    with pytest.raises(PhotoError, match="missing"):
        GestureClassifier().fit(X, y)
    left_out = GestureClassifier().fit(X, y, skip_errors=True).left_out_
    assert list(map(str, left_out)) == [
        "X[20]: no hand was found",
        "missing.jpg: no such file or directory",
    ]
    with pytest.raises(ValueError, match=r"gesture 'wall' .* X\[20\]: no hand"):
        GestureClassifier().fit(X[:-1], [*y[:-2], "wall"])


@pytest.mark.parametrize(
    "bad",
    [
        {"skin": "auto"},
        {"copies": -1},
        {"solver": "svm"},
        {"rtol": 1},
        {"max_atoms": 1},
        {"reject_below": 2},
        {"unknown_label": "a"},
        {"mirror": "no"},
        {"n_components": 0},
    ],
)
def test_bad_parameters_are_refused_before_any_photo_is_read(bad):
    with pytest.raises((ValueError, TypeError), match=next(iter(bad))):
        GestureClassifier(**bad).fit(["missing.jpg"] * 2, ["a", "b"])


def test_bad_calls():
    with pytest.raises(NotFittedError):
        GestureClassifier().predict([VICTORY])
    for single in VICTORY, "a.jpg":
        with pytest.raises(TypeError, match="in a list"):
            model().predict(single)
    with pytest.raises(ValueError, match="3 samples, but y has 2 labels"):
        GestureClassifier().fit(PHOTOS[:3], LABELS[:2])
    with pytest.raises(ValueError, match="two gestures"):
        GestureClassifier().fit(PHOTOS[:2], ["a", "a"])


def test_progress_and_timeout():
    calls = []
    GestureClassifier(progress=lambda *call: calls.append(call)).fit(PHOTOS[:5], LABELS[:5])
    assert calls == [(done, 5) for done in range(1, 6)]
    with pytest.raises(TimeoutError):
        GestureClassifier(timeout=1e-4).fit(PHOTOS, LABELS)


@pytest.mark.parametrize(
    ("labels", "unknown"),
    [
        (LABELS, "unknown"),
        (pd.Series(LABELS).values, "unknown"),
        (np.arange(50) % 5, -1),
        (LABELS == "fist", -1),
    ],
)
@pytest.mark.parametrize("make", [GestureClassifier, GestureClassifier.paper])
def test_a_loaded_model_answers_the_same(tmp_path, make, labels, unknown):
    fitted = make(n_components=np.int64(15), progress=lambda *_: None).fit(PHOTOS[FEW], labels[FEW])
    fitted.save(tmp_path / "model")
    new = [*PHOTOS[:5], WALL]
    answers = fitted.recognise(new)
    assert answers[-1].label == unknown
    loaded = GestureClassifier.load(tmp_path / "model")
    assert loaded.recognise(new) == answers == pickle.loads(pickle.dumps(loaded)).recognise(new)


def test_a_failed_save_keeps_the_earlier_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "model").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model"):
        model().save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_damaged_model_is_refused_or_unharmed(tmp_path):
    path, rng = tmp_path / "model", np.random.default_rng(0)
    small = GestureClassifier(n_components=4).fit(PHOTOS[:5], LABELS[:5])
    small.save(path)
    whole = np.fromfile(path, np.uint8)
    for length in 0, 3, 200, len(whole) // 2, len(whole) - 1:
        whole[:length].tofile(path)
        with pytest.raises(ValueError, match=r"is damaged|not a gesture model"):
            GestureClassifier.load(path)
    for place in [*rng.integers(len(whole), size=20), *range(-400, 700, 7)]:
        damaged = whole.copy()
        damaged[place] ^= 0x55
        damaged.tofile(path)
        try:
            outcome = GestureClassifier.load(path)
        except ValueError as error:
            outcome = str(error)
        if isinstance(outcome, str):
            assert str(path) in outcome
        else:
            assert np.array_equal(outcome.atoms_, small.atoms_)


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"version": 2}, {}, "version 2.*upgrade"),
        ({"classes": ["a", "b"]}, {}, "damaged"),
        ({"parameters": {"skin": "x"}}, {}, "damaged"),
        ({}, {"axes": np.ones((775, 3))}, "damaged"),
        ({}, {"atoms": np.array([print], object)}, "allow_pickle"),
    ],
)
def test_a_newer_or_inconsistent_model_is_refused(tmp_path, header, arrays, message):
    model().save(tmp_path / "good")
    with zipfile.ZipFile(tmp_path / "good") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist():
            with bad.open(name, "w") as member:
                if name.endswith(".json"):
                    member.write(json.dumps(json.loads(good.read(name)) | header).encode())
                elif name[:-4] in arrays:
                    np.save(member, arrays[name[:-4]])
                else:
                    member.write(good.read(name))
    with pytest.raises(ValueError, match=message):
        GestureClassifier.load(tmp_path / "bad")


def test_evaluate_equals_fitting_afresh_without_each_person():
    noisy = np.random.default_rng(0).permutation(LABELS)  # so that any leak would show
    result = evaluate(PHOTOS, noisy, PEOPLE)
    for person in range(5):
        test = person == PEOPLE
        answers = GestureClassifier().fit(PHOTOS[~test], noisy[~test]).recognise(PHOTOS[test])
        assert result.predicted[test].tolist() == [answer.label for answer in answers]
        np.testing.assert_allclose(
            result.confidence[test], [a.confidence for a in answers], atol=1e-6
        )
    assert result.accuracy < 0.5
    assert evaluate(PHOTOS, noisy).accuracy < 0.5
    assert max(max(row) for row in compare(PHOTOS, noisy, PEOPLE).accuracy.values()) < 0.6


def test_scikit_learn_can_cross_validate_it():
    answers = cross_val_predict(
        GestureClassifier(),
        list(PHOTOS[:30]),
        LABELS[:30],
        groups=PEOPLE[:30],
        cv=LeaveOneGroupOut(),
    )
    assert np.mean(answers == LABELS[:30]) > 0.9


def test_no_hand_counts_as_wrong_and_a_bad_file_is_set_aside():
    result = evaluate([*PHOTOS, WALL, "missing.jpg"], [*LABELS, "fist", "open"], [*PEOPLE, 4, 4])
    assert result.confusion.tolist() == np.c_[10 * np.eye(5), [1, 0, 0, 0, 0]].tolist()
    assert (result.accuracy, result.accuracy_by_group[4]) == (50 / 51, 10 / 11)
    assert [error.photo for error in result.errors] == ["missing.jpg"]


def test_too_little_to_split():
    with pytest.raises(ValueError, match="2 people for each gesture"):
        evaluate(PHOTOS[NEW], LABELS[NEW], PEOPLE[NEW])
    with pytest.raises(ValueError, match=r"'b' has 1, once the 1 photos"):
        evaluate([*PHOTOS[:3], WALL], list("aabb"))


def test_real_digits(data):
    paths, labels = map(np.array, read_folder(data / "gesture_digits"))
    each = [np.random.default_rng(0).permutation(np.flatnonzero(labels == d)) for d in "0123456789"]
    train, test = (np.concatenate([i[part] for i in each]) for part in (slice(50), slice(50, 90)))
    assert (
        GestureClassifier().fit(paths[train], labels[train]).score(paths[test], labels[test]) > 0.93
    )


def test_real_letters_by_unseen_signer(data):
    paths, labels = read_folder(data / "gesture_asl_7users")
    people = read_groups(data / "gesture_asl_7users/labels.csv", paths)
    assert evaluate(paths[::3], labels[::3], people[::3]).accuracy > 0.84
