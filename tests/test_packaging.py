import importlib.metadata
import itertools
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from data_prep.common.errors import EXTRAS
from tests.support import shell
from tests.support.base import ROOT, TestCase
from tests.test_layout import MODULES, imports, unit

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def requirements(lines):
    return {canonicalize_name(found.name): found.specifier for found in map(Requirement, lines)}


class PackagingTest(TestCase):
    def test_every_package_and_extra_is_listed(self):
        inits = [p for top in ("data_prep", "unmt_tf") for p in (ROOT / top).rglob("__init__.py")]
        packages = [".".join(path.parent.relative_to(ROOT).parts) for path in inits]
        listed = PROJECT["tool"]["setuptools"]["packages"]
        self.assertCountEqual(listed, [*packages, "unmt_tf.configs"])
        extras = PROJECT["project"]["optional-dependencies"]
        modules = {k: [n.split(">")[0].replace("-", "_") for n in v] for k, v in extras.items()}
        self.assertEqual(modules, EXTRAS)

    def test_every_import_has_a_range_that_admits_its_pin(self):
        extras = PROJECT["project"]["optional-dependencies"].values()
        declared = requirements(itertools.chain(PROJECT["project"]["dependencies"], *extras))
        files = (path.read_text("utf-8").splitlines() for path in ROOT.glob("requirements*.txt"))
        pins = requirements(line for lines in files for line in lines if line[0].isalpha())
        del declared["tf-keras"]  # It serves only other packages.
        for name, allowed in declared.items():
            [pin] = pins[name]
            self.assertEqual(pin.operator, "==")
            self.assertIn(pin.version, allowed, name)
            self.assertNotIn("==", str(allowed))
        imported = {unit(name) for path in MODULES.values() for name in imports(path)}
        others = imported - sys.stdlib_module_names - {"starlette", "torch"}  # FastAPI's; not here
        distributions = importlib.metadata.packages_distributions()
        for module in (name for name in others if not name.startswith(("data_prep", "unmt_tf"))):
            self.assertIn(canonicalize_name(distributions[module][0]), declared)

    def test_a_missing_extra_is_named_with_its_install_line(self):
        code = "from data_prep.common.errors import *\ntry: require_extra('report', 'x')\n"
        code += "except UserError as error: print(error)"
        line = shell.python(code, self.folder, without=("jinja2",))
        self.assertRegex(line, "report extra.*pip install jinja2 matplotlib")

    def test_importing_the_api_defines_no_flag_and_sets_up_no_log(self):
        code = "import logging, unmt_tf.api\nfrom absl import flags\n"
        code += (
            "print(list(flags.FLAGS), logging.root.handlers, logging.getLogger('unmt_tf').level)"
        )
        self.assertEqual(shell.python(code, self.folder, without=("tensorflow",)), "[] [] 0\n")


@pytest.mark.full
class InstallTest(TestCase):
    def test_an_installed_wheel_trains_and_reports_outside_the_checkout(self):
        """The new environment borrows this one's dependencies."""

        def run(*command):
            result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            self.assertEqual(result.returncode, 0, result.stderr)
            return result.stdout

        source, environment = self.folder / "source", self.folder / "environment"
        for name in ("configs", "data_prep", "unmt_tf"):
            shutil.copytree(ROOT / name, source / name)
        for name in ("pyproject.toml", "README.md"):
            shutil.copy(ROOT / name, source)
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", source)
        shutil.rmtree(source)
        venv.create(environment, with_pip=True)
        run(environment / "bin" / "pip", "install", "--no-deps", *self.folder.glob("*.whl"))
        packages = next(environment.glob("lib/*/site-packages"))
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        command = environment / "bin" / "unmt-tf"
        self.assertIn("rwth-batch", run(command, "--help"))
        run(command, "train", *shell.toy_flags("train.steps=1"), "--reg=naive")
        self.assertIn("word by word", run(environment / "bin" / "python", "-m", "unmt_tf.evaluate"))
        self.assertEqual(run(command, "report"), "report.html\n")
        self.assertLen(list(packages.glob("unmt_tf/serving/page.*")), 4)
