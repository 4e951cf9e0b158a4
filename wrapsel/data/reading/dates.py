"""Dates as people write them."""

from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from wrapsel.data.reading.cells import Texts, is_missing, matches
from wrapsel.errors import SettingsError

ISO = "ISO8601"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_DATE = (
    r"(?:[A-Za-z]+,? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|\d\d[-.]\d\d[-.]\d\d|\d\d?[- /]?{_MONTH},?[- /]?\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
    r"(?:[ T,].*)?"
)
_DAYS = (
    *(f"%Y{mark}%m{mark}%d" for mark in ("-", "/", ".", "")),
    *(f"%d{mark}%m{mark}{year}" for mark in "/-." for year in ("%Y", "%y")),
    *(f"%m{mark}%d{mark}{year}" for mark in "/-" for year in ("%Y", "%y")),
    *(
        day.replace("%b", month)
        for month in ("%b", "%B")
        for day in (
            *(f"%d{mark}%b{mark}{year}" for mark in (" ", "-", "/", "") for year in ("%Y", "%y")),
            *("%b %d, %Y", "%b %d %Y", "%d %b, %Y", "%a, %d %b %Y", "%A, %b %d, %Y"),
            *("%b %Y", "%b-%Y", "%b-%y"),
        )
    ),
    *("%m/%Y", "%Y/%m"),
)
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%H:%M:%S %z")
_TIMES = ("", *(gap + clock for gap in (" ", ", ") for clock in _CLOCKS), " %H:%M:%S %Z")
_REMEDY = "Correct it, or state the format in `date_formats` or the type in `types`."


def looks_like_dates(texts: Texts) -> bool:
    """Whether most of the column's values are shaped like a date."""
    counts = texts.counts
    return 2 * counts[matches(texts.tidy, _DATE)].sum() > counts[~is_missing(texts.tidy)].sum()


def read_dates(
    texts: Texts, formats: tuple[str, ...] = (), *, stated: bool = False
) -> tuple[np.ndarray, str | None]:
    """The dates, in UTC where they have a zone, and their format.

    The given formats are tried first. Unless they are `stated`, others may stand in for them.
    """
    present = ~is_missing(texts.tidy)
    values = pd.Index(pc.replace_substring_regex(texts.tidy, r"\s+", " ").to_pandas())
    readings = {form: _parse(values, form) for form in formats}
    if not stated and not any((~np.isnat(read) >= present).all() for read in readings.values()):
        samples = values[present][[0, present.sum() // 2, -1]] if present.any() else []
        readings = {form: _parse(values, form) for form in [ISO, *_formats_of(list(samples))]}
    failures = {form: np.isnat(read) & present for form, read in readings.items()}
    best = min(failures, key=lambda form: failures[form].sum())
    if failures[best].any():
        wanted = f"in the format {best!r}" if stated else "written as the column's others are"
        raise texts.refuse(failures[best], f"which is not a date {wanted}. {_REMEDY}")
    for form, read in readings.items():
        differs = (read != readings[best]) & present
        if differs.any() and not failures[form].any():
            raise texts.refuse(
                differs,
                "where day and month cannot be told apart. State the column's format in "
                f"`date_formats`: {best!r} or {form!r}.",
            )
    return readings[best][texts.codes], best


def _parse(values: pd.Index, form: str) -> np.ndarray:
    try:
        parsed = pd.to_datetime(values, format=form, errors="coerce", utc=True)
    except ValueError as error:
        raise SettingsError(f"The date format {form!r} cannot be used: {error}.") from None
    dates = parsed.tz_localize(None).to_numpy().astype("datetime64[us]")
    dates[values.isin(["now", "today"])] = np.datetime64("NaT")  # pandas reads these as the present
    return dates


def _formats_of(samples: list[str]) -> list[str]:
    """The formats that fit any sample. Day and time are matched apart, to try fewer."""
    found = []
    for sample in dict.fromkeys(samples):
        words = sample.split(" ")
        cut = next((place for place, word in enumerate(words) if ":" in word), len(words))
        day = " ".join(words[:cut]).rstrip(",")
        for form in (form for form in _DAYS if _fits(day, form)):
            found += [form + time for time in _TIMES if _fits(sample, form + time)]
    return list(dict.fromkeys(found))


def _fits(text: str, form: str) -> bool:
    if form == "%Y%m%d" and len(text) != 8:
        return False
    try:
        datetime.strptime(text, form)
    except ValueError:
        return False
    return True
