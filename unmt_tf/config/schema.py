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
    "back_translation.noisy",
    "reg.weight",
    "pretraining.weight",
    "adversarial.weight",
    "agreement.weight",
    "optimizer.scale",
)
MOST_BEAMS = 64


def is_always_zero(schedule: Schedule) -> bool:
    return not any(value for _, value in schedule) if isinstance(schedule, tuple) else not schedule


@dataclass(frozen=True)
class ModelConfig:
    width: Annotated[int, Meta(ge=2, le=8192, multiple_of=2)] = 128  # d, of embeddings and states
    layers: Annotated[int, Meta(ge=1, le=64)] = 2  # in the encoder, and again in the decoder
    heads: Positive = 4  # of attention; they must divide the width
    feed_forward: Annotated[int, Meta(ge=1, le=65536)] = 512  # hidden width in each block
    dropout: Rate = 0.1  # on embeddings and on each part's output
    attention_dropout: Rate = 0.0  # on attention weights
    norm: Literal["pre", "post"] = "pre"  # before each part of a block, or after its sum
    norm_epsilon: Annotated[float, Meta(gt=0, le=1)] = 1e-5  # of every layer norm
    activation: Literal["relu", "gelu"] = "relu"  # in the feed-forward layers
    positions: Literal["sinusoids", "learned"] = "sinusoids"  # fixed, or a table of 512
    scale_embeddings: bool = True  # multiplies embeddings by √width
    embedding_norm: bool = False  # a layer norm before the first block
    # what names the language: a token that opens the target, one that opens the source too, or
    # an embedding added at every position, with END opening both
    language: Literal["target_token", "tokens", "embedding"] = "target_token"
    # one for the encoder, the decoder and the output, or three
    tables: Literal["shared", "untied"] = "shared"
    # cross-lingual vectors, the same before they are mapped, or one of two random starts
    table_start: Literal["vectors", "monolingual", "normal", "xavier"] = "vectors"
    frozen: bool = False  # the encoder's and the decoder's table keep their start
    gate: bool = False  # mixes each row of those tables with one of a learned table
    weight_norm: bool = False  # gives all rows of those tables one learned length
    private_layers: Count = 0  # a language's own: the encoder's lowest, the decoder's highest
    # each language's own: cross-attention's last matrix, as in MASS
    private_attention_output: bool = False
    private_decoder: bool = False  # each language has all of the decoder's layers to itself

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
    shuffle: Weight = 3.0  # a unit moves fewer places than this
    drop: Rate = 0.1  # chance that a unit is left out
    blank: Rate = 0.1  # chance that a unit is hidden
    unit: Literal["piece", "word"] = "piece"  # what moves, drops or blanks as one


@dataclass(frozen=True)
class DenoisingConfig:
    weight: Schedule = 1.0  # schedule of Eq. 1
    batch_tokens: Positive = 2000  # of each language, over all devices
    batch_sentences: Count = 0  # in place of batch_tokens, unless 0
    noise: NoiseConfig = field(default_factory=NoiseConfig)
    last_epoch: Count = 0  # after it, denoising and the noise on synthetic sources stop; 0: never


@dataclass(frozen=True)
class BackTranslationConfig:
    weight: Schedule = 1.0  # schedule of Eq. 2
    batch_tokens: Positive = 2000  # of each language, over all devices
    batch_sentences: Count = 0  # in place of batch_tokens, unless 0
    # when sources are made: in each step, for the next `ahead` steps, or for the next epoch
    mode: Literal["live", "online", "batch"] = "live"
    ahead: Positive = 10  # online: steps whose sources are made together
    word_by_word: Schedule = 0.0  # schedule of the share of sources that come from the lexicon
    noise: NoiseConfig = NoiseConfig(shuffle=0, drop=0, blank=0)  # on synthetic sources
    noisy: Schedule = 1.0  # schedule of the share of sources that get it, the lexicon's first


@dataclass(frozen=True)
class RegularizerConfig:
    name: str = "bow"  # as `--reg`
    weight: Schedule = 1.0  # schedule of λ in Eq. 6
    # of the equations: ours, as they are printed, or as in fragments of the first author's code
    reading: Literal["ours", "literal", "fragment"] = "ours"
    csls_k: Positive = 10  # K of double_cos
    neighbours: Annotated[int, Meta(ge=0, le=100)] = 3  # k of the trick
    refresh: Positive = 200  # steps between searches for the trick's neighbours


@dataclass(frozen=True)
class AdversarialConfig:
    """+AL: a discriminator tells the language from the encoder's states."""

    weight: Schedule = 0.0  # schedule of +AL
    hidden: Annotated[int, Meta(ge=1, le=8192)] = 256  # width of the discriminator's layers
    layers: Annotated[int, Meta(ge=1, le=8)] = 2  # hidden ones of the discriminator
    smoothing: Annotated[float, Meta(ge=0, lt=0.5)] = 0.1  # of its labels


@dataclass(frozen=True)
class AgreementConfig:
    """+UBWE agreement between one language's encoder table and the other's decoder table."""

    weight: Schedule = 0.0  # schedule of +UBWE agreement
    form: Literal["adversarial", "regularization"] = "adversarial"  # which of Sun et al.'s two
    pairs: Annotated[int, Meta(ge=1, le=20_000)] = 3000  # regularization: in each direction
    refresh: Positive = 3500  # regularization: steps between searches for the pairs
    hidden: Annotated[int, Meta(ge=1, le=8192)] = 2048  # adversarial: width of D's two layers


@dataclass(frozen=True)
class OptimizerConfig:
    rate: Share = 0.0  # a constant learning rate in place of Vaswani's, unless 0
    scale: Schedule = 1.0  # schedule of a factor on the learning rate
    warmup: Positive = 5000  # steps of Vaswani's warm-up; at most a fifth of the run
    cooldown: Share = 0.0  # the last share of the run, in which the rate falls to zero
    beta1: Rate = 0.9  # Adam's
    beta2: Rate = 0.98  # Adam's
    epsilon: Annotated[float, Meta(gt=0, le=1)] = 1e-9  # Adam's
    # the blocks' matrices move by Muon, with this multiple of the rate; 0 leaves them to Adam
    muon: Annotated[float, Meta(ge=0, le=100)] = 0.0
    clip_norm: Annotated[float, Meta(gt=0, le=1e9)] = 5.0  # of the whole gradient


@dataclass(frozen=True)
class PretrainingConfig:
    objective: Literal["mlm", "mass", "mbart"] = "mlm"  # XLM's, MASS's or mBART's
    steps: Count = 0  # before translation training; 0 leaves the phase out
    rate: Annotated[float, Meta(gt=0, le=1)] = 0.15  # share of the text that is masked
    span: Annotated[float, Meta(ge=1, le=100)] = 3.5  # mbart: mean words of a masked span
    window: Annotated[int, Meta(ge=4, le=510)] = 256  # mlm, mbart: tokens of an example
    batch_tokens: Positive = 2000  # of each language
    weight: Schedule = 0.0  # schedule of the objective afterwards, beside Eq. 6
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)


@dataclass(frozen=True)
class TrainConfig:
    steps: Positive = 300_000  # of translation training; schedules shrink with it
    most_passes: Weight = 0.0  # over the longer text; shortens the run unless 0
    epochs: Positive = 1  # equal parts of the run
    init: str | None = None  # a run or a model to carry on from
    label_smoothing: Rate = 0.1  # of every cross-entropy over tokens
    # of sentence lengths; XLA compiles the step once for each
    buckets: Annotated[int, Meta(ge=1, le=32)] = 3
    accumulation: Annotated[int, Meta(ge=1, le=256)] = 1  # parts that a device takes in turn
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # of training's matrix products
    log_every: Positive = 50  # steps
    checkpoint_every: Positive = 1000  # steps
    # the newest ones; a damaged checkpoint falls back to the one before it
    checkpoints_kept: Annotated[int, Meta(ge=2, le=2**31)] = 2
    validate_every: Positive = 5000  # steps
    select: Literal["round_trip", "dev"] = "round_trip"  # the BLEU that picks the best model


@dataclass(frozen=True)
class SearchConfig:
    beam: Annotated[int, Meta(ge=1, le=MOST_BEAMS)] = 4  # hypotheses kept; 1 is greedy
    # a log-probability is divided by the length to this power
    length_penalty: Annotated[float, Meta(ge=0, le=10)] = 1.0


@dataclass(frozen=True)
class Config:
    pair: str = "de-en"  # two language labels, in either order
    seed: Count = 1  # of the weights, batches and noise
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
