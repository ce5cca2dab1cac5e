"""PyTorch versions of what the `quick` recipe adds to a standard model and Adam."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import FIRST_SUBWORD, PAD


class Muon:
    """The same Muon optimizer as ours.

    `torch.optim.Muon` is not used, since it multiplies in bfloat16, which many CPUs only emulate.
    """

    def __init__(self, matrices: Sequence[torch.Tensor], rate: float) -> None:
        self._rate, self._by_shape = rate, defaultdict(list)
        for matrix in matrices:
            self._by_shape[matrix.shape].append(matrix)
        self._momenta = {
            shape: torch.zeros(len(group), *shape) for shape, group in self._by_shape.items()
        }

    @torch.no_grad()
    def step(self) -> None:
        """Updates each matrix from its gradient."""
        for shape, group in self._by_shape.items():
            gradients = torch.stack([matrix.grad for matrix in group])
            momenta = self._momenta[shape].mul_(0.9).add_(gradients)
            updates = _orthogonalised(gradients.add_(momenta, alpha=0.9))
            for matrix, update in zip(group, updates, strict=True):
                matrix.sub_(update, alpha=self._rate * max(shape) ** 0.5)


def _orthogonalised(x: torch.Tensor) -> torch.Tensor:
    """Returns nearly orthogonal versions of [count, rows, columns] matrices, by Newton-Schulz."""
    if x.shape[1] > x.shape[2]:
        return _orthogonalised(x.mT).mT
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-15)
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x


def sampled_loss(
    states: torch.Tensor, target: torch.Tensor, matrix: torch.Tensor, text: TextPipeline, size: int
) -> torch.Tensor:
    """Returns the same sampled softmax loss as ours, summed over both languages.

    Args:
        states: The decoder's [2 · batch, length, width] output, with one language in each half.
        target: The [2 · batch, length] ids to predict.
        matrix: The [vocabulary, width] embeddings.
        text: The pipeline, which says which ids each language has.
        size: How many tokens of a language the softmax covers. The targets are always among them.
    """
    loss = torch.zeros(())
    for codec, x, y in zip(text.codecs, states.chunk(2), target.chunk(2), strict=True):
        x, y, ids = x[y != PAD], y[y != PAD], torch.tensor(codec.ids)
        weights = torch.zeros(len(matrix))
        weights[ids] = (1 + torch.arange(len(ids))) ** -0.75
        weights[y] = 1e9
        top = (weights / (1 - torch.rand(len(matrix)))).topk(size + 1)
        drawn = top.indices[:size]
        log_weights = (top.values[size] / weights[drawn]).clamp(min=1).log()
        log_sum = (x @ _embed(matrix, drawn).T + log_weights).logsumexp(1)
        smoothed = 0.9 * _embed(matrix, y) + 0.1 * matrix[codec.ids.start : codec.ids.stop].mean(0)
        loss += (log_sum - (x * smoothed).sum(1)).mean()
    return loss


def _embed(matrix: torch.Tensor, ids: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.embedding(ids, matrix)


class BagOfWords(torch.nn.Sequential):
    """The bag-of-words regularizer of Eq. 9 and 10."""

    def __init__(self, width: int) -> None:
        layers = torch.nn.Linear(width, width), torch.nn.ReLU(), torch.nn.Linear(width, width)
        super().__init__(*layers)

    def forward(
        self, synthetic: torch.Tensor, real: torch.Tensor, matrix: torch.Tensor, text: TextPipeline
    ) -> torch.Tensor:
        """Returns the loss for [2 · batch, length] pairs of ids, summed over both directions."""
        x = super().forward(_embed(matrix, synthetic)) * (synthetic >= FIRST_SUBWORD)[..., None]
        y = _embed(matrix.detach(), real) * (real >= FIRST_SUBWORD)[..., None]
        loss = torch.zeros(())
        for codec, xs, ys in zip(text.codecs, x.sum(1).chunk(2), y.sum(1).chunk(2), strict=True):
            voc = matrix[codec.ids.start : codec.ids.stop].T
            target = torch.sigmoid(ys @ voc.detach())
            loss += torch.nn.functional.binary_cross_entropy_with_logits(xs @ voc, target)
        return loss
