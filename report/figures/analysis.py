"""An Analysis holds the results, tables and findings that one language's chapters read."""

from dataclasses import dataclass

from ..findings import Finding
from ..runs.experiments import Results
from ..tables import ResultTables
from ..wording.words import Words
from .palette import Palette


@dataclass(frozen=True)
class Analysis:
    results: Results  # the data, the optima, and the series of each run
    tables: ResultTables
    findings: dict[str, Finding]
    words: Words
    palette: Palette
