"""The manual against the product. The command tests run its Python."""

import importlib
import re
import shlex

from absl import flags

from tests.base import ROOT, TestCase
from tests.manual import PAGES, blocks
from unmt_tf.__main__ import COMMANDS
from unmt_tf.commands.options import define_config_flags, request_from
from unmt_tf.config.reference import described, reference
from unmt_tf.config.schema import Config


def commands():
    for page in PAGES:
        text = "\n".join(blocks(page))
        yield from re.findall(r"(?:unmt-tf |-m unmt_tf\.)(\w+)([^#>\n]*)", text)
        yield from (("train", own) for own in re.findall(r"\| `(--recipe [^`]+)`", PAGES[page]))


class ManualTest(TestCase):
    def test_the_page_of_keys_is_current_and_describes_each(self):
        self.assertEqual(PAGES["config.md"], reference() + "\n")
        self.assertEmpty([key for key, _, meaning, _ in described(Config()) if not meaning])

    def test_every_command_has_its_flags_and_every_run_its_config(self):
        found = list(commands())
        self.assertGreater(len(found), 50)
        for name, rest in found:
            values = flags.FlagValues()
            module = importlib.import_module(f"unmt_tf.{COMMANDS[name][0]}")
            getattr(module, "_define", define_config_flags)(values)
            self.assertContainsSubset(re.findall(r"--(\w+)", rest), list(values), rest)
            if name == "train" and "..." not in rest:
                values(["train", *shlex.split(rest)])
                request_from(values).config()

    def test_links_lead_to_a_page_and_its_heading(self):
        for page, text in PAGES.items():
            for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text):
                path = ROOT / ("" if page == "README.md" else "docs") / (target or page)
                self.assertTrue(path.is_file(), (page, target))
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", PAGES[path.name].lower())
                    names = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                    self.assertIn(anchor, names, page)
