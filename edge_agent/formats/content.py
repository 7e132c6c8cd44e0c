"""A file's bytes, unpacked within limits."""

import gzip
import io
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from edge_agent.errors import TrackwayError

MAX_EXPANSION = 100  # tables of positions shrink 5 to 30 times
ALWAYS_UNPACKED_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class Content:
    path: Path
    stored: bytes | None  # of a pipe, which can be read only once
    stored_bytes: int  # before any unpacking

    @classmethod
    def of(cls, path: Path) -> "Content":
        with _explaining(path):
            stored = None if path.is_file() else path.read_bytes()
            content = cls(path, stored, len(stored or b"") or path.stat().st_size)
        with content.open() as file:
            # A trial costs less than finding the damage, or the limit, after all the work.
            while isinstance(file, gzip.GzipFile) and file.read(1 << 20):
                check_expansion(path, content.stored_bytes, file.tell())
        return content

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        with (
            _explaining(self.path),
            self.path.open("rb") if self.stored is None else io.BytesIO(self.stored) as file,
        ):
            is_packed = file.read(2) == b"\x1f\x8b"
            file.seek(0)
            yield gzip.GzipFile(fileobj=file) if is_packed else file

    @cached_property
    def head(self) -> bytes:
        """Enough to tell the format by."""
        with self.open() as file:
            return file.read(HEAD_BYTES)

    @cached_property
    def data(self) -> bytes:
        with self.open() as file:
            return file.read()

    @property
    def name(self) -> str:
        return str(self.path)

    @property
    def stem(self) -> str:
        """The name of the subject, in a file that gives it none."""
        return as_name(_unpacked_name(self.path).stem)

    def text(self, encoding: str | None) -> str:
        """A stray byte becomes U+FFFD, and so matters only if its cell does."""
        return self.data.decode(encoding or "utf-8-sig", "replace")


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise TrackwayError(f"{path} is a damaged or cut-off gzip. Copy it again.") from None
    except FileNotFoundError:
        raise TrackwayError(f"{path}: no such file or folder.") from None
    except OSError as error:
        raise TrackwayError(f"{path}: {error.strerror}.") from None


def as_name(file_name: str) -> str:
    """The same text on every system: macOS takes accents apart, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", file_name.encode(errors="replace").decode())


def suffix_of(path: Path) -> str:
    return _unpacked_name(path).suffix.lower()


def _unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def check_expansion(path: Path, packed_bytes: int, unpacked_bytes: int) -> None:
    limit = min(max(MAX_EXPANSION * packed_bytes, ALWAYS_UNPACKED_BYTES), MAX_UNPACKED_BYTES)
    if unpacked_bytes > limit:
        raise TrackwayError(
            f"{path} unpacks to more than {limit // 10**6:,} MB, the limit for its size. "
            "If it is sound, unpack it yourself, or save it as CSV."
        )
