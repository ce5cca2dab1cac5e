"""Keys that are each valid, but not together."""

from collections.abc import Collection, Iterator

from unmt_tf.config.regularizers import REGULARIZERS
from unmt_tf.config.schema import Config


def contradictions(config: Config) -> Iterator[str]:
    """Each is a line with the reason and the fix."""
    yield from _of_embeddings(config)
    yield from _of_objectives(config)
    if config.train.packing and config.train.buckets > 1:
        yield "train.packing takes the place of buckets: set train.buckets=1, or train.packing=0"
    if config.lexicon.method == "teacher":
        yield from _of_teacher(config)
    for key in ("categories", "copy_names"):
        if getattr(config.text, key) and config.text.vocabulary == "pieces":
            yield f"text.vocabulary=pieces copies rare words through already: set text.{key}=false"


def _of_embeddings(config: Config) -> Iterator[str]:
    model, data = config.model, config.data
    is_given = {
        "--init": config.train.init is not None,
        "--pretrained": data.pretrained is not None,
        "--vectors": bool(data.vectors),
    }
    given = [flag for flag in is_given if is_given[flag]]
    if len(given) > 1:
        yield f"{' and '.join(given)} each initialize the embeddings: give only one"
    if data.dictionary and is_given["--init"]:
        yield "--init keeps the model's lexicon: drop --dictionary, or translate with --glossary"
    if data.encoder and is_given["--init"]:
        yield "--init keeps the model's lexicon: drop --encoder"
    if model.starts_from_vectors or is_given["--init"] or is_given["--pretrained"]:
        return
    is_set = {"--vectors": data.vectors, "model.gate": model.gate, "model.frozen": model.frozen}
    for name in is_set:
        if is_set[name]:
            yield (
                f"{name} needs embeddings that start from pre-trained vectors, and "
                f"model.embedding_init={model.embedding_init} is random: "
                "set it to vectors or monolingual"
            )


def _of_teacher(config: Config) -> Iterator[str]:
    is_set = {
        "--vectors": config.data.vectors,
        "--pretrained": config.data.pretrained,
        f"text.vocabulary={config.text.vocabulary}": config.text.vocabulary != "pieces",
        "text.max_lines": config.text.max_lines,
        "model.embedding_init=monolingual": config.model.embedding_init == "monolingual",
    }
    for name in is_set:
        if is_set[name]:
            yield f"lexicon.method=teacher has its own words, sentences and vectors: drop {name}"


def _of_objectives(config: Config) -> Iterator[str]:
    epochs, last_epoch = config.train.epochs, config.denoising.last_epoch
    objectives = ("denoising", "back_translation", "pretraining")
    if not (config.is_supervised or any(config.uses(f"{name}.weight") for name in objectives)):
        yield "denoising.weight and back_translation.weight are both 0: raise one"
    if config.back_translation.mode == "batch" and epochs == 1:
        yield "back_translation.mode=batch retranslates between epochs: raise train.epochs above 1"
    if last_epoch >= epochs:
        yield f"no epoch follows denoising.last_epoch={last_epoch}: raise train.epochs above it"
    if last_epoch and not config.uses("back_translation.weight"):
        yield "after denoising.last_epoch nothing would train: raise back_translation.weight"
    if config.train.minutes and config.pretraining.steps:
        yield "--minutes cannot fit pre-training: set pretraining.steps and train.steps instead"
    variant = config.reg.variant
    names = [name for name, variants in REGULARIZERS.items() if variant in variants]
    if variant != "ours" and config.reg.name not in names:
        yield f"reg.variant={variant} exists only for {', '.join(names)}: choose one"


_SHARES = ("back_translation.word_by_word", "back_translation.noisy")


def config_warnings(config: Config, given: Collection[str]) -> Iterator[str]:
    """`given` has the keys that the user set to something other than the recipe's value."""
    for key in _SHARES:
        schedule = config.schedule(key)
        highest = max(value for _, value in schedule) if isinstance(schedule, tuple) else schedule
        if highest > 1:
            yield f"{key} is a share from 0 to 1, so {highest:g} acts as 1: all the sources"
    train = config.train
    if train.accumulation > 1 and (train.packing or train.sampled_softmax):
        yield (
            "each micro-batch has its own packed rows and softmax sample, so the update differs "
            "from the whole batch's, unless train.packing=0 and train.sampled_softmax=0"
        )
    for start, reason in _unread(config).items():
        for key in given:
            if key.startswith(start) and key != "lexicon.method":
                yield f"{key} has no effect, since {reason}"


def _unread(config: Config) -> dict[str, str]:
    """Why the run does not read a key or a section, by the start of its name."""
    reasons: dict[str, str] = {}
    if config.train.init is not None:
        sections = ("text.", "lexicon.", "teacher.")
        reasons |= dict.fromkeys(sections, "--init keeps the model's vocabulary and lexicon")
    else:
        section = "lexicon." if config.lexicon.method == "teacher" else "teacher."
        reasons[section] = f"lexicon.method={config.lexicon.method}"
    if not config.data.parallel:
        reasons["parallel."] = "no --parallel text is given"
    optimizers = {
        "optimizer": config.optimizer,
        "pretraining.optimizer": config.pretraining.optimizer,
    }
    for name, optimizer in optimizers.items():
        if optimizer.rate:
            reasons[f"{name}.warmup"] = f"{name}.rate={optimizer.rate:g} takes its place"
    batch_sentences = {
        "denoising": config.denoising.batch_sentences,
        "back_translation": config.back_translation.batch_sentences,
    }
    for name, sentences in batch_sentences.items():
        if sentences:
            reasons[f"{name}.batch_tokens"] = f"{name}.batch_sentences={sentences} takes its place"
    if (mode := config.back_translation.mode) != "online":
        reasons["back_translation.ahead"] = f"back_translation.mode={mode}"
    return reasons
