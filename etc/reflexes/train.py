"""Pretrain the network of reflex prediction.

python etc/reflexes/train.py SHARED_DIRECTORY OUTPUT.safetensors
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from corpus import Matrix, is_validation_dataset, read_corpus
from episodes import Examples, compute_examples, draw_episodes, remove_sources
from safetensors.numpy import save_file

from cldfbench_dualcwe.reconstruction.reflexes.features import SiteFeatures
from cldfbench_dualcwe.reconstruction.reflexes.network import compute_logits, encode_sites

PAIR_WIDTH = 24
HEAD_COUNT = 2
HIDDEN_WIDTH = 64
PREFIX_WIDTH = 48
BATCH_SIZE = 256
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.1
EDGE_SITE_FRACTION = 0.4  # of the word edges, which are mostly trivial, that are trained on


def generate_examples(matrices: list[Matrix], site_count: int, seed: int) -> Examples:
    """Draw episodes from each matrix in turn until they have `site_count` test sites."""
    generator = np.random.default_rng(seed)
    examples, filled_count = None, 0
    while True:
        for index in generator.permutation(len(matrices)):
            for episode in draw_episodes(
                matrices[index], generator, target_count=3, max_test_count=70
            ):
                new = compute_examples(remove_sources(episode, generator))
                is_edge = new.sites[:, :2].any(1)
                is_kept = ~is_edge | (generator.random(len(is_edge)) < EDGE_SITE_FRACTION)
                rows = np.flatnonzero(is_kept)[: site_count - filled_count]
                examples = examples or Examples(
                    *(np.empty((site_count, *values.shape[1:]), np.float16) for values in new)
                )
                for values, new_values in zip(examples, new):
                    values[filled_count : filled_count + len(rows)] = new_values[rows]
                filled_count += len(rows)
                if filled_count == site_count:
                    return examples


def create_weights(examples: Examples) -> dict[str, torch.Tensor]:
    shapes = {
        "source": (examples.sources.shape[-1], PAIR_WIDTH),
        "gate": (PAIR_WIDTH, PAIR_WIDTH),
        "attention": (PAIR_WIDTH, HEAD_COUNT),
        "pair": (examples.pairs.shape[-1], PAIR_WIDTH),
        "pooled": (HEAD_COUNT * PAIR_WIDTH, HIDDEN_WIDTH),
        "site": (examples.sites.shape[-1], HIDDEN_WIDTH),
        "candidate": (examples.candidates.shape[-1], HIDDEN_WIDTH),
        **dict.fromkeys(("site_bias", "summary", "summary_bias", "hidden"), (HIDDEN_WIDTH,) * 2),
        **dict.fromkeys(("first_logit", "second_logit", "other_logit"), (HIDDEN_WIDTH, 1)),
        "output": (HIDDEN_WIDTH, PREFIX_WIDTH),
        "prefix": (examples.prefixes.shape[-1], PREFIX_WIDTH),
        "prefix_logit": (PREFIX_WIDTH, 1),
    }
    weights = {}
    for name, (input_count, output_count) in shapes.items():
        weights[f"{name}.weight"] = torch.randn(input_count, output_count) * 0.6 / input_count**0.5
        weights[f"{name}.bias"] = torch.zeros(output_count)
    return {name: values.requires_grad_() for name, values in weights.items()}


def compute_loss(
    weights: dict[str, torch.Tensor], examples: Examples, rows: np.ndarray
) -> torch.Tensor:
    """Compute the cross-entropy per site, undoing the subsampling of the word edges."""
    *features, prefixes, answers = (torch.from_numpy(values[rows]).float() for values in examples)
    features = SiteFeatures(*features)
    logits = compute_logits(encode_sites(features, weights, torch), prefixes, weights, torch)
    losses = torch.nn.functional.cross_entropy(logits, answers.long(), reduction="none")
    site_weights = 1 + (1 / EDGE_SITE_FRACTION - 1) * features.sites[:, :2].sum(1)
    return losses @ site_weights / site_weights.sum()


def train_network(
    training: Examples, validation: Examples, epoch_count: int
) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    generator = np.random.default_rng(0)
    weights = create_weights(training)
    batch_count = len(training.answers) // BATCH_SIZE
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, epoch_count * batch_count, pct_start=0.05, cycle_momentum=False
    )
    for epoch in range(epoch_count):
        losses = []
        for rows in np.array_split(generator.permutation(len(training.answers)), batch_count):
            loss = compute_loss(weights, training, rows)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        with torch.no_grad():
            batches = np.array_split(np.arange(len(validation.answers)), 100)
            validation_loss = np.mean([compute_loss(weights, validation, rows) for rows in batches])
        print(
            f"epoch {epoch + 1}: training loss {np.mean(losses):.4f}, "
            f"validation loss {validation_loss:.4f}, {time.process_time():.0f} s of CPU",
            flush=True,
        )
    return {name: values.detach().half().numpy() for name, values in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared_directory", type=Path)
    parser.add_argument("output_path", type=Path)
    parser.add_argument("--sites", type=int, default=600_000, help="each takes 5.5 kB of memory")
    parser.add_argument("--epochs", type=int, default=4)
    arguments = parser.parse_args()
    corpus = read_corpus(arguments.shared_directory)
    training = [matrix for name, matrix in corpus.items() if not is_validation_dataset(name)]
    validation = [matrix for name, matrix in corpus.items() if is_validation_dataset(name)]
    weights = train_network(
        generate_examples(training, arguments.sites, seed=0),
        generate_examples(validation, 30_000, seed=1),
        arguments.epochs,
    )
    save_file(weights, arguments.output_path)


if __name__ == "__main__":
    main()
