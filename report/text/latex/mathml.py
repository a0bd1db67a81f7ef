"""This module turns a formula into MathML, and first rewrites commands that math-core lacks."""

from functools import lru_cache

import regex
from math_core import LatexError, LatexToMathML

from .formula import TAG, Formula, FormulaError, pattern, unwrapped

_SIZES = "tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge"
_COMMANDS = {
    **dict.fromkeys([*_SIZES.split(), "hfill", "strut"], ""),
    **dict.fromkeys(("smash", "mathclap", "mathllap", "mathrlap", "llap", "rlap"), "{#1}"),
    **dict.fromkeys(("dotsb", "dotsi", "dotsm"), r"\cdots"),
    **dict.fromkeys(("dotsc", "dotso"), r"\ldots"),
    **dict.fromkeys(("pmb", "mathbfit", "symbf"), r"\boldsymbol{#1}"),
    **dict.fromkeys(("textnormal", "textup", "hbox"), r"\text{#1}"),
    "mathup": r"\mathrm{#1}",
    "mathnormal": "{#1}",
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "displaylines": r"\begin{gathered}#1\end{gathered}",
    "overunderset": r"\overset{#1}{\underset{#2}{#3}}",
    "cancelto": r"\cancel{#2}^{#1}",
    "varliminf": r"\liminf",
    "varlimsup": r"\limsup",
    "centerdot": r"\cdot",
    "smallsetminus": r"\setminus",
    "thicksim": r"\sim",
    "thickapprox": r"\approx",
    "LaTeX": r"\text{LaTeX}",
    "TeX": r"\text{TeX}",
}
_PART = r"\s* ((?&argument))"
_STACKED = rf"\\mathop {_PART} \s* \\limits \s*"
_SYNONYMS = [
    (pattern(typed), known)
    for typed, known in {
        r"\\begin\{split\} | \\begin\{alignedat\} \s* \{\d+\}": r"\\begin{aligned}",
        r"\\end\{ (?:split|alignedat) \}": r"\\end{aligned}",
        r"\\begin\{smallmatrix\}": r"\\begin{subarray}{c}",
        r"\\end\{smallmatrix\}": r"\\end{subarray}",
        r"\\cr\b": r"\\\\",
        r"\\\\ \s* (?= \\end\{ ) | \\require \s* (?&group)": "",
        r"\\hspace\*": r"\\hspace",
        rf"{_STACKED} _ {_PART} \s* \^ {_PART}": r"\\mathop{\\overset{\3}{\\underset{\2}{\1}}}",
        rf"{_STACKED} _ {_PART}": r"\\mathop{\\underset{\2}{\1}}",
        rf"{_STACKED} \^ {_PART}": r"\\mathop{\\overset{\2}{\1}}",
    }.items()
]
_OPERATOR = pattern(r"\\mathop \s* (?&argument) \K (?= \s* [_^] )")
_WORDS = pattern(r"(?= (?&words) ) (?<style> \\[a-z]+ ) \s* (?<text> (?&group) )")
_FORMULA_IN_WORDS = pattern(r"(?<!\\) \$ ([^$]+) \$ | \\\( (.+?) \\\)")
_GAP = pattern(r"\\\\ \*? \[ \s* (?<size> -? [\d.]+ ) \s* (?<unit> pt|em|ex|mm|cm ) \s* \]")
_EMS = {"pt": 0.1, "em": 1, "ex": 0.43, "mm": 0.285, "cm": 2.85}
# Chromium draws combining accents off centre, or not at all if the font comes late.
_ACCENTS = {
    '</mrow><mo stretchy="true">\u0302<': '</mrow><mo class="wide">ˆ<',
    ">\u0302</mo></mover>": ">ˆ</mo></mover>",
    ">\u0332</mo></mover>": ">‾</mo></mover>",
    ">\u0332</mo></munder>": ">_</mo></munder>",
    ">\u20d7</mo></mover>": ' class="vector">→</mo></mover>',
}
_PRIME = regex.compile("<mo(?=>[′″‴⁗]</mo></m(sup|subsup)>)")

_CONVERTER = LatexToMathML(macros=_COMMANDS, allow_unreliable_rendering=True, fancy_error=False)


@lru_cache(4096)
def to_mathml(formula: Formula) -> str:
    """Return the MathML. Tags and gaps pass math-core as plain words, and are put in after."""
    afterwards: dict[str, str] = {}

    def stand_in(mathml: str) -> str:
        word = f"StandIn{len(afterwards)}"
        afterwards[f"<mtext>{word}</mtext>"] = mathml
        return word

    def tag(found: regex.Match[str]) -> str:
        text = found["text"] if found["star"] else f"{{({unwrapped(found['text'])})}}"
        whole = to_mathml(Formula(rf"\text{text}", is_display=False))
        return rf"\tag*{{{stand_in(whole.removeprefix('<math>').removesuffix('</math>'))}}}"

    def gap(found: regex.Match[str]) -> str:
        depth = 0.3 + float(found["size"]) * _EMS[found["unit"]]  # below a row's letters
        strut = stand_in(f'<mspace depth="{max(0, depth):.2f}em"></mspace>')
        return rf"\text{{{strut}}} \\"

    latex = _GAP.sub(gap, TAG.sub(tag, formula.latex))
    mathml = _converted(_in_known_words(latex, formula.is_display), formula.is_display)
    for word, meant in (afterwards | _ACCENTS).items():
        mathml = mathml.replace(word, meant)
    return _PRIME.sub('<mo class="prime"', mathml)  # for the style sheet, which cannot see text


def _in_known_words(latex: str, is_display: bool) -> str:
    if is_display:
        latex = _OPERATOR.sub(r"\\limits", latex)
    for typed, known in _SYNONYMS:
        latex = typed.sub(known, latex)
    return _WORDS.sub(_plain_words, latex)


def _plain_words(found: regex.Match[str]) -> str:
    r"""Move a formula out of the `\text` that it stands in, and escape the signs in that."""
    parts, text, position = [], unwrapped(found["text"]), 0

    def words(plain: str) -> str:
        escaped = regex.sub(r"(?<!\\)[_&#]", r"\\\g<0>", plain)
        return f"{found['style']}{{{escaped}}}" if plain else ""

    for inner in _FORMULA_IN_WORDS.finditer(text):
        parts += [words(text[position : inner.start()]), f"{{{inner[1] or inner[2]}}}"]
        position = inner.end()
    return "{" + "".join(parts) + words(text[position:]) + "}"


def _converted(latex: str, is_display: bool) -> str:
    try:
        return _CONVERTER.convert_with_local_state(latex, displaystyle=is_display)
    except LatexError as error:
        raise FormulaError(regex.sub(r"^\d+: ", "", str(error))) from None
