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
)
MOST_BEAMS = 64


@dataclass(frozen=True)
class ModelConfig:
    width: Annotated[int, Meta(ge=2, le=8192, multiple_of=2)] = 128
    layers: Annotated[int, Meta(ge=1, le=64)] = 2  # in the encoder, and again in the decoder
    heads: Positive = 4
    feed_forward: Annotated[int, Meta(ge=1, le=65536)] = 512
    dropout: Rate = 0.1

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise UserError(f"model.heads ({self.heads}) must divide model.width ({self.width})")


@dataclass(frozen=True)
class NoiseConfig:
    shuffle: Weight = 3.0  # a token moves fewer places than this
    drop: Rate = 0.1
    blank: Rate = 0.1


@dataclass(frozen=True)
class DenoisingConfig:
    weight: Schedule = 1.0
    batch_tokens: Positive = 2000  # of each language
    noise: NoiseConfig = field(default_factory=NoiseConfig)


@dataclass(frozen=True)
class BackTranslationConfig:
    weight: Schedule = 1.0
    batch_tokens: Positive = 2000  # of each language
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
class OptimizerConfig:
    scale: Weight = 1.0  # of Vaswani's learning rate
    warmup: Positive = 5000
    cooldown: Share = 0.0  # the last share of the run, in which the rate falls to zero
    beta1: Rate = 0.9
    beta2: Rate = 0.98
    epsilon: Annotated[float, Meta(gt=0, le=1)] = 1e-9
    clip_norm: Annotated[float, Meta(gt=0, le=1e9)] = 5.0


@dataclass(frozen=True)
class TrainConfig:
    steps: Positive = 300_000
    most_passes: Weight = 0.0  # over the longer text; shortens the run unless 0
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
    denoising: DenoisingConfig = field(default_factory=DenoisingConfig)
    back_translation: BackTranslationConfig = field(default_factory=BackTranslationConfig)
    reg: RegularizerConfig = field(default_factory=RegularizerConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
    search: SearchConfig = field(default_factory=SearchConfig)

    def __post_init__(self) -> None:
        if not regex.fullmatch(r"\w{1,40}-\w{1,40}", self.pair) or len(set(self.languages)) < 2:
            raise UserError(f"the pair {self.pair!r} must be two different labels, as in de-en")
        if self.train.init is not None and self.data.vectors:
            raise UserError("--init and --vectors both start the embeddings: give one or the other")
        for key in SCHEDULES:
            schedule = self.schedule(key)
            shares = [share for share, _ in schedule] if isinstance(schedule, tuple) else []
            if shares != sorted(shares):
                raise UserError(f"{key}: list the corners from the start to the end")

    def schedule(self, key: str) -> Schedule:
        return operator.attrgetter(key)(self)

    @property
    def languages(self) -> list[str]:
        """Sorted, since a model translates both ways: de-en and en-de are the same run."""
        return sorted(self.pair.split("-"))
