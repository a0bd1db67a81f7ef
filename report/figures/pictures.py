"""This module shows examples and weights: as pictures, or for other data as a matrix."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from mnistreg import Dataset, Optimum
from mnistreg.arrays import Numbers

from .analysis import Analysis
from .layout import short_names
from .shapes import LOWERS, RAISES, Chart, Matrix, Style, tint

_MOST_PICTURES = 20
_MOST_FEATURES, _MOST_CLASSES_WITH_NUMBERS = 20, 12
_STRONGEST = 0.65  # on this opacity, text stays readable
_DIVERGING = 255 * np.array([tint(colour, 1)[:3] for colour in (LOWERS, "#ffffff", RAISES)])


def _png(pixels: Numbers) -> bytes:
    """Enlarge a picture without smoothing, for viewers such as GitHub that apply no styles."""
    image = Image.fromarray(np.ascontiguousarray(pixels.round().astype(np.uint8)))
    scale, content = 112 / max(image.size), io.BytesIO()
    scale = round(scale) if scale > 1 else scale
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    image.resize(size, Image.Resampling.NEAREST).save(content, "png")
    return content.getvalue()


def examples(analysis: Analysis, rows: Numbers, labels: Sequence[str]) -> Chart:
    """Draw raw examples. No other function does, so no template can show them unasked."""
    data = analysis.results.data
    if not data.shows_examples:
        return Chart(remark=analysis.words.text("legends", "private"))
    low, high = data.raw.value_range
    tiles = []
    for row, label in zip(rows, labels, strict=True):
        picture = np.clip((data.picture(row.astype(float)) - low) / (high - low or 1), 0, 1)
        if picture.ndim == 3:
            picture = picture[..., :3] if picture.shape[2] >= 3 else picture.mean(axis=2)
        tiles.append((_png(255 * picture), label))
    return Chart(tiles=tiles)


def _signed(data: Dataset, rows: Numbers) -> Chart:
    """Draw each class's weights on one scale. Colour channels are averaged."""
    pictures = np.array([np.atleast_3d(data.picture(row)) for row in rows[:_MOST_PICTURES]])
    pictures = pictures.mean(axis=3)
    pictures /= np.abs(pictures).max() or 1
    colours = np.stack([np.interp(pictures, (-1, 0, 1), tone) for tone in _DIVERGING.T], axis=-1)
    return Chart(tiles=list(zip(map(_png, colours), data.class_names, strict=False)))


def samples(analysis: Analysis) -> Chart:
    data = analysis.results.data
    labels, firsts = np.unique(data.train_y, return_index=True)
    names = [data.class_names[label] for label in labels[:_MOST_PICTURES]]
    return examples(analysis, data.raw.train_x[firsts[:_MOST_PICTURES]], names)


def weights(analysis: Analysis) -> Chart:
    results = analysis.results
    optimum = next(iter(results.optima.values()))
    if results.data.image_shape is None:
        return _feature_weights(analysis, optimum)
    return _signed(results.data, optimum.weights)


def witness(analysis: Analysis) -> Chart:
    results = analysis.results
    return _signed(results.data, -1.0 * next(iter(results.witnesses.values())))


def _feature_weights(analysis: Analysis, optimum: Optimum) -> Chart:
    """Show what one standard deviation of a feature adds to each class's score, largest first."""
    data, words = analysis.results.data, analysis.words
    deviations = data.train_x[optimum.problem.train_rows(data)].std(axis=0, dtype=np.float64)
    effects = (optimum.weights * deviations / optimum.pixel_scale).T
    order = np.argsort(-abs(effects).max(axis=1), kind="stable")[:_MOST_FEATURES]
    effects = effects[order]
    largest = abs(effects).max() or 1.0

    tints = np.where(effects[..., None] > 0, tint(RAISES, 0), tint(LOWERS, 0))
    tints[..., 3] = _STRONGEST * abs(effects) / largest
    entries = {}
    if data.n_classes <= _MOST_CLASSES_WITH_NUMBERS:
        decimals = max(2 - int(np.floor(np.log10(largest))), 0)
        for (row, column), effect in np.ndenumerate(effects):
            entries[row, column] = f"{effect:z.{decimals}f}".replace("-", "−")
    names = [
        data.feature_names[feature]
        if data.feature_names
        else words.text("legends", "feature", number=feature + 1)
        for feature in order.tolist()
    ]
    labels = words.text("axes", "class"), words.text("axes", "feature")
    matrix = Matrix(labels, short_names(data.class_names), short_names(names, 30), tints, entries)

    remarks = []
    if len(order) < data.n_features:
        remarks.append(words.text("legends", "strongest", shown=len(order), count=data.n_features))
    if not np.allclose(deviations[order], optimum.pixel_scale):
        remarks.append(words.text("legends", "per_deviation"))
    legend = [
        (Style(colour, mark="patch", opacity=_STRONGEST), words.text("legends", key))
        for colour, key in ((RAISES, "raises"), (LOWERS, "lowers"))
    ]
    return Chart([matrix], legend, remark=words["lists"]["line_break"].join(remarks))
