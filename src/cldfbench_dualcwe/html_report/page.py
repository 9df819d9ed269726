"""Assembly of report.html from its template, stylesheet, scripts and payload."""

import base64
import gzip
import hashlib
import html
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import Template

from ..run import Run
from ..util.files import write_text
from ..util.garbage_collection import disable_gc
from .bundling import ASSET_DIRECTORY, bundle_scripts, read_asset
from .sections import FIRST_SCREEN_SECTIONS, iter_sections

MAX_TITLE_DATASETS = 3


@disable_gc()
def write_report(run: Run, directory: Path) -> None:
    """Write `directory / "report.html"`.

    Apart from the escaped title, user-supplied text occurs only in the base64 payload, from which
    the scripts create text nodes.
    """
    script = bundle_scripts()
    elements = _encode_sections(run)
    # These precede the script, so that the first screen need not wait for the rest to be parsed.
    first_screen_elements = [elements.pop(name) for name in FIRST_SCREEN_SECTIONS]
    page = Template(read_asset(ASSET_DIRECTORY / "page.html")).substitute(
        title=html.escape(_format_title(run)),
        stylesheet=read_asset(ASSET_DIRECTORY / "page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        first_screen_sections="\n".join(first_screen_elements),
        deferred_sections="\n".join(elements.values()),
    )
    write_text(directory / "report.html", page)


def _format_title(run: Run) -> str:
    dataset_ids = [dataset.id for dataset in run.wordlist.inputs]
    title = ", ".join(dataset_ids[:MAX_TITLE_DATASETS])
    omitted_count = len(dataset_ids) - MAX_TITLE_DATASETS
    return f"{title} and {omitted_count} more" if omitted_count > 0 else title


def _encode_sections(run: Run) -> dict[str, str]:
    """Encode each section of the payload as an HTML element, keyed by the section's name."""
    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    with ThreadPoolExecutor(1) as pool:  # compresses one section while the next is built
        futures = {
            name: pool.submit(_compress_section, name, encoder.encode(section))
            for name, section in iter_sections(run)
        }
    return {name: future.result() for name, future in futures.items()}


def _compress_section(name: str, json_text: str) -> str:
    compressed = gzip.compress(json_text.encode(), compresslevel=3, mtime=0)
    content = base64.b64encode(compressed).decode()
    return f'<script id="payload-{name}" type="application/octet-stream">{content}</script>'
