"""Checks the manual against the product. The tests of the commands run its Python examples."""

import ast
import contextlib
import re
import shlex
import textwrap
from unittest import mock

import yaml
from absl import flags

from tests.support.base import ROOT, TestCase
from tests.support.manual import PAGES, PATHS, blocks, prose
from unmt_tf.cli import COMMANDS, command_module
from unmt_tf.cli.shared_flags import request_from
from unmt_tf.config.files import choices
from unmt_tf.config.keys import defaults, flatten, to_flat
from unmt_tf.config.reference import keys_of, page_of_keys
from unmt_tf.config.regularizers import FILES, REGULARIZERS
from unmt_tf.config.request import Request
from unmt_tf.config.schema import Config
from unmt_tf.storage.migrations import RENAMED_KEYS

# The changelog is left out wherever it must name what no longer exists.
CURRENT_PAGES = [page for page in PAGES if page != "CHANGELOG.md"]
SOURCE_PATH = r"(?:data_prep|unmt_tf|tests|configs|benchmarks|\.ci)/[\w./-]*"


def commands():
    """Yields the name and the flags of each command in a code block or in a table's row."""
    for page in PAGES:
        text = "\n".join(blocks(page) + blocks(page, "console"))
        yield from re.findall(r"(?:unmt-tf |-m unmt_tf[. ])(\w+)([^#>\n]*)", text)
        yield from (("train", row) for row in re.findall(r"\| `(--recipe [^`]+)`", PAGES[page]))


def flags_of(command):
    values = flags.FlagValues()
    command_module(command).define_flags(values)
    return values


def names_defined_in(path):
    """Returns a module's top-level names, and its methods as `Class.method`."""
    names = set()
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.ClassDef):
            methods = [child for child in node.body if isinstance(child, ast.FunctionDef)]
            names |= {node.name, *(f"{node.name}.{method.name}" for method in methods)}
        elif isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Assign):
            names |= set(map(ast.unparse, node.targets))
        elif isinstance(node, ast.AnnAssign):
            names.add(ast.unparse(node.target))
    return names


class ManualTest(TestCase):
    def test_the_page_of_keys_is_current_and_describes_each(self):
        self.assertEqual(PAGES["config.md"], page_of_keys() + "\n")
        self.assertEmpty([key.name for key in keys_of(Config()) if not key.description])

    def test_every_command_has_its_flags_and_every_run_its_config(self):
        self.file("centroid.py", blocks("papers.md", "python")[0])
        self.enterContext(contextlib.chdir(self.folder))
        self.enterContext(mock.patch.dict(REGULARIZERS))
        self.enterContext(mock.patch.dict(FILES))
        found = list(commands())
        self.assertGreater(len(found), 50)
        for name, rest in found:
            values = flags_of(name)
            self.assertContainsSubset(re.findall(r"--(\w+)", rest), list(values), rest)
            if name == "train" and "..." not in rest:
                values(["train", *shlex.split(rest)])
                self.assertIsInstance(request_from(values).config, Config)

    def test_the_flags_in_the_text_are_exactly_those_of_the_commands(self):
        defined = {flag for command in COMMANDS for flag in flags_of(command)}
        in_prose = re.findall(r"[` ]--(\w+)", "".join(map(prose, CURRENT_PAGES)))
        # `--logdir` is TensorBoard's.
        self.assertContainsSubset(in_prose, defined | {"help", "version", "logdir"})
        self.assertContainsSubset(defined, re.findall(r"--(\w+)", "".join(PAGES.values())))

    def test_every_config_key_in_the_text_exists(self):
        keys = set(defaults())
        known = keys | {key.rpartition(".")[0] for key in keys}
        sections = "|".join({key.partition(".")[0] for key in keys if "." in key})
        file_name = r"\w+\.(?:json|safetensors)|\w+\.L\.|weights\.h5"
        pattern = rf"`(?!{file_name})((?:{sections})\.(?!{file_name})[a-z_.]+)[`=]"
        found = re.findall(pattern, "".join(map(prose, CURRENT_PAGES)))
        self.assertGreater(len(found), 100)
        self.assertContainsSubset(found, known)

    def test_every_recipe_file_gives_a_config_with_its_values(self):
        recipes = [text for page in PAGES for text in blocks(page, "yaml") if "base:" in text]
        self.assertNotEmpty(recipes)
        for number, recipe in enumerate(recipes):
            path = self.file(f"{number}.yaml", textwrap.dedent(recipe))
            parallel = {"data.parallel": ["de=pairs.de", "en=pairs.en"]}
            values = to_flat(Request(str(path), reg="none", values=parallel).config)
            written = flatten(yaml.safe_load(path.read_text("utf-8")))
            numbers = {key: value for key, value in written.items() if isinstance(value, int)}
            self.assertDictContainsSubset(numbers, values)

    def test_every_recipe_command_and_page_is_listed(self):
        first_cells = "".join(re.findall(r"(?m)^\|[^|]*", PAGES["training.md"]))
        self.assertContainsSubset(choices("recipe"), re.findall(r"`([\w-]+)`", first_cells))
        self.assertContainsSubset(COMMANDS, re.findall(r"`(\w+)`", prose("reference.md")))
        linked = re.findall(r"\]\((?:docs/)?([\w-]+\.md)\)", PAGES["README.md"])
        self.assertContainsSubset(PAGES, [*linked, "README.md"])

    def test_the_changelog_names_each_key_that_was_renamed_or_removed(self):
        self.assertIn("`recipe_version`", PAGES["CHANGELOG.md"])
        for old, new in RENAMED_KEYS.items():
            self.assertIn(f"| `{old}` | `{new}` |", PAGES["CHANGELOG.md"])

    def test_every_source_path_exists_and_defines_the_names_that_follow_it(self):
        pattern = rf"`({SOURCE_PATH})`(?::((?:,?\s+`[\w.]+`)+))?"
        found = re.findall(pattern, "".join(PAGES.values()))
        self.assertGreater(len(found), 50)
        for path, names in found:
            self.assertTrue((ROOT / path).exists(), path)
            if names:
                defined = names_defined_in(ROOT / path)
                self.assertContainsSubset(re.findall(r"[\w.]+", names), defined, path)

    def test_links_lead_to_a_page_and_its_heading(self):
        for page, text in PAGES.items():
            for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text):
                path = PATHS[page].parent / (target or page)
                self.assertTrue(path.is_file(), (page, target))
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", prose(path.name).lower())
                    names = [
                        re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings
                    ]
                    self.assertIn(anchor, names, page)

    def test_every_python_example_is_on_a_page_whose_examples_are_run(self):
        # test_python_examples.py and test_export.py in tests/commands run these.
        counts = {page: len(found) for page in PAGES if (found := blocks(page, "python"))}
        self.assertEqual(counts, {"reference.md": 2, "papers.md": 1, "translating.md": 2})
