"""A condensed matrix on disk, and the record that lets a job resume.

For `matrix.npy` there are up to three more files:

- `matrix.npy.partial` holds the entries so far, after a blank header, so NumPy refuses it. It gets
  its header and its final name only when it is whole.
- `matrix.npy.warpmatch` is the record, in JSON. It is replaced atomically, and only after the
  entries that it counts are on the disk.
- `matrix.npy.warpmatch.lock` is empty, and is held by the one writer.
"""

import errno
import hashlib
import io
import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

_FORMAT, _VERSION = "warpmatch.pairwise_to_file", 1
_SAMPLES = 64


class Store:
    """The files of one job. `done` counts the entries that are safely stored."""

    def __init__(self, path: Path, fingerprint: str, entries: int, dtype: np.dtype[Any]) -> None:
        self.path, self._fingerprint, self._entries, self._dtype = path, fingerprint, entries, dtype
        self._partial, self._record = _beside(path, ".partial"), _beside(path, ".warpmatch")
        self._lock = _beside(self._record, ".lock")
        header = io.BytesIO()
        description = {"descr": dtype.str, "fortran_order": False, "shape": (entries,)}
        np.lib.format.write_array_header_1_0(header, description)
        self._header = header.getvalue()
        self.done = 0

    def is_finished(self) -> bool:
        """Whether this job's matrix is at the path. Anything else there is refused."""
        if os.path.lexists(self.path):
            self._resume_from(self.path)
        return os.path.lexists(self.path)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Become the one writer, and find how far an earlier one came."""
        self._check_lock()
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self._lock, blocking=False))
            except Timeout:
                raise BlockingIOError(errno.EAGAIN, f"another job is writing {self.path}") from None
            if self.is_finished():
                yield
                return
            if os.path.lexists(self._partial):
                self._resume_from(self._partial)
            else:  # A record alone describes a matrix that was deleted or never begun.
                self._read_record()
            self._require_space()
            if self.done == 0:
                self._write_record(0)
            with self._partial.open("ab") as partial:
                partial.truncate(self._offset(self.done))
            yield
            self._finish()
        with suppress(OSError):  # Whoever gets a lock from now on finds nothing to write.
            self._lock.unlink()

    def append(self, entries: NDArray[Any]) -> None:
        with self._partial.open("ab") as partial:
            partial.write(entries.data)
            _sync(partial)
            if hasattr(os, "posix_fadvise"):  # Nothing reads these pages soon.
                os.posix_fadvise(partial.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        self._write_record(self.done + len(entries))
        self.done += len(entries)

    def _finish(self) -> None:
        with self._partial.open("r+b") as partial:
            partial.write(self._header)
            _sync(partial)
        if os.path.lexists(self.path):
            raise self._refusal(self.path, "appeared while the job ran")
        self._partial.replace(self.path)

    def _check_lock(self) -> None:
        """Locking may empty the file, and it is deleted in the end."""
        with suppress(FileNotFoundError):
            found = self._lock.lstat()
            if found.st_size or not stat.S_ISREG(found.st_mode):
                raise self._refusal(self._lock, "is not a lock of pairwise_to_file")

    def _offset(self, entry: int) -> int:
        return len(self._header) + entry * self._dtype.itemsize

    def _require_space(self) -> None:
        needed = self._offset(self._entries) - self._offset(self.done)
        free = shutil.disk_usage(self.path.parent).free
        if needed > free:
            problem = f"the matrix needs {needed:,} more bytes, and the disk has {free:,} free"
            raise OSError(errno.ENOSPC, problem, str(self.path))

    def _resume_from(self, file: Path) -> None:
        record = self._read_record()
        if record is None or not file.is_file():
            raise self._refusal(file, f"is not described by {self._record.name}")
        done, size = record["done"], file.stat().st_size
        with file.open("rb") as stored:
            start = stored.read(len(self._header))
        is_blank = not any(start)
        if file == self._partial and done == 0 and is_blank:
            return  # Whichever job began it, there is nothing to lose.
        if record["fingerprint"] != self._fingerprint:
            raise self._refusal(file, "belongs to a job with other series or options")
        whole = done == self._entries and size == self._offset(done) and start == self._header
        begun = file == self._partial and is_blank
        if not (whole or begun) or record["sample"] != self._sample(file, done):
            raise self._refusal(file, "was changed after this job wrote it")
        self.done = done

    def _sample(self, file: Path, done: int) -> str:
        """A digest of a few entries, the last among them: enough to tell one file from another."""
        digest = hashlib.sha256()
        if done:
            with file.open("rb", buffering=0) as stored:
                for k in range(_SAMPLES):
                    stored.seek(self._offset((done - 1) * k // (_SAMPLES - 1)))
                    digest.update(stored.read(self._dtype.itemsize))
        return digest.hexdigest()

    def _read_record(self) -> dict[str, Any] | None:
        if not os.path.lexists(self._record):
            return None
        try:
            record: dict[str, Any] = json.loads(self._record.read_bytes())
            ours, version = record["format"] == _FORMAT, int(record["version"])
            if ours and version > _VERSION:
                raise self._refusal(
                    self._record, f"has the newer version {version}; upgrade warpmatch"
                )
            counts = type(record["done"]) is int and record["done"] >= 0
            if ours and counts and {"fingerprint", "sample"} <= record.keys():
                return record
        except (ValueError, TypeError, KeyError):
            pass
        raise self._refusal(self._record, "is damaged, or is not a record of pairwise_to_file")

    def _write_record(self, done: int) -> None:
        record = {
            "format": _FORMAT,
            "version": _VERSION,
            "fingerprint": self._fingerprint,
            "entries": self._entries,
            "done": done,
            "sample": self._sample(self._partial, done),
        }
        # No other file has this name, and a draft that a crash left is used again.
        draft = _beside(self._record, f".{self._fingerprint[:16]}")
        with draft.open("w") as file:
            json.dump(record, file, indent=2)
            _sync(file)
        draft.replace(self._record)

    @staticmethod
    def _refusal(file: Path, reason: str) -> FileExistsError:
        return FileExistsError(
            f"{file} {reason}. It is left as it is: move it, or choose another path"
        )


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _sync(file: Any) -> None:
    file.flush()
    os.fsync(file.fileno())
