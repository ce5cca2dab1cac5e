"""The manual against the product. The command tests run its Python."""

import contextlib
import re
import shlex
from unittest import mock

from absl import flags

from tests.support.base import ROOT, TestCase
from tests.support.manual import PAGES, blocks
from unmt_tf.cli import command_module
from unmt_tf.cli.shared_flags import request_from
from unmt_tf.config.reference import keys_of, page_of_keys
from unmt_tf.config.regularizers import FILES, REGULARIZERS
from unmt_tf.config.schema import Config


def commands():
    for page in PAGES:
        text = "\n".join(blocks(page))
        yield from re.findall(r"(?:unmt-tf |-m unmt_tf\.)(\w+)([^#>\n]*)", text)
        yield from (("train", row) for row in re.findall(r"\| `(--recipe [^`]+)`", PAGES[page]))


class ManualTest(TestCase):
    def test_the_page_of_keys_is_current_and_describes_each(self):
        self.assertEqual(PAGES["config.md"], page_of_keys() + "\n")
        self.assertEmpty([key.name for key in keys_of(Config()) if not key.description])

    def test_every_command_has_its_flags_and_every_run_its_config(self):
        self.file("centroid.py", blocks("regularizers.md", "python")[0])
        self.enterContext(contextlib.chdir(self.folder))
        self.enterContext(mock.patch.dict(REGULARIZERS))
        self.enterContext(mock.patch.dict(FILES))
        found = list(commands())
        self.assertGreater(len(found), 50)
        for name, rest in found:
            values = flags.FlagValues()
            command_module(name).define_flags(values)
            self.assertContainsSubset(re.findall(r"--(\w+)", rest), list(values), rest)
            if name == "train" and "..." not in rest:
                values(["train", *shlex.split(rest)])
                self.assertIsInstance(request_from(values).config, Config)

    def test_links_lead_to_a_page_and_its_heading(self):
        for page, text in PAGES.items():
            for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text):
                path = ROOT / ("" if page == "README.md" else "docs") / (target or page)
                self.assertTrue(path.is_file(), (page, target))
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", PAGES[path.name].lower())
                    names = [
                        re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings
                    ]
                    self.assertIn(anchor, names, page)
