"""All the variables that training changes, which are what a checkpoint stores."""

from collections.abc import Mapping

import keras

from unmt_tf.config.schema import OptimizerConfig
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Head
from unmt_tf.training.optimizers import Adam, Muon


class State(keras.Model):
    """Holds the model, the objectives' heads and the optimizers.

    Keras stores weights under these attributes' names, so renaming one breaks old checkpoints.
    """

    def __init__(
        self, config: OptimizerConfig, model: Transformer, heads: Mapping[str, Head]
    ) -> None:
        """Creates the optimizers for `model` and for `heads`, which are by objective name."""
        super().__init__()
        self.model = model
        self.regularizer = heads.get("back_translation")
        self.other_heads = [head for name, head in heads.items() if name != "back_translation"]
        self._muon_ids = frozenset(map(id, model.block_matrices() if config.muon else []))
        self.adam = Adam(config, self.adam_variables())
        self.muon = Muon(config.muon, self.muon_variables()) if config.muon else None
        self.built = True

    def muon_variables(self) -> list[keras.Variable]:
        """Returns the variables that Muon updates: the blocks' matrices, or none if it is off."""
        return [v for v in self.trainable_variables if id(v) in self._muon_ids]

    def adam_variables(self) -> list[keras.Variable]:
        """Returns the variables that Adam updates: all that Muon does not."""
        return [v for v in self.trainable_variables if id(v) not in self._muon_ids]

    def adversary_variables(self) -> list[keras.Variable]:
        """Returns the discriminators' variables, which are trained by losses of their own."""
        heads = [head for head in (self.regularizer, *self.other_heads) if head is not None]
        ids = {id(variable) for head in heads for variable in head.adversary_variables}
        return [v for v in self.trainable_variables if id(v) in ids]

    def main_variables(self) -> list[keras.Variable]:
        """Returns all trainable variables except the discriminators'."""
        ids = set(map(id, self.adversary_variables()))
        return [v for v in self.trainable_variables if id(v) not in ids]
