"""The weights of data that are not images: a row for each feature, a column for each class."""

import numpy as np

from mnistreg import Optimum

from .analysis import Analysis
from .figure_text import names
from .shapes import LOWERS, RAISES, Chart, Matrix, Style, tint

_MOST_FEATURES, _MOST_CLASSES_WITH_NUMBERS = 20, 12
_STRONGEST = 0.65  # an opacity on which text stays readable


def weights(analysis: Analysis, optimum: Optimum) -> Chart:
    """What one standard deviation of a feature adds to each class's score, the largest first."""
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
    called = [
        data.feature_names[feature]
        if data.feature_names
        else words.text("legends", "feature", number=feature + 1)
        for feature in order.tolist()
    ]
    texts = words.text("axes", "class"), words.text("axes", "feature")
    matrix = Matrix(texts, names(data.class_names), names(called, 30), tints, entries)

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
