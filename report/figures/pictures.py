"""Pictures of examples and weights."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from mnistreg.arrays import Numbers

from ..runs.experiments import Results
from . import features
from .analysis import Analysis
from .shapes import LOWERS, RAISES, Chart, tint

MOST = 20  # classes that get a picture
_DIVERGING = 255 * np.array([tint(colour, 1)[:3] for colour in (LOWERS, "#ffffff", RAISES)])


def _png(pixels: Numbers) -> bytes:
    """Enlarged without smoothing, for readers such as GitHub that apply no style sheet."""
    image = Image.fromarray(np.ascontiguousarray(pixels.round().astype(np.uint8)))
    scale, content = 112 / max(image.size), io.BytesIO()
    scale = round(scale) if scale > 1 else scale
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    image.resize(size, Image.Resampling.NEAREST).save(content, "png")
    return content.getvalue()


def examples(analysis: Analysis, rows: Numbers, labels: Sequence[str]) -> Chart:
    """Draw raw examples. No other function does, so no template can show them unasked."""
    if not analysis.results.data.shows_examples:
        return Chart(remark=analysis.words.text("legends", "private"))
    pictures = [_example(analysis.results, row) for row in rows]
    return Chart(tiles=list(zip(pictures, labels, strict=True)))


def _example(results: Results, row: Numbers) -> bytes:
    low, high = results.data.raw.value_range
    picture = np.clip((results.data.picture(row.astype(float)) - low) / (high - low or 1), 0, 1)
    if picture.ndim == 3:
        picture = picture[..., :3] if picture.shape[2] >= 3 else picture.mean(axis=2)
    return _png(255 * picture)


def _signed(results: Results, rows: Numbers) -> Chart:
    """A picture for each class, on one scale. Colour channels are averaged."""
    pictures = np.array(
        [np.atleast_3d(results.data.picture(row)).mean(axis=2) for row in rows[:MOST]]
    )
    pictures /= np.abs(pictures).max() or 1
    colours = np.stack([np.interp(pictures, (-1, 0, 1), tone) for tone in _DIVERGING.T], axis=-1)
    return Chart(tiles=list(zip(map(_png, colours), results.data.class_names, strict=False)))


def samples(analysis: Analysis) -> Chart:
    data = analysis.results.data
    labels, firsts = np.unique(data.train_y, return_index=True)
    names = [data.class_names[label] for label in labels[:MOST]]
    return examples(analysis, data.raw.train_x[firsts[:MOST]], names)


def weights(analysis: Analysis) -> Chart:
    results = analysis.results
    optimum = next(iter(results.optima.values()))
    if results.data.image_shape is None:
        return features.weights(analysis, optimum)
    return _signed(results, optimum.weights)


def witness(analysis: Analysis) -> Chart:
    results = analysis.results
    return _signed(results, -1.0 * next(iter(results.witnesses.values())).unbounded)
