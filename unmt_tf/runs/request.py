"""What a user asks for, by flags or from Python, and the config and run folder that follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from unmt_tf.config.compose import compose
from unmt_tf.config.schema import Config
from unmt_tf.runs.folder import RUNS
from unmt_tf.runs.plan import inheritance


@dataclass(frozen=True)
class Request:
    recipe: str
    size: str | None
    reg: str | None
    values: Mapping[str, Any]  # by config key
    assignments: Sequence[str] = ()

    @property
    def resolved_size(self) -> str:
        return self.size or ("paper" if self.values.get("data.corpus") == "wmt" else "small")

    def config(self, inherited: dict[str, Any] | None = None) -> Config:
        values = {**(inherited or {}), **self.values}
        return compose(self.recipe, self.resolved_size, self.reg, values, self.assignments)

    def inheriting_config(self, first: Path | None) -> Config:
        """In the shape of the weights that the run starts from. `first` is those of `--init`."""
        inherited = inheritance(self.config(), first)
        config = self.config(inherited.suggested | inherited.required)
        inherited.check(config)
        return config

    def default_run(self) -> Path:
        config = self.config()
        corpus = "own" if config.data.mono else config.data.corpus or "demo"
        parts = [
            corpus,
            *config.languages,
            Path(self.recipe).stem,
            self.resolved_size,
            config.reg.name,
        ]
        parts += [str(config.seed)] + ["continued"] * (config.train.init is not None)
        return RUNS / "-".join(parts + ["pretrained"] * (config.data.pretrained is not None))
