import ast
import re

from tests.base import ROOT, TestCase
from unmt_tf.__main__ import COMMANDS

# A module imports only from its own rank or an earlier one.
RANKS = [
    ["data_prep.errors", "data_prep.files", "data_prep.options", "data_prep.store"],
    ["data_prep.text", "data_prep.extras"],
    ["data_prep.corpora", "data_prep.lexicon", "data_prep.pretrained"],
    ["data_prep.stages"],
    ["unmt_tf.config", "unmt_tf.metrics"],
    ["unmt_tf.runs", "unmt_tf.commands", "unmt_tf.tables"],
    ["tensorflow", "tensorflow_text", "keras", "unmt_tf.data"],
    ["unmt_tf.layers", "unmt_tf.search"],
    ["unmt_tf.models"],
    ["unmt_tf.translator", "unmt_tf.evaluation", "unmt_tf.regularizers"],
    ["unmt_tf.objectives"],
    ["unmt_tf.training", "unmt_tf.deploy", "unmt_tf.reporting"],
    [f"unmt_tf.{module}" for module, _ in COMMANDS.values()],
    ["unmt_tf.api", "unmt_tf.__main__"],
]
RANK = {name: rank for rank, names in enumerate(RANKS) for name in names}
ALLOWED = {("unmt_tf.commands", "tensorflow")}  # inside `start_tensorflow`


def unit(module):
    return ".".join(module.split(".")[:2]) if re.match("unmt_tf|data_prep", module) else module


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


class LayoutTest(TestCase):
    def test_imports_only_point_to_earlier_layers(self):
        found = {
            (unit(".".join(path.relative_to(ROOT).with_suffix("").parts)), unit(imported))
            for package in ("data_prep", "unmt_tf")
            for path in (ROOT / package).rglob("*.py")
            for imported in imports(path)
        }
        self.assertIn(("unmt_tf.training", "unmt_tf.objectives"), found)
        wrong = {(own, other) for own, other in found if RANK[own] < RANK.get(other, 0)}
        self.assertEqual(wrong, ALLOWED)
