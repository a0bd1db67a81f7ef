"""The Gallery turns what a template asks for into a chart, its files and its HTML."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..support.files import digest
from ..support.lazy import Lazy
from ..tables import RunRow
from ..wording.formats import in_html
from . import line_names, pictures, sheets
from .analysis import Analysis
from .curves import curves
from .drawings import Drawings
from .layout import frame
from .rows import table_chart
from .shapes import Chart, Matrix, Panel, Shape, Stack, Style, with_panels

_PICTURES = {"samples": pictures.samples, "weights": pictures.weights, "witness": pictures.witness}
_OPTIONS = {
    "runs": ("x", "y", "x_scale", "y_scale", "each", "zoom"),
    "rows": ("rows", "x", "y", "by", "x_scale", "y_scale"),
}
_PIXELS_PER_INCH = 1.7 * 72

_Drawing = Callable[[], str]  # waits for its SVG


class Gallery:
    """A Gallery holds the figures of one language."""

    def __init__(
        self,
        analysis: Analysis,
        drawings: Drawings,
        of_studies: Mapping[str, Callable[[Analysis], Chart]],
        prefix: str = "",
    ) -> None:
        self._prefix = prefix  # of its files' names, to tell them from another gallery's
        self._named = {**_PICTURES, **of_studies}
        self._analysis, self._words, self._drawings = analysis, analysis.words, drawings
        self._files: dict[str, Callable[[], bytes]] = {}

    @property
    def files(self) -> Mapping[str, bytes]:
        """Map the paths of the figures so far to their content. A look-up waits for the drawing."""
        return Lazy(self._files, lambda path: self._files[path]())

    def chart(self, name: str, runs: Sequence[RunRow] | None, *axes: Any, **options: Any) -> Chart:
        """Make the chart that `figure` in a template asks for."""
        frames = self._analysis.tables.frames
        if runs is None and "x" in options and name in frames:
            options = {"rows": frames[name], **options}
        if runs is not None and "rows" in options:
            raise ValueError("a figure takes runs, for their series, or rows; not both")
        kind = "rows" if "rows" in options else "runs"
        if unknown := [option for option in options if option not in _OPTIONS[kind]]:
            known = ", ".join(_OPTIONS[kind])
            hint = ". For a line by a column, give rows" if unknown[0] == "by" else ""
            raise ValueError(f"a figure has no option {unknown[0]!r}; choose from {known}{hint}")
        if kind == "rows":
            return table_chart(self._analysis, options.pop("rows"), *axes, **options)
        if runs is not None:
            return curves(self._analysis, runs, *axes, **options)
        if name not in self._named:
            known = ", ".join(self._named)
            raise ValueError(
                f"there is no figure {name!r}. Give it runs or rows, or choose from {known}"
            )
        try:
            return self._named[name](self._analysis)
        except (KeyError, IndexError, StopIteration):
            raise ValueError(f"these settings give no results for the figure {name!r}") from None

    def html(self, stem: str, chart: Chart) -> str:
        """Return a chart's HTML. It has no blank line, so that Markdown leaves it alone."""
        stem, chart = self._prefix + stem, line_names.where_they_fit(chart)
        chart = replace(chart, columns=min(chart.columns, len(chart.panels)))
        name_scales = partial(self._with_scales_named, columns=chart.columns)
        shapes = [with_panels(shape, name_scales) for shape in chart.panels]
        drawings = [self._drawings.order(shape, chart.columns) for shape in shapes]
        parts = []
        if chart.legend:
            parts += ['<p class="legend">', *(self._key(*entry) for entry in chart.legend), "</p>"]
        if chart.panels:
            parts += self._panels(stem, chart, drawings)
        if chart.tiles:
            parts += self._tiles(stem, chart)
        if chart.remark:
            parts.append(f'<p class="legend remark">{in_html(chart.remark)}</p>')
        links = " ".join([self._download(stem, chart, drawings), *self._views(chart)])
        return "\n".join([*parts, f'<p class="legend takeaway">{links}</p>'])

    def _with_scales_named(self, panel: Panel, columns: int) -> Panel:
        """Let the label of an axis that is not linear say so."""
        table = "scales" if columns < 3 else "short_scales"
        x, y = (
            self._words.text(table, scale, label=label) if scale in self._words[table] else label
            for label, scale in zip(panel.labels, panel.scales, strict=True)
        )
        return replace(panel, labels=(x, y))

    def _panels(self, stem: str, chart: Chart, drawings: Sequence[_Drawing]) -> list[str]:
        images = []
        for place, (shape, drawing) in enumerate(zip(chart.panels, drawings, strict=True), 1):
            self._files[path := f"figures/{stem}-{place}.svg"] = partial(_for_page, drawing)
            width, height = (round(_PIXELS_PER_INCH * n) for n in frame(shape, chart.columns).size)
            alt = in_html(self._described(shape))
            images.append(f'<img src="{path}" alt="{alt}" width="{width}" height="{height}">')
        row = f"max-width: {chart.columns * width}px; margin-inline: auto; --drawn: {width}px"
        return [f'<p class="panels of-{chart.columns}" style="{row}">', *images, "</p>"]

    def _described(self, shape: Shape) -> str:
        if isinstance(shape, Stack):
            title = " ".join(shape.title).strip()
            x, ys = shape.panels[0].labels[0], [panel.labels[1] for panel in shape.panels]
            return self._words.text("alt", "stack", title=title, x=x, y=ys)
        kind = "matrix" if isinstance(shape, Matrix) else "panel"
        return self._words.text("alt", kind, x=shape.labels[0], y=shape.labels[1])

    def _tiles(self, stem: str, chart: Chart) -> list[str]:
        spans = []
        for place, (png, label) in enumerate(chart.tiles, 1):
            self._files[path := f"figures/{stem}-{place}.png"] = partial(bytes, png)
            alt = in_html(self._words.text("alt", "tile", label=label))
            spans.append(f'<span><img src="{path}" alt="{alt}" width="64"> {in_html(label)}</span>')
        return ['<p class="tiles">', *spans, "</p>"]

    def _key(self, style: Style, text: str) -> str:
        svg = sheets.key_for_page(style)
        self._files[path := f"figures/key-{digest(svg)[:8]}.svg"] = svg.encode
        return f'<span><img src="{path}" alt="" width="26" height="12"> {in_html(text)}</span>'

    def _download(self, stem: str, chart: Chart, drawings: Sequence[_Drawing]) -> str:
        """Link to the whole sheet. For the PDF, also name the parts of one that is too tall."""
        whole, on_paper = self._sheet(f"figures/whole/{stem}.svg", chart, drawings), ""
        if len(pages := sheets.pages(chart)) > 1:
            paths = [
                self._sheet(f"figures/whole/{stem}/{number}.svg", chart, drawings[places])
                for number, places in enumerate(pages, 1)
            ]
            on_paper = f' data-pages="{" ".join(paths)}"'
        text = in_html(self._words["figure_links"]["download"])
        return f'<a href="{whole}" download{on_paper}>{text}</a>'

    def _views(self, chart: Chart) -> Iterator[str]:
        """Yield the links to the explorer, of which the first says where they lead."""
        for place, (title, view) in enumerate(chart.views):
            text = title if place else self._words["figure_links"]["explore"]
            if title and not place:
                text = self._words.text("figure_links", "explore_cell", open=text, title=title)
            yield f'<a href="explore.html#{in_html(view)}">{in_html(text)}</a>'

    def _sheet(self, path: str, chart: Chart, drawings: Sequence[_Drawing]) -> str:
        self._files[path] = lambda: sheets.whole(chart, [one() for one in drawings]).encode()
        return path


def _for_page(drawing: _Drawing) -> bytes:
    return sheets.for_page(drawing()).encode()
