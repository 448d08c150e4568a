"""From a column of cells to numbers."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from skstruct._core.warn import warn
from skstruct._input.files.options import Findings, Format
from skstruct._input.files.text import some
from skstruct.exceptions import InputWarning

TEXT = pd.StringDtype("pyarrow")
NUMBER = re.compile(
    r"[-+(\N{MINUS SIGN}]?[$€£]?[.,]?\d+(?:[.,]\d*|['’ \xa0\u202f]\d{3})*(?:[eE][-+]?\d+)?[-)]?"
)

_MISSING = ("", "na", "n/a", "nan", "nat", "null", "none", "-", "--", "?", ".", "#n/a")
_ERRORS = ("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
_WITH_UNIT = re.compile(rf"{NUMBER.pattern} ?([^\d\s]{{1,6}}(?:(?<=m|s)[23])?)?")
_GROUP = r"['’ ]|\.", r"['’ ]|,"
_STYLES = {
    mark: rf"(?:[-+]?(?:[1-9][0-9]{{0,2}}(?:(?:{group})[0-9]{{3}})+(?:[{mark}][0-9]*)?"
    rf"|(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?))"
    for mark, group in zip(",.", _GROUP)
}
_FLAGS = {"true": True, "false": False, "wahr": True, "falsch": False, "vrai": True, "faux": False}


def is_text(cells: pd.Series) -> bool:
    """Tell whether a column is still to be read."""
    return isinstance(cells.dtype, pd.StringDtype)


def is_number(cell: str) -> bool:
    """Tell whether a cell is one number, with either decimal mark."""
    return any(re.fullmatch(style, cell) for style in _STYLES.values())


def missing_marks(form: Format) -> frozenset[str]:
    """Return what stands for no reading, in lower case."""
    return frozenset([*_MISSING, *_ERRORS, *(mark.strip().lower() for mark in form.missing)])


def present(cells: pd.Series, form: Format) -> pd.Series:
    """Return the cells of text that are not missing."""
    is_missing = cells.str.lower().isin(missing_marks(form))
    return cells[~is_missing] if is_missing.any() else cells


def sample_of(cells: pd.Series, form: Format) -> pd.Series:
    """Return a few hundred cells from all over a column, none of them missing."""
    sample = present(cells.iloc[np.arange(0, len(cells), len(cells) // 300 + 1)], form)
    return sample if len(sample) > 20 else present(cells, form).head(300)


def holds_numbers(sample: pd.Series) -> bool:
    """Tell whether most of the distinct cells are meant as numbers, however they are spelt."""
    # A text that never changes, such as 12A, is no reading with its unit.
    distinct = (_respelt(sample) if sample.nunique() > 1 else sample).unique().tolist()
    others = [cell for cell in distinct if not is_number(cell)]
    n_codes = sum(any(map(str.isdigit, cell)) for cell in others)  # such as 12b beside 12
    return 2 * len(others) <= len(distinct) and n_codes <= max(2, len(distinct) / 10)


def find_decimal_mark(samples: Iterable[pd.Series]) -> str | None:
    """Return the mark that some cells show to be the decimal one, if they agree."""
    marks = {_shown_mark(_respelt(sample)) for sample in samples} - {None}
    return marks.pop() if len(marks) == 1 else None


def read_labels(cells: pd.Series, form: Format) -> pd.Series:
    """Return a column as text or, if it holds only true and false, as booleans."""
    labels = present(cells, form)
    if labels.str.lower().isin(_FLAGS).all():
        flags = labels.str.lower().map(_FLAGS).astype(bool)
        return flags if len(flags) == len(cells) else flags.astype("boolean").reindex(cells.index)
    return labels.str.normalize("NFC").astype(object).reindex(cells.index)


def read_numbers(cells: pd.Series, form: Format, found: Findings) -> pd.Series:
    """Return integers if each cell is one, and else floats, with NaN for what is missing."""
    sample = _respelt(sample_of(cells, form))
    mark = form.decimal or {".": ",", ",": "."}.get(form.thousands or "") or _shown_mark(sample)
    if form.thousands and form.thousands == mark:
        raise ValueError("--thousands and --decimal name the same mark. Give each its own.")
    if not mark and sample.str.contains("[.,]").any():
        mark = _settle_mark(_respelt(present(cells, form)), form, found)
    numbers = _cast(cells, mark)
    if numbers is None:
        numbers = _parse(present(cells, form), mark, form, found).reindex(cells.index)
    if mark == "," and "decimal commas" not in found.notes and sample.str.contains(",").any():
        found.notes.append("decimal commas")
    return numbers


def without_marks(numbers: pd.Series, form: Format) -> pd.Series:
    """Blank the readings that are infinite, or that --missing names."""
    marks = pd.to_numeric([mark.replace(",", ".") for mark in form.missing], errors="coerce")
    if (is_infinite := np.isinf(numbers)).any():
        _warn_of_gaps(numbers[is_infinite].astype(str))
    is_gap = is_infinite | numbers.isin(marks) if len(marks) else is_infinite
    return numbers.mask(is_gap) if is_gap.any() else numbers


def _cast(cells: pd.Series, mark: str | None) -> pd.Series | None:
    """Read plain numbers at Arrow's speed, or return None."""
    if mark == ",":
        if cells.str.contains(".", regex=False).any():
            return None
        cells = cells.str.replace(",", ".", regex=False)
    array = pa.array(cells.array)
    if pa.compute.any(is_gap := pa.compute.is_in(array, pa.array(["", "NA"], array.type))).as_py():
        array = pa.compute.if_else(is_gap, None, array)
    for kind in (pa.int64(), pa.float64()):
        try:
            array[:100].cast(kind)  # a cast that fails is slow
            return array.cast(kind).to_pandas().set_axis(cells.index).rename(cells.name)
        except pa.ArrowInvalid:
            continue
    return None


def _respelt(cells: pd.Series) -> pd.Series:
    """Spell signs and digits plainly, and take off a unit if all the numbers have the same."""
    if _cast(cells, None) is not None:
        return cells
    plain = (
        cells.str.normalize("NFKC")
        .str.strip()
        .str.replace("[\N{MINUS SIGN}\N{EN DASH}]", "-", regex=True)
    )
    plain = plain.str.replace(r"^([-(]?)[$€£] ?", r"\1", regex=True)
    plain = plain.str.replace(r"^\(([0-9.,' ]+)\)$", r"-\1", regex=True)
    plain = plain.str.replace(r"^([0-9.,' ]+)-$", r"-\1", regex=True)
    numbers = plain[plain.str.contains("[0-9]")]
    unit = len(numbers) and (match := _WITH_UNIT.fullmatch(numbers.iloc[0])) and match[1]
    if unit and numbers.str.endswith(unit).all():
        return plain.str.removesuffix(unit).str.strip()
    return plain


def _shown_mark(cells: pd.Series) -> str | None:
    distinct = cells.unique().tolist()
    point, comma = (sum(map(bool, map(re.compile(_STYLES[m]).fullmatch, distinct))) for m in ".,")
    return "." if point > comma else "," if comma > point else None


def _settle_mark(cells: pd.Series, form: Format, found: Findings) -> str:
    """Tell whether the mark in 1.500 or 1,500 is the decimal one, by the rest of the file."""
    if mark := _shown_mark(cells) or found.spellings.get("decimal") or form.usual.get("decimal"):
        return mark
    marked = cells[cells.str.contains("[0-9][.,][0-9]")]
    if marked.empty or ("." in marked.iloc[0] and found.spellings.get("sep") != ";"):
        return "."
    mark, other = ".," if "." in marked.iloc[0] else ",."
    # Whoever writes 1,200 for a decimal would write 980,000.
    if cells.str.fullmatch("-?[0-9]{3}").any() and marked.str.endswith("0").any():
        return other
    raise ValueError(
        f"{cells.index.name} {marked.index[0]}: the mark in {marked.iloc[0]!r} may part thousands. "
        f"Pass --thousands {mark} if it does, or else --decimal {mark}"
    )


def _parse(cells: pd.Series, mark: str | None, form: Format, found: Findings) -> pd.Series:
    plain = _respelt(cells)
    if form.thousands and form.thousands not in "., ":
        plain = plain.str.replace(form.thousands, "", regex=False)
    mark = mark or _settle_mark(plain, form, found)
    is_read = plain.str.fullmatch(_STYLES[mark])
    if len(odd := cells[~is_read & plain.str.contains("[0-9]")]):
        raise ValueError(
            f"{cells.index.name} {odd.index[0]}: {odd.iloc[0]!r:.40} in {cells.name!r:.40} is no "
            f"number like the others. Mend it, or pass --missing {odd.iloc[0]!r:.40} or "
            f"--ignore {cells.name!r}."
        )
    if not is_read.all():
        _warn_of_gaps(cells[~is_read])
    digits = plain[is_read].str.replace(rf"[^-0-9eE{mark}]", "", regex=True)
    numbers = _cast(digits, mark)
    assert numbers is not None
    return numbers


def _warn_of_gaps(cells: pd.Series) -> None:
    warn(
        f"{cells.index.name} {cells.index[0]}: {some(f'{c!r:.30}' for c in cells.unique())} in "
        f"{cells.name!r:.40} is read as missing, in {len(cells):,} of the rows.",
        InputWarning,
    )
