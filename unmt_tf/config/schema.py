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
RECIPE_VERSION = 2


@dataclass(frozen=True)
class ModelConfig:
    width: Annotated[int, Meta(ge=2, le=8192, multiple_of=2)] = key(
        128, "d, the width of embeddings and states"
    )
    layers: Annotated[int, Meta(ge=1, le=64)] = key(2, "in the encoder, and again in the decoder")
    heads: Positive = key(4, "of attention; they must divide the width")
    feed_forward: Annotated[int, Meta(ge=1, le=65536)] = key(
        512, "the hidden width of the feed-forward layers"
    )
    dropout: Rate = key(0.1, "on embeddings and on each sublayer's output")
    attention_dropout: Rate = key(0.0, "on attention weights")
    norm: Literal["pre", "post"] = key("pre", "layer norm before each sublayer, or after its sum")
    norm_epsilon: Epsilon = key(1e-5, "of every layer norm")
    activation: Literal["relu", "gelu"] = key("relu", "in the feed-forward layers")
    positions: Literal["sinusoids", "learned"] = key(
        "sinusoids", "fixed position encodings, or 512 learned ones"
    )
    scale_embeddings: bool = key(True, "multiplies embeddings by √width")
    embedding_norm: bool = key(False, "a layer norm before the first block")
    language: Literal["target_token", "tokens", "embedding"] = key(
        "target_token",
        "what names the language: the target's BOS token, a BOS token on the source too, or an "
        "embedding added at every position, with EOS opening both",
    )
    embeddings: Literal["shared", "untied"] = key(
        "shared", "one embedding matrix for the encoder, the decoder and the output, or three"
    )
    embedding_init: Literal["vectors", "monolingual", "normal", "xavier"] = key(
        "vectors", "cross-lingual word vectors, the same before they are mapped, or random"
    )
    frozen: bool = key(False, "the encoder's and the decoder's embeddings are not trained")
    gate: bool = key(False, "a gate mixes those embeddings with ones learned from scratch")
    weight_norm: bool = key(False, "gives all of those embeddings one learned length")
    language_specific_layers: Count = key(
        0, "layers that the languages do not share: the encoder's lowest, the decoder's highest"
    )
    language_specific_attention_output: bool = key(
        False, "the languages do not share cross-attention's output matrix, as in MASS"
    )
    language_specific_decoder: bool = key(False, "the languages share none of the decoder's layers")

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
    shuffle: Weight = key(3.0, "a unit moves fewer positions than this")
    drop: Rate = key(0.1, "the probability that a unit is left out")
    blank: Rate = key(0.1, "the probability that a unit is masked")
    unit: Literal["piece", "word"] = key("piece", "noise acts on subwords, or on whole words")


@dataclass(frozen=True)
class DenoisingConfig:
    weight: Schedule = key(1.0, "schedule of the weight of Eq. 1")
    batch_tokens: Positive = key(2000, "of each language, over all devices")
    batch_sentences: Count = key(0, "in place of batch_tokens, unless 0")
    noise: NoiseConfig = NoiseConfig()
    last_epoch: Count = key(
        0, "after this epoch, denoising and the noise on synthetic sources stop; 0: never"
    )


@dataclass(frozen=True)
class BackTranslationConfig:
    weight: Schedule = key(1.0, "schedule of the weight of Eq. 2")
    batch_tokens: Positive = key(2000, "of each language, over all devices")
    batch_sentences: Count = key(0, "in place of batch_tokens, unless 0")
    mode: Literal["live", "online", "batch"] = key(
        "live",
        "when the model back-translates: inside each step, for the next `ahead` steps, or for the "
        "next epoch",
    )
    ahead: Positive = key(10, "online: the steps whose synthetic sources are made together")
    word_by_word: Schedule = key(
        0.0,
        "schedule of the share of synthetic sources that are sampled from the initial lexicon, "
        "with any phrases and insertions, and not made by the model",
    )
    noise: NoiseConfig = NoiseConfig(shuffle=0, drop=0, blank=0)
    noisy: Schedule = key(
        1.0,
        "schedule of the share of synthetic sources that get that noise, the lexicon's first",
    )


@dataclass(frozen=True)
class ParallelConfig:
    """The supervised objective, which only a run with `data.parallel` has."""

    weight: Schedule = key(1.0, "schedule of the weight of a token of --parallel, against Eq. 2's")
    passes: Annotated[float, Meta(gt=0, le=1e6)] = key(
        15.0, "over those sentences in the run, in batches no larger than back-translation's"
    )


@dataclass(frozen=True)
class RegularizerConfig:
    name: str = key("bow", "as `--reg`")
    weight: Schedule = key(1.0, "schedule of λ in Eq. 6")
    variant: Literal["ours", "literal", "fragment"] = key(
        "ours", "the equations as we read them, as printed, or as in the first author's code"
    )
    csls_k: Positive = key(10, "K of double_cos in Algorithm 1")
    neighbours: Annotated[int, Meta(ge=0, le=100)] = key(3, "k of the paper's neighbour trick")
    refresh: Positive = key(200, "steps between searches for those neighbours")


@dataclass(frozen=True)
class AdversarialConfig:
    """+AL: a discriminator tells the language from the encoder's states."""

    weight: Schedule = key(0.0, "schedule of the weight of Table 1's +AL")
    hidden: Annotated[int, Meta(ge=1, le=8192)] = key(256, "width of the discriminator's layers")
    layers: Annotated[int, Meta(ge=1, le=8)] = key(2, "hidden layers of the discriminator")
    smoothing: Annotated[float, Meta(ge=0, lt=0.5)] = key(0.1, "of the discriminator's labels")


@dataclass(frozen=True)
class AgreementConfig:
    """+UBWE agreement between one language's encoder embeddings and the other's in the decoder."""

    weight: Schedule = key(0.0, "schedule of the weight of Table 1's +UBWE agreement")
    form: Literal["adversarial", "regularization"] = key(
        "adversarial", "which of Sun et al.'s two forms"
    )
    pairs: Annotated[int, Meta(ge=1, le=20_000)] = key(
        3000, "regularization: word pairs in each direction"
    )
    refresh: Positive = key(3500, "regularization: steps between searches for the pairs")
    hidden: Annotated[int, Meta(ge=1, le=8192)] = key(
        2048, "adversarial: width of the discriminator's two layers"
    )


@dataclass(frozen=True)
class OptimizerConfig:
    rate: Share = key(0.0, "a constant learning rate in place of Vaswani's schedule, unless 0")
    scale: Schedule = key(1.0, "schedule of a factor on the learning rate")
    warmup: Positive = key(5000, "steps of Vaswani's warm-up; at most a fifth of the run")
    cooldown: Share = key(0.0, "the last share of the run, in which the rate falls to zero")
    beta1: Rate = key(0.9, "Adam's")
    beta2: Rate = key(0.98, "Adam's")
    epsilon: Epsilon = key(1e-9, "Adam's")
    muon: Annotated[float, Meta(ge=0, le=100)] = key(
        0.0, "Muon updates the blocks' matrices, at this multiple of the rate; 0: Adam does"
    )
    clip_norm: Annotated[float, Meta(gt=0, le=1e9)] = key(
        5.0, "of the whole gradient, with that of any discriminators clipped apart"
    )


@dataclass(frozen=True)
class PretrainingConfig:
    objective: Literal["mlm", "mass", "mbart"] = key("mlm", "XLM's, MASS's or mBART's")
    steps: Count = key(0, "before translation training; 0 leaves the phase out")
    rate: Annotated[float, Meta(gt=0, le=1)] = key(0.15, "the masking rate: a share of the text")
    span: Annotated[float, Meta(ge=1, le=100)] = key(3.5, "mbart: mean words of a masked span")
    window: Annotated[int, Meta(ge=4, le=510)] = key(256, "mlm, mbart: tokens of an example")
    batch_tokens: Positive = key(2000, "of each language")
    weight: Schedule = key(0.0, "schedule of the objective's weight afterwards, beside Eq. 6")
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)


@dataclass(frozen=True)
class TrainConfig:
    steps: Positive = key(300_000, "of translation training; schedules shrink with it")
    max_passes: Weight = key(0.0, "over the longer text; shortens the run unless 0")
    minutes: Weight = key(0.0, "for the whole run on this machine; sets `steps`, unless 0")
    epochs: Positive = key(1, "equal parts of the run, however much text each takes")
    init: str | None = key(None, "a run or a model to carry on from")
    label_smoothing: Rate = key(0.1, "of every cross-entropy over tokens")
    buckets: Annotated[int, Meta(ge=1, le=32)] = key(
        3, "of sentence lengths; XLA compiles the step once for each"
    )
    packing: Annotated[int, Meta(ge=0, le=1024)] = key(
        0, "about this many target tokens share a row, in place of padding; 0: one sentence a row"
    )
    sampled_softmax: Count = key(
        0, "tokens of each language over which a step normalises, its targets first; 0: all"
    )
    accumulation: Annotated[int, Meta(ge=1, le=256)] = key(
        1, "micro-batches over which a device accumulates its gradient"
    )
    precision: Literal["auto", "float32", "bfloat16"] = key("auto", "of training's matrix products")
    log_every: Positive = key(50, "steps")
    checkpoint_every: Positive = key(1000, "steps")
    checkpoints_kept: Annotated[int, Meta(ge=2, le=2**31)] = key(
        2, "the newest ones; a damaged checkpoint falls back to the one before it"
    )
    validate_every: Positive = key(5000, "steps")
    select: Literal["round_trip", "dev"] = key("round_trip", "the BLEU that picks the best model")


@dataclass(frozen=True)
class SearchConfig:
    beam: Annotated[int, Meta(ge=1, le=MAX_BEAM)] = key(4, "hypotheses kept; 1 is greedy")
    length_penalty: Annotated[float, Meta(ge=0, le=10)] = key(
        1.0, "a log-probability is divided by the length to this power"
    )


@dataclass(frozen=True)
class Config:
    pair: str = key("de-en", "two language labels, in either order")
    seed: Count = key(1, "of the weights, batches and noise")
    recipe_version: Annotated[int, Meta(ge=1, le=RECIPE_VERSION)] = key(
        RECIPE_VERSION, "of the built-in recipes; 1 gives them as release 0.1 had them"
    )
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
        """`name` is one of SCHEDULES."""
        return operator.attrgetter(name)(self)

    def uses(self, name: str) -> bool:
        """Whether that schedule ever leaves 0."""
        schedule = self.schedule(name)
        if isinstance(schedule, tuple):
            return any(value for _, value in schedule)
        return schedule > 0

    @property
    def is_supervised(self) -> bool:
        """Whether the model trains on parallel sentences."""
        return bool(self.data.parallel) and self.uses("parallel.weight")

    def with_steps(self, steps: int) -> "Config":
        return replace(self, train=replace(self.train, steps=steps))

    @property
    def languages(self) -> list[str]:
        """Sorted, since a model translates both ways: de-en and en-de are the same run."""
        return sorted(self.pair.split("-"))
