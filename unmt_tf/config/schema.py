"""Every config key, with its type, range, default and description."""

import operator
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

import regex
from msgspec import Meta

from data_prep.common.errors import UserError
from data_prep.common.options import (
    Count,
    DataOptions,
    LexiconOptions,
    Positive,
    Share,
    TeacherOptions,
    TextOptions,
    key,
)

Weight = Annotated[float, Meta(ge=0, le=1e6)]
Rate = Annotated[float, Meta(ge=0, lt=1)]
Epsilon = Annotated[float, Meta(gt=0, le=1)]
# A constant, or the breakpoints of a piecewise-linear curve as [share of the run, value].
Schedule = Weight | Annotated[tuple[tuple[Share, Weight], ...], Meta(min_length=1)]
SCHEDULES = (
    "denoising.weight",
    "back_translation.weight",
    "back_translation.word_by_word",
    "back_translation.noisy",
    "parallel.weight",
    "reg.weight",
    "pretraining.weight",
    "adversarial.weight",
    "agreement.weight",
    "optimizer.scale",
)
MAX_BEAM = 64


@dataclass(frozen=True)
class ModelConfig:
    """The shape of the Transformer. A saved model keeps this section."""

    width: Annotated[int, Meta(ge=2, le=8192, multiple_of=2)] = key(
        128, "The width d of embeddings and hidden states."
    )
    layers: Annotated[int, Meta(ge=1, le=64)] = key(
        2, "The number of layers in the encoder, and also in the decoder."
    )
    heads: Positive = key(4, "The number of attention heads. It must divide the width.")
    feed_forward: Annotated[int, Meta(ge=1, le=65536)] = key(
        512, "The hidden width of the feed-forward layers."
    )
    dropout: Rate = key(0.1, "The dropout rate on embeddings and on each sublayer's output.")
    attention_dropout: Rate = key(0.0, "The dropout rate on attention weights.")
    norm: Literal["pre", "post"] = key(
        "pre", "Whether layer normalization comes before each sublayer or after its residual sum."
    )
    norm_epsilon: Epsilon = key(1e-5, "The epsilon of every layer normalization.")
    activation: Literal["relu", "gelu"] = key("relu", "The activation of the feed-forward layers.")
    positions: Literal["sinusoids", "learned"] = key(
        "sinusoids", "Whether positions have fixed sinusoidal encodings, or 512 learned embeddings."
    )
    scale_embeddings: bool = key(
        True, "Whether embeddings are multiplied by the square root of the width."
    )
    embedding_norm: bool = key(False, "Whether embeddings are normalized before the first layer.")
    language: Literal["target_token", "tokens", "embedding"] = key(
        "target_token",
        "How the model is told the languages: by the target's first token, by a first token on "
        "both sides, or by an embedding that is added at every position.",
    )
    embeddings: Literal["shared", "untied"] = key(
        "shared",
        "Whether the encoder, the decoder and the output layer share one embedding matrix, or "
        "have one each.",
    )
    embedding_init: Literal["vectors", "monolingual", "normal", "xavier"] = key(
        "vectors",
        "How embeddings start: as cross-lingual word vectors, as monolingual ones that are not "
        "mapped, or at random.",
    )
    frozen: bool = key(
        False, "Whether the encoder's and the decoder's embeddings are left untrained."
    )
    gate: bool = key(
        False, "Whether a gate mixes those embeddings with others that are learned from scratch."
    )
    weight_norm: bool = key(False, "Whether all of those embeddings are given one learned length.")
    language_specific_layers: Count = key(
        0,
        "The number of layers that the languages do not share: the encoder's lowest and the "
        "decoder's highest.",
    )
    language_specific_attention_output: bool = key(
        False, "Whether each language has its own output matrix in cross-attention, as in MASS."
    )
    language_specific_decoder: bool = key(
        False, "Whether each language has its own decoder layers."
    )

    @property
    def starts_from_vectors(self) -> bool:
        return self.embedding_init in ("vectors", "monolingual")

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise UserError(f"model.heads ({self.heads}) must divide model.width ({self.width})")
        if self.language_specific_layers > self.layers:
            raise UserError(
                f"model.language_specific_layers ({self.language_specific_layers}) cannot exceed "
                f"model.layers ({self.layers})"
            )


@dataclass(frozen=True)
class NoiseConfig:
    """The corruption of a sentence, X → X′ in Eq. 1."""

    shuffle: Weight = key(3.0, "Shuffling moves a unit by fewer positions than this.")
    drop: Rate = key(0.1, "The probability that a unit is left out.")
    blank: Rate = key(0.1, "The probability that a unit is masked.")
    unit: Literal["piece", "word"] = key(
        "piece", "Whether the units of noise are subwords (`piece`) or complete words."
    )


@dataclass(frozen=True)
class DenoisingConfig:
    """Denoising auto-encoding (Eq. 1)."""

    weight: Schedule = key(1.0, "The schedule of the weight of denoising (Eq. 1).")
    batch_tokens: Positive = key(
        2000, "The number of tokens of each language in a step, over all devices."
    )
    batch_sentences: Count = key(
        0,
        "The number of sentences of each language in a step. Unless it is 0, it replaces "
        "`batch_tokens`.",
    )
    noise: NoiseConfig = NoiseConfig()
    last_epoch: Count = key(
        0,
        "Denoising and the noise on synthetic sources stop after this epoch. With 0 they never "
        "stop.",
    )


@dataclass(frozen=True)
class BackTranslationConfig:
    """Back-translation (Eq. 2), and where its synthetic sources come from."""

    weight: Schedule = key(1.0, "The schedule of the weight of back-translation (Eq. 2).")
    batch_tokens: Positive = key(
        2000, "The number of tokens of each language in a step, over all devices."
    )
    batch_sentences: Count = key(
        0,
        "The number of sentences of each language in a step. Unless it is 0, it replaces "
        "`batch_tokens`.",
    )
    mode: Literal["live", "online", "batch"] = key(
        "live",
        "When the model back-translates: inside each step (`live`), for the next `ahead` steps "
        "(`online`), or for the next epoch (`batch`).",
    )
    ahead: Positive = key(
        10, "In the `online` mode, the number of steps whose synthetic sources are made together."
    )
    word_by_word: Schedule = key(
        0.0,
        "The schedule of the share of synthetic sources that come from the initial lexicon or "
        "the teacher. The model makes the rest.",
    )
    noise: NoiseConfig = NoiseConfig(shuffle=0, drop=0, blank=0)
    noisy: Schedule = key(
        1.0,
        "The schedule of the share of synthetic sources that get `back_translation.noise`. Those "
        "from the lexicon get it first.",
    )


@dataclass(frozen=True)
class ParallelConfig:
    """The supervised objective, which only a run with `data.parallel` has."""

    weight: Schedule = key(
        1.0,
        "The schedule of the weight of a token of `--parallel` text, relative to a token of Eq. 2.",
    )
    passes: Annotated[float, Meta(gt=0, le=1e6)] = key(
        15.0,
        "The number of passes over that text. Its batches are never larger than those of "
        "back-translation.",
    )
    batch_tokens: Count = key(
        0,
        "Its number of tokens of each language in a step. Unless it is 0, it replaces `passes`.",
    )


@dataclass(frozen=True)
class RegularizerConfig:
    """The regularizer of synthetic pairs (Eq. 5)."""

    name: str = key("bow", "The regularizer, as `--reg` sets it.")
    weight: Schedule = key(1.0, "The schedule of λ in Eq. 6.")
    variant: Literal["ours", "literal", "fragment"] = key(
        "ours",
        "Whether the equations are as we read them, as they are printed, or as in a fragment of "
        "the first author's code.",
    )
    csls_k: Positive = key(10, "The neighbourhood size K of double_cos in Algorithm 1.")
    neighbours: Annotated[int, Meta(ge=0, le=100)] = key(
        3, "The number k of nearest neighbours that are averaged with a word's embedding."
    )
    refresh: Positive = key(200, "The number of steps between searches for those neighbours.")


@dataclass(frozen=True)
class AdversarialConfig:
    """+AL: a discriminator tells the language from the encoder's states."""

    weight: Schedule = key(
        0.0, "The schedule of the weight of the adversarial loss, +AL in Table 1."
    )
    hidden: Annotated[int, Meta(ge=1, le=8192)] = key(
        256, "The width of the discriminator's hidden layers."
    )
    layers: Annotated[int, Meta(ge=1, le=8)] = key(
        2, "The number of the discriminator's hidden layers."
    )
    smoothing: Annotated[float, Meta(ge=0, lt=0.5)] = key(
        0.1, "The label smoothing of the discriminator."
    )


@dataclass(frozen=True)
class AgreementConfig:
    """+UBWE agreement between one language's encoder embeddings and the other's in the decoder."""

    weight: Schedule = key(0.0, "The schedule of the weight of +UBWE agreement in Table 1.")
    form: Literal["adversarial", "regularization"] = key(
        "adversarial", "Which of the two forms of Sun et al. (2019) is used."
    )
    pairs: Annotated[int, Meta(ge=1, le=20_000)] = key(
        3000, "In the `regularization` form, the number of word pairs in each direction."
    )
    refresh: Positive = key(
        3500, "In the `regularization` form, the number of steps between searches for those pairs."
    )
    hidden: Annotated[int, Meta(ge=1, le=8192)] = key(
        2048, "In the `adversarial` form, the width of the discriminator's two hidden layers."
    )


@dataclass(frozen=True)
class OptimizerConfig:
    """The optimizer and its learning rate."""

    rate: Share = key(
        0.0, "A constant learning rate. With 0, the schedule of Vaswani et al. is used instead."
    )
    scale: Schedule = key(1.0, "The schedule of a factor on the learning rate.")
    warmup: Positive = key(
        5000,
        "The number of warm-up steps in the schedule of Vaswani et al. It is cut to a fifth of "
        "the run.",
    )
    cooldown: Share = key(
        0.0, "The last share of the run, in which the learning rate falls to zero."
    )
    beta1: Rate = key(0.9, "Adam's decay rate for the first moment.")
    beta2: Rate = key(0.98, "Adam's decay rate for the second moment.")
    epsilon: Epsilon = key(1e-9, "Adam's epsilon.")
    muon: Annotated[float, Meta(ge=0, le=100)] = key(
        0.0,
        "Muon updates the matrices of the layers, at this multiple of the learning rate. With 0, "
        "Adam updates them.",
    )
    clip_norm: Annotated[float, Meta(gt=0, le=1e9)] = key(
        5.0, "The largest norm of the gradient. Any discriminators' gradient is clipped separately."
    )


@dataclass(frozen=True)
class PretrainingConfig:
    """The pre-training of Table 2, which comes before translation training."""

    objective: Literal["mlm", "mass", "mbart"] = key(
        "mlm", "The objective of XLM (`mlm`), MASS or mBART."
    )
    steps: Count = key(
        0, "The number of steps before translation training. With 0 there is no pre-training."
    )
    rate: Annotated[float, Meta(gt=0, le=1)] = key(0.15, "The share of the text that is masked.")
    span: Annotated[float, Meta(ge=1, le=100)] = key(
        3.5, "For `mbart`, the mean number of words in a masked span."
    )
    window: Annotated[int, Meta(ge=4, le=510)] = key(
        256, "For `mlm` and `mbart`, the number of tokens in an example."
    )
    batch_tokens: Positive = key(2000, "The number of tokens of each language in a step.")
    buckets: Annotated[int, Meta(ge=0, le=32)] = key(
        0, "For `mass`, the number of groups of sentences by length. 0 takes `train.buckets`."
    )
    weight: Schedule = key(
        0.0, "The schedule of this objective's weight during translation training, beside Eq. 6."
    )
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)


@dataclass(frozen=True)
class TrainConfig:
    """The length of the run, the layout of its batches, and what it records."""

    steps: Positive = key(
        300_000, "The number of steps of translation training. All schedules are scaled to it."
    )
    max_passes: Weight = key(
        0.0,
        "The run is shortened so that it passes over the longer text at most this often. 0 sets "
        "no limit.",
    )
    minutes: Weight = key(
        0.0, "The time for the whole run on this machine. Unless it is 0, it decides `steps`."
    )
    epochs: Positive = key(
        1, "The number of equal parts that the run is divided into, whatever the size of the text."
    )
    init: str | None = key(
        None, "A run or model folder whose weights and vocabulary training starts from."
    )
    corrections: bool = key(
        False,
        "Whether the model of `init` learns from `data.parallel` and `data.dictionary` alone, "
        "which also change its lexicon.",
    )
    label_smoothing: Rate = key(0.1, "The label smoothing of every cross-entropy over tokens.")
    buckets: Annotated[int, Meta(ge=1, le=32)] = key(
        3, "The number of groups of sentences by length. The step is compiled once for each."
    )
    packing: Annotated[int, Meta(ge=0, le=1024)] = key(
        0,
        "Several sentences share a row of about this many target tokens, which saves padding. "
        "With 0, each has its own row.",
    )
    sampled_softmax: Count = key(
        0,
        "The softmax of a step covers this many ids of each language, including the batch's "
        "targets. With 0 it covers all.",
    )
    accumulation: Annotated[int, Meta(ge=1, le=256)] = key(
        1, "The number of smaller batches over which a device accumulates one step's gradient."
    )
    precision: Literal["auto", "float32", "bfloat16"] = key(
        "auto",
        "The precision of matrix products in training. `auto` takes bfloat16 where the hardware "
        "has it.",
    )
    log_every: Positive = key(50, "The number of steps between entries in the log.")
    checkpoint_every: Positive = key(1000, "The number of steps between checkpoints.")
    checkpoints_kept: Annotated[int, Meta(ge=2, le=2**31)] = key(
        2,
        "The number of checkpoints that are kept. If the newest is damaged, the one before it is "
        "used.",
    )
    validate_every: Positive = key(5000, "The number of steps between validations.")
    select: Literal["round_trip", "dev"] = key(
        "round_trip",
        "Which BLEU picks the best model: that of a round trip, or that of the dev set.",
    )


@dataclass(frozen=True)
class SearchConfig:
    """Decoding in validation, and the saved model's default."""

    beam: Annotated[int, Meta(ge=1, le=MAX_BEAM)] = key(
        4, "The number of hypotheses that beam search keeps. 1 is greedy search."
    )
    length_penalty: Annotated[float, Meta(ge=0, le=10)] = key(
        1.0, "A hypothesis's log-probability is divided by its length to this power."
    )


@dataclass(frozen=True)
class Config:
    """Every setting of a run."""

    pair: str = key("de-en", "The two language labels, in either order.")
    seed: Count = key(1, "The seed of the initial weights, the batches and the noise.")
    data: DataOptions = field(default_factory=DataOptions)
    text: TextOptions = field(default_factory=TextOptions)
    lexicon: LexiconOptions = field(default_factory=LexiconOptions)
    teacher: TeacherOptions = field(default_factory=TeacherOptions)
    model: ModelConfig = field(default_factory=ModelConfig)
    pretraining: PretrainingConfig = field(default_factory=PretrainingConfig)
    denoising: DenoisingConfig = field(default_factory=DenoisingConfig)
    back_translation: BackTranslationConfig = field(default_factory=BackTranslationConfig)
    parallel: ParallelConfig = field(default_factory=ParallelConfig)
    reg: RegularizerConfig = field(default_factory=RegularizerConfig)
    adversarial: AdversarialConfig = field(default_factory=AdversarialConfig)
    agreement: AgreementConfig = field(default_factory=AgreementConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    search: SearchConfig = field(default_factory=SearchConfig)

    def __post_init__(self) -> None:
        if not regex.fullmatch(r"\w{1,40}-\w{1,40}", self.pair) or len(set(self.languages)) < 2:
            raise UserError(f"the pair {self.pair!r} must be two different labels, as in de-en")
        for name in SCHEDULES:
            schedule = self.schedule(name)
            shares = [share for share, _ in schedule] if isinstance(schedule, tuple) else []
            if shares != sorted(shares):
                raise UserError(f"{name}: list the breakpoints from the run's start to its end")

    def schedule(self, name: str) -> Schedule:
        """Returns the value of the key `name`, which is one of SCHEDULES."""
        return operator.attrgetter(name)(self)

    def uses(self, name: str) -> bool:
        """Returns whether the schedule `name` is above 0 at any point of the run."""
        schedule = self.schedule(name)
        if isinstance(schedule, tuple):
            return any(value for _, value in schedule)
        return schedule > 0

    @property
    def is_supervised(self) -> bool:
        """Whether the model trains on parallel sentences."""
        return bool(self.data.parallel) and self.uses("parallel.weight")

    def with_steps(self, steps: int) -> "Config":
        """Returns this config with another number of training steps."""
        return replace(self, train=replace(self.train, steps=steps))

    @property
    def languages(self) -> list[str]:
        """The two labels, sorted. A model translates both ways, so de-en and en-de are one run."""
        return sorted(self.pair.split("-"))
