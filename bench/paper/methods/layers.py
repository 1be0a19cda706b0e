"""The two networks.

Each has a linear path from row to code and back. It starts as principal components, which descent would
spend most of a short run in finding.
"""

import torch
from torch import Tensor, nn

HIDDEN = 512
FILTERS = 48
PATCH = 4


class Sum(nn.Module):
    def __init__(self, direct: nn.Module, *layers: nn.Module) -> None:
        super().__init__()
        self.direct = direct
        self.branch = nn.Sequential(*layers)
        # A branch that starts silent does not disturb the linear path.
        for weights in layers[-1].parameters():
            nn.init.zeros_(weights)

    def forward(self, given: Tensor) -> Tensor:
        return self.direct(given) + self.branch(given)


def mlp(sample: Tensor, size: int) -> tuple[nn.Module, nn.Module]:
    rows = sample.flatten(1)
    columns = rows.shape[1]

    def half(inputs: int, outputs: int) -> Sum:
        direct = nn.Linear(inputs, outputs, bias=False)
        return Sum(direct, nn.Linear(inputs, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, outputs))

    inward, outward = half(columns, size), half(size, columns)
    _, _, axes = torch.svd_lowrank(rows, min(size, len(rows)), niter=1)
    inward.direct.weight.data[: axes.shape[1]] = axes.T
    outward.direct.weight.data[:, : axes.shape[1]] = axes
    return nn.Sequential(nn.Flatten(), inward), nn.Sequential(outward, nn.Unflatten(1, sample.shape[1:]))


def residual() -> nn.Module:
    return Sum(
        nn.Identity(), nn.Conv2d(FILTERS, FILTERS, 3, padding=1), nn.GELU(), nn.Conv2d(FILTERS, FILTERS, 1)
    )


def cnn(sample: Tensor, size: int) -> tuple[nn.Module, nn.Module]:
    """All its work is on a grid of patches, where a CPU's convolutions are efficient."""
    _, channels, height, width = sample.shape
    grid = (height // PATCH, width // PATCH)
    depth = size // (grid[0] * grid[1])
    margin = PATCH // 2
    enter = nn.Conv2d(channels, FILTERS, 2 * PATCH, stride=PATCH, padding=margin)
    narrow = nn.Conv2d(FILTERS, depth, 1)
    widen = nn.Conv2d(depth, FILTERS, 3, padding=1)
    leave = nn.Conv2d(FILTERS, channels * PATCH**2, 3, padding=1)

    patches = nn.functional.pixel_unshuffle(sample, PATCH).permute(0, 2, 3, 1).flatten(0, 2)
    axes = torch.linalg.eigh(patches.T @ patches).eigenvectors[:, -depth:]
    enter.weight.data[:depth] = nn.functional.pad(axes.T.reshape(depth, channels, PATCH, PATCH), [margin] * 4)
    nn.init.dirac_(narrow.weight)
    nn.init.dirac_(widen.weight.data[:depth])
    nn.init.zeros_(leave.weight)
    leave.weight.data[:, :depth, 1, 1] = axes
    for layer in (enter, narrow, widen, leave):
        nn.init.zeros_(layer.bias)

    return (
        nn.Sequential(enter, residual(), residual(), narrow, nn.Flatten()),
        nn.Sequential(
            nn.Unflatten(1, (depth, *grid)), widen, residual(), residual(), leave, nn.PixelShuffle(PATCH)
        ),
    )
