"""Opening of input files, with every failure converted to a `UserError` that names the file."""

import csv
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from ..errors import UserError
from ..wordlist.limits import MAX_CELL_LENGTH, check_byte_count, check_form_count
from .spreadsheets import find_workbook, read_sheet_as_tsv

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError)
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
ZIP_ENCRYPTED_FLAG = 1
BINARY_FORMAT_HINTS = {
    ".numbers": "Save it as .xlsx or CSV.",
    ".zip": "Unpack it, and pass its directory.",
}
BLOCK_BYTES = 1 << 22


@contextmanager
def wrap_read_errors(path: Path) -> Iterator[None]:
    """Convert I/O, decoding, CSV and ZIP errors to a `UserError`, and limit the CSV field size."""
    previous_limit = csv.field_size_limit(MAX_CELL_LENGTH)
    try:
        yield
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (csv.Error, *ZIP_ERRORS) as error:
        raise UserError(f"Cannot read {path}: {error}.") from error
    finally:
        csv.field_size_limit(previous_limit)


def require_text_file(path: Path) -> None:
    """Raise a `UserError` if the suffix of `path` denotes an unsupported binary format."""
    if hint := BINARY_FORMAT_HINTS.get(path.suffix.lower()):
        raise UserError(f"{path} is not a text file. {hint}")


def read_text(path: Path) -> str:
    require_text_file(path)
    with wrap_read_errors(path):
        return path.read_text(encoding="utf-8-sig")


def check_table_size(path: Path, file: IO[bytes]) -> None:
    """Check the row and byte limits by counting lines, at 2% of the time of parsing them."""
    line_count = 0
    byte_count = 0
    for block in iter(partial(file.read, BLOCK_BYTES), b""):
        line_count += block.count(b"\n")
        byte_count += len(block)
        check_form_count(path, line_count - 1)
        check_byte_count(path, byte_count)


def open_zip(path: Path) -> zipfile.ZipFile:
    """Open a ZIP archive. Raises one of `ZIP_ERRORS` if a member cannot be extracted."""
    archive = zipfile.ZipFile(path)
    if any(
        member.flag_bits & ZIP_ENCRYPTED_FLAG or member.compress_type not in ZIP_METHODS
        for member in archive.infolist()
    ):
        archive.close()
        raise zipfile.BadZipFile("it is encrypted, or uses an unsupported compression method")
    return archive


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, a spreadsheet's sheet as TSV, or the member NAME of the archive NAME.zip."""
    with wrap_read_errors(path):
        if workbook := find_workbook(path):
            yield io.BytesIO(read_sheet_as_tsv(path, workbook))
        elif path.suffix == ".zip":
            with open_zip(path) as archive:
                names = [name for name in archive.namelist() if Path(name).name == path.stem]
                if not names:
                    raise UserError(f"{path} does not contain {path.stem}.")
                yield archive.open(names[0])
        else:
            with path.open("rb") as file:
                yield file
