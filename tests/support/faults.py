"""Fault injection: a callback before each change to the file system, by an audit hook."""

import os
import sys
from contextlib import contextmanager
from threading import RLock

MUTATING_EVENTS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir"}
_callbacks = []
_callback_lock = RLock()


def _handle_audit_event(event, arguments):
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write or event in MUTATING_EVENTS:
        with _callback_lock:
            if _callbacks:
                callback = _callbacks.pop()  # so that its own changes are not intercepted
                try:
                    callback(event, str(arguments[0]), str(arguments[event == "os.rename"]))
                finally:
                    _callbacks.append(callback)


sys.addaudithook(_handle_audit_event)


@contextmanager
def intercept_changes(callback):
    """Call `callback(event, source, target)` before each change. Only a rename has two paths."""
    _callbacks.append(callback)
    try:
        yield
    finally:
        _callbacks.clear()


def interrupt_at_change(directory, change_index):
    """Raise KeyboardInterrupt at one change inside `directory`, counted from 0."""
    remaining = [change_index]

    def count_down(event, source, target):
        if event != "os.mkdir" and target.startswith(f"{directory}{os.sep}"):
            remaining[0] -= 1
            if remaining[0] == -1:
                raise KeyboardInterrupt

    return intercept_changes(count_down)


def hold_file_open(path):
    """Refuse to replace or delete `path`, as Windows does while another program has it open."""

    def refuse_change(event, source, target):
        if str(path) in (source, target):
            raise PermissionError(13, "Access is denied")

    return intercept_changes(refuse_change)
