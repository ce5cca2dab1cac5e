import ast

from tests.support import shell
from tests.support.base import ROOT, TestCase
from unmt_tf.cli import COMMANDS

# A module imports only from its own rank or an earlier one.
RANKS = [
    ["data_prep", "data_prep.common"],
    ["data_prep.tokenization"],
    ["data_prep.cleaning", "data_prep.vocabulary"],
    ["data_prep.pretrained"],
    ["data_prep.corpora"],
    ["data_prep.lexicon"],
    ["data_prep.synthetic"],
    ["data_prep.stages"],
    ["unmt_tf", "unmt_tf.config", "unmt_tf.evaluation"],
    ["unmt_tf.storage"],
    ["tensorflow", "tensorflow_text", "keras"],
    ["unmt_tf.model"],
    ["unmt_tf.regularizers", "unmt_tf.search"],
    ["unmt_tf.translation"],
    ["unmt_tf.training", "unmt_tf.exports", "unmt_tf.serving"],
    ["unmt_tf.experiments"],
    ["unmt_tf.api"],
    ["unmt_tf.cli"],
    ["unmt_tf.__main__", *(f"unmt_tf.{command.module}" for command in COMMANDS.values())],
]
RANK = {name: rank for rank, names in enumerate(RANKS) for name in names}

# These import TensorFlow only inside a function, if at all.
WITHOUT_TENSORFLOW = (
    "data_prep",
    "unmt_tf.config",
    "unmt_tf.storage",
    "unmt_tf.evaluation",
    "unmt_tf.experiments.grid",
    "unmt_tf.experiments.table_page",
    "unmt_tf.api",
    "unmt_tf.cli",
    "unmt_tf.translation.translator",
    "unmt_tf.translation.ctranslate_backend",
    "unmt_tf.translation.documents",
    "unmt_tf.serving",
)

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("data_prep", "unmt_tf")
    for path in (ROOT / package).rglob("*.py")
}


def unit(module):
    parts = module.split(".")
    return ".".join(parts[:2]) if parts[0] in ("data_prep", "unmt_tf") else parts[0]


def imports(path):
    """Also those inside functions."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


class LayoutTest(TestCase):
    def test_imports_only_point_to_earlier_layers(self):
        found = {
            (unit(module), unit(imported))
            for module, path in MODULES.items()
            for imported in imports(path)
        }
        self.assertIn(("unmt_tf.cli", "unmt_tf.api"), found)
        self.assertEmpty([(user, used) for user, used in found if RANK[user] < RANK.get(used, 0)])

    def test_all_that_answers_at_once_is_imported_without_tensorflow(self):
        modules = [module for module in MODULES if module.startswith(WITHOUT_TENSORFLOW)]
        self.assertContainsSubset(WITHOUT_TENSORFLOW, modules)
        code = f"import {', '.join(modules)}"
        shell.python(code, self.folder, without=("tensorflow", "tensorflow_text", "keras"))
