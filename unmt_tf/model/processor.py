"""Reads which instruction sets this machine's CPU has, without importing TensorFlow."""

import re
from pathlib import Path

_CPU_INFO = Path("/proc/cpuinfo")


def instructions() -> list[str]:
    """Returns the CPU's feature flags as Linux lists them, or an empty list on other systems."""
    info = _CPU_INFO.read_text() if _CPU_INFO.exists() else ""
    line = re.search(r"^(?:flags|Features)\s*:(.*)", info, re.MULTILINE)
    return line[1].split() if line else []


def has_bfloat16() -> bool:
    """Returns whether the CPU has instructions for bfloat16 products."""
    return "avx512_bf16" in instructions()
