"""Terminal output, and the conversion of exceptions to exit statuses."""

import atexit
import functools
import gc
import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, TextIO

from ..errors import UserError
from ..util.formatting import replace_control_characters

EXIT_SUCCESS = 0
EXIT_FAILURE = 1
EXIT_INTERRUPTED = 130  # 128 + SIGINT
EXIT_BROKEN_PIPE = 141  # 128 + SIGPIPE
GC_ALLOCATION_THRESHOLD = 1_000_000


def print_lines(*lines: object, file: TextIO | None = None) -> None:
    """Print each line, escaping what the stream cannot encode, as with a pipe on Windows."""
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"
    for line in lines:
        encoded = replace_control_characters(str(line)).encode(encoding, "backslashreplace")
        print(encoded.decode(encoding), file=file)


def print_written_files(paths: Iterable[Path]) -> None:
    print_lines(*(f"Wrote {path}" for path in paths))


def print_json(result: Any) -> None:
    """Print `result` as JSON, with dataclasses and named tuples as objects."""
    print_lines(json.dumps(_convert_to_json_value(result)))


def _convert_to_json_value(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_convert_to_json_value, value))
    if is_dataclass(value) or hasattr(value, "_asdict"):
        attributes = vars(value) if is_dataclass(value) else value._asdict()
        return {name: _convert_to_json_value(item) for name, item in attributes.items()}
    return value


def handle_errors(command: Callable[[Namespace], None]) -> Callable[[Namespace], int]:
    """Wrap `command` so that a failure prints one line and returns a non-zero exit status.

    That includes Ctrl-C, on which cldfbench would exit with 0.
    """

    @functools.wraps(command)
    def run_command(args: Namespace) -> int:
        # Cycle detection over torch's many objects would slow down the imports and the exit.
        atexit.register(gc.freeze)
        gc.set_threshold(GC_ALLOCATION_THRESHOLD)
        try:
            command(args)
        except BrokenPipeError:  # the reading process has closed the pipe, as `head` does
            return EXIT_BROKEN_PIPE
        except (UserError, OSError) as error:
            return _report_error(str(error))
        except UnicodeEncodeError:
            return _report_error("A file name cannot be encoded in this locale. Set PYTHONUTF8=1.")
        except MemoryError:
            return _report_error("Out of memory. Select fewer languages or concepts.")
        except KeyboardInterrupt:
            print_lines("Interrupted. The same command resumes a training.", file=sys.stderr)
            return EXIT_INTERRUPTED
        return EXIT_SUCCESS

    return run_command


def _report_error(message: str) -> int:
    print_lines(f"ERROR: {message}", file=sys.stderr)
    return EXIT_FAILURE
