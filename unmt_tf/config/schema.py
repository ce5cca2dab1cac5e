"""Every config key, with its type, range and default."""

import operator
from dataclasses import dataclass, field
from typing import Annotated, Literal

import regex
from msgspec import Meta

from data_prep.errors import UserError
from data_prep.options import Count, DataOptions, LexiconOptions, Positive, Share, TextOptions

Weight = Annotated[float, Meta(ge=0, le=1e6)]
Rate = Annotated[float, Meta(ge=0, lt=1)]
# A constant, or the corners of a piecewise-linear curve as [share of the run, value].
Schedule = Weight | Annotated[tuple[tuple[Share, Weight], ...], Meta(min_length=1)]
SCHEDULES = (
    "denoising.weight",
    "back_translation.weight",
    "back_translation.word_by_word",
    "reg.weight",
    "pretraining.weight",
    "adversarial.weight",
    "agreement.weight",
)
MOST_BEAMS = 64


def is_always_zero(schedule: Schedule) -> bool:
    return not any(value for _, value in schedule) if isinstance(schedule, tuple) else not schedule


@dataclass(frozen=True)
class ModelConfig:
    width: Annotated[int, Meta(ge=2, le=8192, multiple_of=2)] = 128
    layers: Annotated[int, Meta(ge=1, le=64)] = 2  # in the encoder, and again in the decoder
    heads: Positive = 4
    feed_forward: Annotated[int, Meta(ge=1, le=65536)] = 512
    dropout: Rate = 0.1
    attention_dropout: Rate = 0.0
    norm: Literal["pre", "post"] = "pre"
    norm_epsilon: Annotated[float, Meta(gt=0, le=1)] = 1e-5
    activation: Literal["relu", "gelu"] = "relu"
    positions: Literal["sinusoids", "learned"] = "sinusoids"
    scale_embeddings: bool = True  # by √width
    embedding_norm: bool = False
    # What names the language: a token that opens the target, one that opens the source too, or
    # an embedding added at every position, with END opening both.
    language: Literal["target_token", "tokens", "embedding"] = "target_token"
    tables: Literal["shared", "untied"] = "shared"  # of the encoder, the decoder and the output
    # `vectors` are cross-lingual. `monolingual` are the same before they are mapped.
    table_start: Literal["vectors", "monolingual", "normal", "xavier"] = "vectors"
    frozen: bool = False  # The encoder's and the decoder's table keep their start.
    gate: bool = False  # mixes each of their rows with one of a learned table
    weight_norm: bool = False  # gives all rows one learned length
    private_layers: Count = 0  # a language's own: the encoder's lowest, the decoder's highest
    private_attention_output: bool = False  # cross-attention's last matrix, as in MASS
    private_decoder: bool = False  # all of its layers

    @property
    def starts_from_vectors(self) -> bool:
        return self.table_start in ("vectors", "monolingual")

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise UserError(f"model.heads ({self.heads}) must divide model.width ({self.width})")
        if self.private_layers > self.layers:
            raise UserError(
                f"model.private_layers ({self.private_layers}) cannot exceed "
                f"model.layers ({self.layers})"
            )


@dataclass(frozen=True)
class NoiseConfig:
    shuffle: Weight = 3.0  # a token moves fewer places than this
    drop: Rate = 0.1
    blank: Rate = 0.1
    unit: Literal["piece", "word"] = "piece"  # what moves, drops or blanks as one


@dataclass(frozen=True)
class DenoisingConfig:
    weight: Schedule = 1.0
    batch_tokens: Positive = 2000  # of each language
    batch_sentences: Count = 0  # in place of batch_tokens, unless 0
    noise: NoiseConfig = field(default_factory=NoiseConfig)
    last_epoch: Count = 0  # After it, denoising and the noise on synthetic sources stop; 0: never.


@dataclass(frozen=True)
class BackTranslationConfig:
    weight: Schedule = 1.0
    batch_tokens: Positive = 2000  # of each language
    batch_sentences: Count = 0  # in place of batch_tokens, unless 0
    # When sources are made: in each step, for the next `ahead` steps, or for the next epoch.
    mode: Literal["live", "online", "batch"] = "live"
    ahead: Positive = 10
    word_by_word: Schedule = 0.0  # share of synthetic sources that come from the lexicon
    noise: NoiseConfig = NoiseConfig(shuffle=0, drop=0, blank=0)  # on synthetic sources


@dataclass(frozen=True)
class RegularizerConfig:
    name: str = "bow"
    weight: Schedule = 1.0  # λ of Eq. 6
    csls_k: Positive = 10  # K of double_cos
    neighbours: Annotated[int, Meta(ge=0, le=100)] = 3  # k of the trick
    refresh: Positive = 200  # steps between searches for those neighbours


@dataclass(frozen=True)
class AdversarialConfig:
    """+AL: a discriminator tells the language from the encoder's states."""

    weight: Schedule = 0.0
    hidden: Annotated[int, Meta(ge=1, le=8192)] = 256
    layers: Annotated[int, Meta(ge=1, le=8)] = 2
    smoothing: Annotated[float, Meta(ge=0, lt=0.5)] = 0.1


@dataclass(frozen=True)
class AgreementConfig:
    """+UBWE agreement between one language's encoder table and the other's decoder table."""

    weight: Schedule = 0.0
    form: Literal["adversarial", "regularization"] = "adversarial"
    pairs: Annotated[int, Meta(ge=1, le=20_000)] = 3000  # regularization: in each direction
    refresh: Positive = 3500  # regularization: steps between searches for the pairs
    hidden: Annotated[int, Meta(ge=1, le=8192)] = 2048  # adversarial: width of D's two layers


@dataclass(frozen=True)
class OptimizerConfig:
    rate: Share = 0.0  # a constant learning rate in place of Vaswani's, unless 0
    scale: Weight = 1.0  # of either
    warmup: Positive = 5000
    cooldown: Share = 0.0  # the last share of the run, in which the rate falls to zero
    beta1: Rate = 0.9
    beta2: Rate = 0.98
    epsilon: Annotated[float, Meta(gt=0, le=1)] = 1e-9
    clip_norm: Annotated[float, Meta(gt=0, le=1e9)] = 5.0


@dataclass(frozen=True)
class PretrainingConfig:
    objective: Literal["mlm", "mass", "mbart"] = "mlm"
    steps: Count = 0  # before translation training; 0 leaves the phase out
    rate: Annotated[float, Meta(gt=0, le=1)] = 0.15  # share of the text that is masked
    span: Annotated[float, Meta(ge=1, le=100)] = 3.5  # mbart: mean words of a masked span
    window: Annotated[int, Meta(ge=4, le=510)] = 256  # mlm, mbart: tokens of an example
    batch_tokens: Positive = 2000  # of each language
    weight: Schedule = 0.0  # of the objective afterwards, beside Eq. 6
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)


@dataclass(frozen=True)
class TrainConfig:
    steps: Positive = 300_000
    most_passes: Weight = 0.0  # over the longer text; shortens the run unless 0
    epochs: Positive = 1  # equal parts of the run
    init: str | None = None  # a run or a model to carry on from
    label_smoothing: Rate = 0.1
    buckets: Annotated[int, Meta(ge=1, le=32)] = 3  # XLA compiles the step once for each
    accumulation: Annotated[int, Meta(ge=1, le=256)] = 1  # parts that a device takes in turn
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # of training's matrix products
    log_every: Positive = 50
    checkpoint_every: Positive = 1000
    validate_every: Positive = 5000
    select: Literal["round_trip", "dev"] = "round_trip"  # the BLEU that picks the best model


@dataclass(frozen=True)
class SearchConfig:
    beam: Annotated[int, Meta(ge=1, le=MOST_BEAMS)] = 4
    length_penalty: Annotated[float, Meta(ge=0, le=10)] = 1.0


@dataclass(frozen=True)
class Config:
    pair: str = "de-en"
    seed: Count = 1
    data: DataOptions = field(default_factory=DataOptions)
    text: TextOptions = field(default_factory=TextOptions)
    lexicon: LexiconOptions = field(default_factory=LexiconOptions)
    model: ModelConfig = field(default_factory=ModelConfig)
    pretraining: PretrainingConfig = field(default_factory=PretrainingConfig)
    denoising: DenoisingConfig = field(default_factory=DenoisingConfig)
    back_translation: BackTranslationConfig = field(default_factory=BackTranslationConfig)
    reg: RegularizerConfig = field(default_factory=RegularizerConfig)
    adversarial: AdversarialConfig = field(default_factory=AdversarialConfig)
    agreement: AgreementConfig = field(default_factory=AgreementConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    search: SearchConfig = field(default_factory=SearchConfig)

    def __post_init__(self) -> None:
        if not regex.fullmatch(r"\w{1,40}-\w{1,40}", self.pair) or len(set(self.languages)) < 2:
            raise UserError(f"the pair {self.pair!r} must be two different labels, as in de-en")
        for key in SCHEDULES:
            schedule = self.schedule(key)
            shares = [share for share, _ in schedule] if isinstance(schedule, tuple) else []
            if shares != sorted(shares):
                raise UserError(f"{key}: list the corners from the start to the end")

    def schedule(self, key: str) -> Schedule:
        return operator.attrgetter(key)(self)

    def uses(self, key: str) -> bool:
        """Whether that schedule ever leaves 0."""
        return not is_always_zero(self.schedule(key))

    @property
    def languages(self) -> list[str]:
        """Sorted, since a model translates both ways: de-en and en-de are the same run."""
        return sorted(self.pair.split("-"))
