"""Keys that are each valid, but not together."""

from collections.abc import Iterator

from unmt_tf.config.schema import Config

READ_OTHERWISE = {"literal": ("autoencoder", "bow", "gan"), "fragment": ("bow", "naive")}


def contradictions(config: Config) -> Iterator[str]:
    """Each is a line with the reason and the fix."""
    model, data, epochs = config.model, config.data, config.train.epochs
    weights = {"--init": config.train.init, "--pretrained": data.pretrained}
    given = [flag for flag, value in weights.items() if value is not None]
    if len(starts := given + ["--vectors"] * bool(data.vectors)) > 1:
        yield f"{' and '.join(starts)} each start the embeddings: give only one"
    needs = {"--vectors": data.vectors, "model.gate": model.gate, "model.frozen": model.frozen}
    for name, is_set in needs.items():
        if is_set and not (model.starts_from_vectors or given):
            yield (
                f"{name} needs tables that start from pre-trained vectors, and model.table_start="
                f"{model.table_start} is random: set it to vectors or monolingual"
            )
    if not any(
        config.uses(f"{n}.weight") for n in ("denoising", "back_translation", "pretraining")
    ):
        yield "denoising.weight and back_translation.weight are both 0: raise one"
    if config.back_translation.mode == "batch" and epochs == 1:
        yield "back_translation.mode=batch retranslates between epochs: raise train.epochs above 1"
    if (last := config.denoising.last_epoch) >= epochs:
        yield f"no epoch follows denoising.last_epoch={last}: raise train.epochs above it"
    if last and not config.uses("back_translation.weight"):
        yield "after denoising.last_epoch nothing would train: raise back_translation.weight"
    if config.reg.name not in (names := READ_OTHERWISE.get(config.reg.reading, [config.reg.name])):
        yield f"reg.reading={config.reg.reading} exists only for {', '.join(names)}: choose one"
    for key in ("categories", "carry_names"):
        if getattr(config.text, key) and config.text.vocabulary == "pieces":
            yield (
                f"text.vocabulary=pieces has its own way to carry words over: set text.{key}=false"
            )
