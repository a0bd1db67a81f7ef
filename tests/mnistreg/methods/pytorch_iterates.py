"""Write every iterate of PyTorch's own optimisers, on a small problem, to `pytorch_iterates.npz`.

The stored file is from PyTorch 2.13.0. With it, the comparison runs where PyTorch is not installed.
"""

from pathlib import Path

import numpy as np
import torch

OPTIMISERS = {
    "momentum": lambda **common: torch.optim.SGD(**common, momentum=0.9),
    "nesterov": lambda **common: torch.optim.SGD(**common, momentum=0.9, nesterov=True),
    "adam": torch.optim.Adam,
    "rmsprop": torch.optim.RMSprop,
    "cosine": torch.optim.SGD,
}


def iterates(x, y, method, batch_size):
    """Yield each iterate, with a row for each feature and then the bias."""
    W, b = (torch.zeros(shape, dtype=float, requires_grad=True) for shape in [(3, x.shape[1]), 3])
    optimiser = OPTIMISERS[method](params=[W, b], lr=0.05, weight_decay=1e-3)
    batches = torch.arange(len(y)).split(batch_size) * 9
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, T_max=len(batches))
    for batch in batches:
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(x[batch] @ W.T + b, y[batch]).backward()
        optimiser.step()
        if method == "cosine":
            cosine.step()
        yield torch.vstack([W.T, b]).tolist()


if __name__ == "__main__":
    random = np.random.default_rng(0)
    y = random.integers(3, size=59)
    centres = random.uniform(-60, 160, (3, 6))
    x = random.normal(centres[y], 70).clip(0, 255).astype(np.uint8)
    runs = {
        f"{method}-{size}": list(iterates(torch.tensor(x / 255), torch.tensor(y), method, size))
        for method in OPTIMISERS
        for size in (7, 60)
    }
    np.savez(Path(__file__).with_suffix(".npz"), x=x, y=y, **runs)
