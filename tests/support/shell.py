"""Runs the commands as a user would: in a process of their own."""

import functools
import os
import subprocess
import sys
import time

import h5py
import numpy as np

from tests.support import toy
from tests.support.base import ROOT

# The C locale shows whether anything leans on the locale's encoding.
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("TF_")} | {
    "PYTHONPATH": str(ROOT),
    "LC_ALL": "C",
    "CUDA_VISIBLE_DEVICES": "",
}


def command(name, *arguments):
    return [sys.executable, "-m", f"unmt_tf.{name}", *map(str, arguments)]


def run(name, *arguments, cwd, text=""):
    options = {"cwd": cwd, "env": ENVIRONMENT, "encoding": "utf-8", "capture_output": True}
    return subprocess.run(command(name, *arguments), input=text, timeout=600, **options)


def python(code, cwd, without=("unmt_tf",)):
    """Runs code in a process that cannot import the packages `without`."""
    barred = f"import sys; sys.modules.update(dict.fromkeys({without!r}))\n"
    environment = ENVIRONMENT | {"PYTHONIOENCODING": "utf-8"}
    if "unmt_tf" in without:
        del environment["PYTHONPATH"]
    options = {"cwd": cwd, "env": environment, "encoding": "utf-8", "capture_output": True}
    result = subprocess.run([sys.executable, "-"], input=barred + code, timeout=600, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def start(name, *arguments, cwd, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    env = ENVIRONMENT | environment
    return subprocess.Popen(command(name, *arguments), cwd=cwd, env=env, **pipes)


def weights(run, pattern="checkpoints/step-*/*.h5"):
    """By default, all of the newest checkpoint: model, heads, neighbour table and optimizer."""
    arrays = []
    with h5py.File(max(run.glob(pattern))) as file:
        file.visititems(lambda _, x: arrays.append(x[()]) if isinstance(x, h5py.Dataset) else None)
    return np.concatenate([np.ravel(array) for array in arrays])


def wait_for(folder, pattern, process):
    while not any(folder.glob(pattern)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.003)


def toy_flags(*assignments, sets=("mono", "dev", "test")):
    assignments = [*(f"{key}={value}" for key, value in toy.settings().items()), *assignments]
    files = [f"--{name}={file}" for name in sets for file in toy.files(name)]
    return ["--pair=aa-bb", *files, *(f"--set={assignment}" for assignment in assignments)]


TRAINED_FLAGS = ["train.steps=600", "train.validate_every=300"]


@functools.cache
def trained():
    """The folder in which the toy pair was learned, its run, and the command's result."""
    home = toy.folder() / "mein Ordner ж"
    home.mkdir()
    result = run("train", *toy_flags(*TRAINED_FLAGS), cwd=home)
    assert result.returncode == 0, result.stderr
    return home, home / "runs" / "own-aa-bb-quick-small-bow-1", result
