"""The model file: an uncompressed NumPy archive of arrays and a JSON header."""

import io
import json
import os
import secrets
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib.format import read_array
from numpy.typing import NDArray

# Raise it whenever the layout changes, or the features that a photo gives.
VERSION = 1
_HEADER = "warpmatch-gesture.json"
_DAMAGE = (
    zipfile.BadZipFile,
    ValueError,
    TypeError,
    LookupError,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    TokenError,
    MemoryError,
)


def write(
    path: str | os.PathLike[str], header: dict[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    text = json.dumps({"version": VERSION, **header}, default=_plain)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with open(draft, "xb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(zipfile.ZipInfo(_HEADER), text)
                for name, array in arrays.items():
                    with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                        np.save(member, array, allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:  # Name the user's file, and not the draft.
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a model file holds only text and numbers, not {value!r}")


def is_model(path: Path) -> bool:
    """Whether the file starts as a model does, whatever its version or state."""
    with open(path, "rb") as file:
        start = file.read(100)
    return start.startswith(b"PK") and _HEADER.encode() in start


@contextmanager
def read(path: str | os.PathLike[str]) -> Iterator[tuple[dict[str, Any], dict[str, NDArray[Any]]]]:
    """The header and arrays. A fault that the caller finds in them is reported as damage too."""
    if not is_model(Path(path)):
        raise ValueError(f"{os.fspath(path)} is not a gesture model")
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.compress_type for member in archive.infolist()):
                raise ValueError("it is compressed")  # and so could be of any size
            header = json.loads(archive.read(_HEADER))
            if header["version"] == VERSION:
                # Reading a member whole checks its CRC.
                yield (
                    header,
                    {
                        name.removesuffix(".npy"): read_array(
                            io.BytesIO(archive.read(name)), allow_pickle=False
                        )
                        for name in archive.namelist()
                        if name != _HEADER
                    },
                )
                return
    except _DAMAGE as error:
        raise ValueError(f"the model {os.fspath(path)} is damaged ({error})") from None
    raise ValueError(
        f"the model {os.fspath(path)} has format version {header['version']}, and this warpmatch "
        f"reads version {VERSION}; upgrade warpmatch or train the model again"
    )
