"""Train the pretrained encoder, and estimate each concept's retention rate with it.

python etc/train_pretrained.py PATH/TO/lexibank-analysed

Run measure_world.py afterwards.
"""

import argparse
import tempfile
import textwrap
from dataclasses import replace
from pathlib import Path

import numpy as np

from cldfbench_dualcwe import Run, get_recipe, train
from cldfbench_dualcwe.encoder.pretrained import PRETRAINED_DIRECTORY
from cldfbench_dualcwe.methods.dualcwe import DualCWE
from cldfbench_dualcwe.readers.repositories import get_repository
from cldfbench_dualcwe.storage.model_files import write_model_file

# Pretraining runs once and offline, so it uses more words and more steps than a user's run.
RECIPE = replace(
    get_recipe("default"), kin_rounds=8, kin_steps=500, batch_concepts=16, training_words=500_000
)
# The fraction of languages that must attest a concept. Regional lists have many numerals and trade
# goods, which seem stable but are often borrowed.
MIN_COVERAGE = 0.6
LINE_WIDTH = 100
SOURCES_TEMPLATE = """# Sources of the pretrained encoder

`etc/train_pretrained.py` and `etc/measure_world.py` made these files from the segmented forms of
{title}. They hold learned numbers, and no forms.

{citation}

The data is licensed CC-BY-4.0 by the authors of these datasets, each at
`https://github.com/lexibank/NAME` or, where an owner is named, at `https://github.com/OWNER/NAME`.
`etc/lexibank.tsv` in lexibank-analysed gives their citations.

{datasets}.

Sound features come from CLTS and soundvectors, and concept IDs from Concepticon.
"""


def write_retention_rates(run: Run) -> None:
    stability = run.stability
    concept_indices = np.flatnonzero(stability.language_counts >= MIN_COVERAGE * len(run.distances))
    concepticon_ids = [
        int(run.wordlist.concepts[index].concepticon_id) for index in concept_indices
    ]
    arrays = {
        "concepticon_id": np.array(concepticon_ids, np.int32),
        "retention": stability.retention[concept_indices].astype(np.float32),
    }
    write_model_file(PRETRAINED_DIRECTORY / "retention.safetensors", arrays)


def write_sources(run: Run) -> None:
    collection = run.wordlist.inputs[0]
    names = sorted({language.dataset for language in run.wordlist.languages})
    repositories = ", ".join(get_repository(name).removeprefix("lexibank/") for name in names)
    text = SOURCES_TEMPLATE.format(
        title=collection.title,
        citation=textwrap.fill(collection.citation, LINE_WIDTH),
        datasets=textwrap.fill(repositories, LINE_WIDTH, break_on_hyphens=False),
    )
    (PRETRAINED_DIRECTORY / "SOURCES.md").write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    dataset = parser.parse_args().dataset
    with tempfile.TemporaryDirectory() as directory:
        run = train(dataset, Path(directory, "run"), recipe=RECIPE, from_scratch=True, replicates=0)
    assert isinstance(run.method, DualCWE)
    write_model_file(PRETRAINED_DIRECTORY / "encoder.safetensors", dict(run.method.weights))
    write_retention_rates(run)
    write_sources(run)


if __name__ == "__main__":
    main()
