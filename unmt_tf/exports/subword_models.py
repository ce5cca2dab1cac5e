"""Removes what a SentencePiece model remembers of the machine that trained it."""

from pathlib import Path

from sentencepiece import sentencepiece_model_pb2

from data_prep.vocabulary.joint_codec import JointVocabulary, is_joint
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.subwords import SentencePieces


def save_without_paths(pipeline: TextPipeline, folder: Path) -> None:
    """Saves a pipeline into `folder`, with no file name in its SentencePiece models."""
    pipeline.save(folder)
    if is_joint(folder) and not isinstance(JointVocabulary.load(folder).splitter, SentencePieces):
        return  # Its model file is empty, or a list of BPE merges.
    for path in folder.glob("*.model"):
        path.write_bytes(without_paths(path.read_bytes()))


def without_paths(model: bytes) -> bytes:
    """Returns a serialized SentencePiece model that splits text alike, but names no file.

    The trainer records the paths that it read, which can include the user's name. It has already
    compiled the normalisation rules into the model, so their file is not needed.
    """
    proto = sentencepiece_model_pb2.ModelProto.FromString(model)  # type: ignore[attr-defined]
    proto.trainer_spec.ClearField("input")
    proto.trainer_spec.ClearField("model_prefix")
    proto.normalizer_spec.ClearField("normalization_rule_tsv")
    return proto.SerializeToString()
