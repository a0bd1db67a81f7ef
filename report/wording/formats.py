"""This module gives numbers the digits that they have earned, and keeps text from being markup."""

import html
import math
import re
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from markupsafe import Markup

MISSING = "—"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# GitHub finds dollars after it has undone escapes, but not across elements. `\[` opens a formula.
_APART = {"$": r"<span>\$</span>", "[": "&#91;"}


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, Real) and math.isnan(value))


def number(value: Any, digits: int = 3) -> str:
    """Write a whole number in full, and any other to so many significant digits."""
    if is_missing(value):
        return MISSING
    if isinstance(value, Integral):
        return f"{value:,}".replace("-", "−")
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    if -4 < int(power) < 7:
        rounded, places = float(f"{mantissa}e{power}"), max(0, digits - 1 - int(power))
        return f"{rounded:,.{places}f}".replace("-", "−") if value else "0"
    return _scientific(mantissa, power)


def _scientific(mantissa: str, power: str) -> str:
    return f"{mantissa.replace('-', '−')}×10{str(int(power)).translate(_RAISED)}"


def power_of_ten(value: float) -> str:
    mantissa, _, power = f"{value:.2e}".partition("e")
    return _scientific(mantissa.rstrip("0").rstrip("."), power).removeprefix("1×")


def exact(value: Any) -> str:
    """Write a setting with all its digits, and no trailing zeros."""
    if is_missing(value) or isinstance(value, Integral) or math.isinf(value):
        return number(value)
    if value == round(value) and abs(value) < 1e12:
        return number(round(value))
    digits = len(f"{abs(value):.9e}".partition("e")[0].rstrip("0")) - 1
    return number(value, digits).removeprefix("1×")


def rounded(value: Any) -> str:
    """Write a measured value to four digits at most."""
    return exact(value if value == round(value) else float(f"{value:.4g}"))


def step(value: Any) -> str:
    """Write a step size. A power of two with many digits is written as a power."""
    mantissa, power = math.frexp(value)
    if mantissa == 0.5 and value < 2**-4:
        return f"2{str(power - 1).translate(_RAISED)}"
    return exact(value)


def whole(value: Any) -> str:
    return number(round(value) if not is_missing(value) and math.isfinite(value) else value)


def seconds(value: Any) -> str:
    """Write a time to two digits, since timings repeat no better than that."""
    return number(value, 2)


def factor(value: Any) -> str:
    """Write a ratio of two batch sizes: in full if it is whole, or else to two digits."""
    return number(round(value)) if value == round(value) else number(value, 2)


def percent(value: Any, decimals: int = 2) -> str:
    if is_missing(value):
        return MISSING
    # A mean of counts can lie exactly between two forms. The order of its sum must not choose.
    hundredths = round(100.0 * value, 9)
    if abs(hundredths) >= 10_000:
        return f"{number(hundredths, 2)}%"
    return f"{hundredths:.{decimals}f}%".replace("-", "−")


def points(value: Any) -> str:
    """Write a difference of fractions in percentage points."""
    return percent(value).rstrip("%")


def as_code(value: Any, language: str | None = None) -> Markup:
    """Write a value as inline code or, given a language, as a block of code."""
    text = str(value)
    ticks = "`" + max(re.findall("`+", text), key=len, default="")
    if language is None and "|" in text:  # between backticks, it would end a table's cell
        return Markup("<code>{}</code>").format(in_markdown(text))
    if language is None:
        margin = " " if "`" in text else ""
        return Markup(f"{ticks}{margin}{one_line(text)}{margin}{ticks}" if text else "")
    fence, name = ticks.ljust(3, "`"), re.sub(r"[^\w+#-]", "", language)
    return Markup("\n" + "\n".join([fence + name, text.strip("\n"), fence]) + "\n\n")


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function
    for function in (number, exact, rounded, step, whole, percent, points, seconds, factor)
} | {"code": as_code}


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\u2028\u2029\ufffe\uffff]", " ", text)


def in_markdown(text: str) -> Markup:
    text = re.sub(
        r"[\\`*_\[\]|~#$]|^ *[-+=](?=[-+= ]|$)|!$", _escape, html.escape(one_line(text), False)
    )
    return Markup(re.sub(r"^( *\d+)([.)])(?= |$)", r"\1\\\2", text))


def _escape(match: re.Match[str]) -> str:
    return _APART.get(match[0], f"{match[0][:-1]}\\{match[0][-1]}")


def in_html(text: str) -> str:
    """Escape text for HTML, and also the signs that would start a formula or a footnote."""
    return re.sub(r"[$\\^`]", lambda sign: f"&#{ord(sign[0])};", html.escape(one_line(text)))


def in_spreadsheet(text: Any) -> Any:
    """Put an apostrophe before a text that a spreadsheet would take for a formula."""
    risky = isinstance(text, str) and re.match(r"\s*[-+=@](?![\d.]+$)|=", text)
    return f"'{text}" if risky else text
