"""How long a translation may be, for every decoder."""

from typing import Any


def max_output_length(source_length: Any, expansion: Any) -> Any:
    """Both lengths count EOS. `expansion` is about how many ids a source id becomes.

    The arguments may be integers or tensors.
    """
    return 3 * source_length * expansion // 2 + 5
