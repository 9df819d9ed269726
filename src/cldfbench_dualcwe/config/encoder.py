"""Parameters of the DualCWE network and of its training."""

from dataclasses import dataclass

from .recipe import InitialWeights, Recipe


@dataclass(frozen=True, kw_only=True)
class EncoderParameters:
    """The fields without a default come from the recipe; see docs/recipes.md."""

    # Architecture
    uses_features: bool  # whether segments are feature vectors, or else learned embeddings
    width: int
    head_count: int
    feed_forward_width: int
    has_concept_embedding: bool
    has_position_embedding: bool
    has_word_network: bool
    has_projection_head: bool
    has_language_embedding: bool
    # With torch's default of 1, concepts dominate segments, and all words for one are similar.
    concept_embedding_std: float = 0.02
    position_embedding_std: float = 0.3

    # Loss
    language_loss_weight: float
    temperature: float

    # Augmentation
    dropout: float
    attention_dropout: float
    duplication_probability: float  # per word
    deletion_probability: float  # per word
    noise_std: float
    noise_probability: float  # per segment
    min_length_for_deletion: int = 3

    # Schedule
    batch_language_count: int
    batch_concept_count: int
    epoch_count: int
    augmentation_step_count: int  # on augmented views, before the first round on cognates
    cognate_round_count: int
    steps_per_cognate_round: int
    fine_tuning_step_count: int
    retraining_divisor: int = 4  # retraining takes 1/4 of the epochs and rounds

    # Learning rate. The fields with defaults apply only if it decays.
    learning_rate: float
    has_learning_rate_decay: bool
    learning_rate_warmup_steps: int = 20
    learning_rate_decay_slope: float = 1.5
    retraining_rate_factor: float = 0.1
    # An encoder that becomes invariant to a family's sound changes loses the evidence for its
    # subgroups, so fine-tuning uses a low rate.
    fine_tuning_rate_factor: float = 0.03

    # Identifies the job in checkpoints. Settings of other stages select the training pairs.
    checkpoint_key: str

    @classmethod
    def from_recipe(cls, recipe: Recipe) -> EncoderParameters:
        return cls(
            uses_features=recipe.sounds == "features",
            width=recipe.width,
            head_count=recipe.heads,
            feed_forward_width=recipe.feed_forward,
            has_concept_embedding=recipe.concept_embedding,
            has_position_embedding=recipe.position_embedding,
            has_word_network=recipe.word_network,
            has_projection_head=recipe.projection_head,
            has_language_embedding=recipe.language_embedding,
            language_loss_weight=recipe.language_loss,
            temperature=recipe.temperature,
            dropout=recipe.dropout,
            attention_dropout=recipe.attention_dropout,
            duplication_probability=recipe.duplication,
            deletion_probability=recipe.deletion,
            noise_std=recipe.noise,
            noise_probability=recipe.noise_probability,
            batch_language_count=recipe.batch_languages,
            batch_concept_count=recipe.batch_concepts,
            epoch_count=recipe.epochs,
            augmentation_step_count=recipe.warmup_steps,
            cognate_round_count=recipe.kin_rounds,
            steps_per_cognate_round=recipe.kin_steps,
            fine_tuning_step_count=recipe.adapt_steps,
            learning_rate=recipe.learning_rate,
            has_learning_rate_decay=recipe.decay,
            checkpoint_key=repr(recipe),
        )

    @property
    def batch_size(self) -> int:
        """The maximum number of positive pairs in a batch."""
        return self.batch_language_count * self.batch_concept_count

    def get_peak_learning_rate(self, initial_weights: InitialWeights) -> float:
        factors = {
            "scratch": 1.0,
            "run": self.retraining_rate_factor,
            "shipped encoder": self.fine_tuning_rate_factor,
        }
        return self.learning_rate * factors[initial_weights]
