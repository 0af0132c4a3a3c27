"""A folder of photos for each gesture, and the table of who is in each photo."""

import csv
import io
import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

# HEIC cannot be read, but is reported rather than passed over in silence.
_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".avif", ".ppm", ".pgm", ".heic", ".heif"),
}
_LITTER = (".", "__MACOSX", "@eaDir")
_PERSON_HEADINGS = ("person", "subject", "signer", "participant", "user", "group")
_LABEL_HEADINGS = ("label", "gesture", "class")


def photos_in(folder: Path) -> list[Path]:
    """The photos in and below a folder, in order, without hidden files."""

    def refuse(error: OSError) -> None:
        raise error

    photos = []
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(_LITTER)]
        photos += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(path for path in photos if path.suffix.lower() in _SUFFIXES)


def read_folder(folder: str | os.PathLike[str]) -> tuple[list[Path], list[str]]:
    """The photos in each subfolder of `folder`, and the subfolders' names as their labels.

    Deeper folders belong to the gesture above them. Hidden files and other kinds are passed over.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("fist/1.JPG", "fist/.DS_Store", "wave/2.png"):
    ...         Path(folder, name).parent.mkdir(exist_ok=True)
    ...         Path(folder, name).touch()
    ...     read_folder(folder)[1]
    ['fist', 'wave']
    """
    found = [
        (photo, unicodedata.normalize("NFC", gesture.name))
        for gesture in sorted(Path(folder).iterdir())
        if gesture.is_dir() and not gesture.name.startswith(_LITTER)
        for photo in photos_in(gesture)
    ]
    labels = [label for _, label in found]
    if len(set(labels)) < 2:
        raise ValueError(
            f"{os.fspath(folder)} needs a subfolder of photos for each gesture, and at least two; "
            f"it has {f'only {labels[0]!r}' if labels else 'none'}"
        )
    return [photo for photo, _ in found], labels


def read_groups(table: str | os.PathLike[str], photos: Sequence[Path]) -> list[str]:
    """The person in each photo, from a CSV file with a column of photos and a column of people.

    A photo is given by its path, or by enough of the end of it. With more than two columns, the
    people's must be headed person, subject, signer, participant, user or group.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "people.csv").write_text("photo,person\\nfist/1.jpg,P1\\n")
    ...     read_groups(Path(folder, "people.csv"), [Path("hands/fist/1.jpg")])
    ['P1']
    """
    try:
        return _people(Path(table).read_text(encoding="utf-8-sig"), photos)
    except UnicodeDecodeError:
        raise ValueError(f"{os.fspath(table)}: save it as CSV in UTF-8") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{os.fspath(table)}: {error}") from None


def _people(text: str, photos: Sequence[Path]) -> list[str]:
    endings = defaultdict(list)
    for i, photo in enumerate(photos):
        parts = _parts(os.path.abspath(photo))
        for start in range(len(parts)):
            endings[parts[start:]].append(i)

    def photo_column(row: list[str]) -> int | None:
        return next((c for c, cell in enumerate(row) if _parts(cell) in endings), None)

    # The separator is the one that lays bare the most photos.
    tables = (
        list(csv.reader(io.StringIO(text), delimiter=d, skipinitialspace=True)) for d in ",;\t|"
    )
    rows = max(tables, key=lambda rows: sum(photo_column(row) is not None for row in rows))
    places = [(r, c) for r, row in enumerate(rows) if (c := photo_column(row)) is not None]
    if not places:
        raise ValueError(f"no row names a photo, as in {'/'.join(photos[0].parts[-2:])},P1")
    first, path_column = places[0]
    column = _person_column(rows[:first], rows[first], path_column)

    people: dict[int, str] = {}
    spellings: dict[str, str] = {}
    for r, c in places:
        matches = endings[_parts(rows[r][c])]
        person = " ".join(rows[r][column].split()) if column < len(rows[r]) else ""
        if len(matches) > 1:
            raise ValueError(f"row {r + 1}: several photos are {rows[r][c]}; add the folder's name")
        if not person:
            raise ValueError(f"row {r + 1}: {rows[r][c]} has no person")
        # One person spelt two ways would be on both sides of a split.
        person = spellings.setdefault(unicodedata.normalize("NFKC", person).casefold(), person)
        if people.setdefault(matches[0], person) != person:
            raise ValueError(f"row {r + 1}: {rows[r][c]} is given to two people")
    if missing := [photo for i, photo in enumerate(photos) if i not in people]:
        raise ValueError(f"it lacks {len(missing)} of the photos, such as {missing[0]}")
    return [people[i] for i in range(len(photos))]


def _person_column(above: list[list[str]], first: list[str], path_column: int) -> int:
    others = [c for c, cell in enumerate(first) if cell.strip() and c != path_column]
    headers = (row for row in reversed(above) if sum(bool(cell.strip()) for cell in row) > 1)
    # Rows for photos that are not here may lie between the header and the first that is.
    for header in headers:
        headings = {c: _fold(cell.strip()) for c, cell in enumerate(header) if c != path_column}
        if (
            len(header) > path_column
            and Path(header[path_column].strip()).suffix.lower() in _SUFFIXES
        ):
            continue
        for wanted in _PERSON_HEADINGS:
            exact = [c for c, heading in headings.items() if heading == wanted]
            alike = exact or [c for c, heading in headings.items() if heading.startswith(wanted)]
            if len(alike) > 1:
                names = " or ".join(repr(header[c]) for c in alike)
                raise ValueError(f"the people could be in {names}; head only their column 'person'")
            if alike:
                return alike[0]
        others = [c for c in others if headings.get(c) not in _LABEL_HEADINGS]
        break
    if len(others) != 1:
        raise ValueError("it needs a column headed 'person'")
    return others[0]


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _parts(path: str) -> tuple[str, ...]:
    parts = _fold(path.strip()).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))
