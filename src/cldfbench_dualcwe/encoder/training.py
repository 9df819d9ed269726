"""The training loop of the DualCWE network."""

import math
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ..config.encoder import EncoderParameters
from ..config.recipe import InitialWeights
from ..errors import UserError
from ..util.progress import show_progress
from ..wordlist.words import Words
from .augmentation import Augmenter
from .batches import Batch, iter_batches
from .checkpoint import Checkpoint
from .devices import (
    MIN_OPERATIONS_FOR_THREADS,
    convert_memory_errors,
    enable_determinism,
    enable_mixed_precision,
    use_single_thread,
)
from .embedding import embed_sequences
from .network import DualCWE
from .optimizer import ClippedAdamW

PASSES_PER_STEP = 3  # the backward pass costs two forward passes

# Takes words, their vectors, the requested pair count and a generator. Returns the word indices of
# likely cognates, of shape (2, pair_count).
type PositivePairFinder = Callable[
    [Words, NDArray[np.float32], int, np.random.Generator], NDArray[np.integer]
]


class TrainingPhase(NamedTuple):
    step_count: int
    uses_cognate_pairs: bool  # if False, each word is paired with another view of itself


def build_model(
    parameters: EncoderParameters,
    *,
    language_count: int,
    concept_count: int,
    seed: int,
    weights: Mapping[str, NDArray[Any]] | None = None,
) -> DualCWE:
    """Initialize a model from `seed`, and copy `weights` into it.

    Language and concept embeddings that `weights` lacks keep their random initial values.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = DualCWE(parameters, language_count=language_count, concept_count=concept_count)
    state_dict = model.state_dict()
    for key, values in (weights or {}).items():
        state_dict[key][: len(values)] = torch.tensor(values)
    return model


def get_weights(model: DualCWE) -> dict[str, NDArray[Any]]:
    """Copy the model's state dict to NumPy arrays."""
    return {key: tensor.cpu().numpy().copy() for key, tensor in model.state_dict().items()}


def plan_training_phases(
    parameters: EncoderParameters, language_count: int, initial_weights: InitialWeights
) -> list[TrainingPhase]:
    """List the non-empty phases of fine-tuning, retraining or training from scratch."""
    steps_per_epoch = max(1, language_count // parameters.batch_language_count)
    epoch = TrainingPhase(steps_per_epoch, uses_cognate_pairs=False)
    cognate_round = TrainingPhase(parameters.steps_per_cognate_round, uses_cognate_pairs=True)
    if initial_weights == "shipped encoder":
        uses_cognate_pairs = parameters.cognate_round_count > 0
        phases = [TrainingPhase(parameters.fine_tuning_step_count, uses_cognate_pairs)]
    elif initial_weights == "run":
        divisor = parameters.retraining_divisor
        phases = math.ceil(parameters.epoch_count / divisor) * [epoch]
        phases += math.ceil(parameters.cognate_round_count / divisor) * [cognate_round]
    else:
        phases = parameters.epoch_count * [epoch]
        phases.append(TrainingPhase(parameters.augmentation_step_count, uses_cognate_pairs=False))
        phases += parameters.cognate_round_count * [cognate_round]
    return [phase for phase in phases if phase.step_count]


def estimate_operation_count(
    parameters: EncoderParameters, words: Words, initial_weights: InitialWeights
) -> int:
    """Estimate the size of a training job, in the unit of the thresholds in `devices`."""
    phases = plan_training_phases(parameters, words.language_count, initial_weights)
    step_count = sum(phase.step_count for phase in phases)
    word_count = step_count * 2 * min(parameters.batch_size, len(words))
    segment_count = word_count * len(words.sequences.values) // len(words)
    return PASSES_PER_STEP * segment_count * parameters.width**2


@convert_memory_errors()
def train_model(
    model: DualCWE,
    words: Words,
    find_positive_pairs: PositivePairFinder,
    *,
    seed: int,
    device: torch.device,
    initial_weights: InitialWeights = "scratch",
    checkpoint_stem: Path | None = None,
) -> list[float]:
    """Train `model` in place by contrastive learning, and return the loss of each step.

    With `checkpoint_stem`, the state is saved after each phase, and the same job resumes from it.
    """
    parameters = model.hyperparameters
    rng = np.random.default_rng(seed)
    checkpoint = None
    if checkpoint_stem:
        settings = (parameters, seed, initial_weights, device.type)
        checkpoint = Checkpoint.from_inputs(checkpoint_stem, settings, _list_inputs(model, words))
    model.to(device)
    augmenter = Augmenter(parameters, rng, device)
    optimizer = ClippedAdamW(model.parameters())
    state_tensors = [*model.state_dict().values(), *optimizer.get_state_tensors()]
    losses = checkpoint.restore_state(state_tensors, rng) if checkpoint else []

    phases = plan_training_phases(parameters, words.language_count, initial_weights)
    phase_offsets = list(accumulate((phase.step_count for phase in phases), initial=0))
    total_steps = phase_offsets[-1]
    operation_count = estimate_operation_count(parameters, words, initial_weights)
    with (
        use_single_thread() if operation_count < MIN_OPERATIONS_FOR_THREADS else nullcontext(),
        enable_determinism(device),
        show_progress(None, "Training", total=total_steps, initial=len(losses)) as progress_bar,
    ):
        for phase in phases[phase_offsets.index(len(losses)) :]:
            pairs = _select_positive_pairs(
                model, words, phase, find_positive_pairs=find_positive_pairs, rng=rng
            )
            batches = islice(iter_batches(words, pairs, parameters, rng), phase.step_count)
            phase_losses = []  # kept on the device, to avoid a synchronization at each step
            for step, batch in enumerate(batches, len(losses)):
                with enable_mixed_precision(device, operation_count):
                    loss = _compute_batch_loss(model, words, batch, augmenter)
                rate = _get_learning_rate(parameters, initial_weights, step, total_steps)
                optimizer.update_parameters(loss, rate)
                phase_losses.append(loss.detach())
                progress_bar.update()
            losses += torch.stack(phase_losses).tolist()
            if not np.isfinite(losses).all():
                raise UserError(
                    f"Training diverged with learning_rate = {parameters.learning_rate:g}. "
                    "Lower it in the recipe."
                )
            if checkpoint:
                checkpoint.save_state(state_tensors, rng, losses)
    return losses


def _list_inputs(model: DualCWE, words: Words) -> list[NDArray[Any]]:
    """List the arrays that determine the result of training."""
    return [
        words.sequences.values,
        words.sequences.lengths,
        words.language_indices,
        words.concept_indices,
        words.features,
        *get_weights(model).values(),
    ]


def _select_positive_pairs(
    model: DualCWE,
    words: Words,
    phase: TrainingPhase,
    *,
    find_positive_pairs: PositivePairFinder,
    rng: np.random.Generator,
) -> NDArray[np.integer]:
    """Pair likely cognates if `phase` uses them and enough exist, or else each word with itself."""
    parameters = model.hyperparameters
    if phase.uses_cognate_pairs:
        vectors = embed_sequences(
            model.encoder, words.sequences, words.features, words.concept_indices
        )
        requested_count = phase.step_count * parameters.batch_size
        pairs = find_positive_pairs(words, vectors.astype(np.float32), requested_count, rng)
        if pairs.shape[1] >= parameters.batch_language_count:
            return pairs
    return np.tile(np.arange(len(words)), (2, 1))


def _get_learning_rate(
    parameters: EncoderParameters, initial_weights: InitialWeights, step: int, total_steps: int
) -> float:
    """Return a constant rate, or a trapezoidal schedule with linear warm-up and decay."""
    if not parameters.has_learning_rate_decay:
        return parameters.learning_rate
    warmup_factor = (step + 1) / parameters.learning_rate_warmup_steps
    decay_factor = parameters.learning_rate_decay_slope * (1 - step / total_steps)
    return parameters.get_peak_learning_rate(initial_weights) * min(warmup_factor, 1, decay_factor)


def _compute_batch_loss(
    model: DualCWE, words: Words, batch: Batch, augmenter: Augmenter
) -> torch.Tensor:
    vectors = model.encoder(
        model.encoder.embed_segments(words.features),
        words.sequences.select_rows(batch.word_indices),
        words.concept_indices[batch.word_indices],
        augmenter,
    )
    return model.compute_loss(vectors, batch.language_indices, augmenter)
