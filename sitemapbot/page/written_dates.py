"""A day as people write it. One that can be read two ways is no date."""

import re
from collections import defaultdict
from datetime import date

# In the form that a date gives them, which in Polish and Russian is the genitive.
_MONTH_NAMES = """
    january february march april may june july august september october november december
    januar februar märz april mai juni juli august september oktober november dezember
    janvier février mars avril mai juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
    janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro
    januari februari maart april mei juni juli augustus september oktober november december
    jänner feber mrt april maj juni juli augusti setiembre oktober november december
    stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia
    января февраля марта апреля мая июня июля августа сентября октября ноября декабря
    ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık
""".split()  # noqa: RUF001

_YEAR = r"(?:199|20[0-9])[0-9]"
_WORD = r"[^\W\d_]{3,12}"
_ORDINAL = r"(?:st|nd|rd|th|er|º|\.)?"
DAY = re.compile(
    rf"""(?<![0-9])(?:
        (?P<y1>{_YEAR}) \s?[-/.年년]\s? (?P<m1>[0-9]{{1,2}}) \s?[-/.月월]\s? (?P<d1>[0-9]{{1,2}}) (?:\s?[日일])?
      | (?P<first>[0-9]{{1,2}}) (?P<mark>[-/.])\s? (?P<second>[0-9]{{1,2}}) (?P=mark)\s? (?P<y2>{_YEAR})
      | (?P<d3>[0-9]{{1,2}}) {_ORDINAL} [-\s]? (?:de\s|of\s)? (?P<m3>{_WORD}) \.?,?[-\s] (?:del?\s)? (?P<y3>{_YEAR})
      | \b(?P<m4>{_WORD}) \.?\s (?P<d4>[0-9]{{1,2}}) {_ORDINAL} ,?\s (?P<y4>{_YEAR})
    )(?![0-9])""",
    re.I | re.X,
)


def _months_by_beginning() -> dict[str, int]:
    months: defaultdict[str, set[int]] = defaultdict(set)
    for place, name in enumerate(_MONTH_NAMES):
        for length in range(3, len(name) + 1):
            months[name[:length]].add(place % 12 + 1)
    return {beginning: numbers.pop() for beginning, numbers in months.items() if len(numbers) == 1}


_MONTHS = _months_by_beginning()


def day_of(found: re.Match[str], *, dots_put_the_day_first: bool = False) -> str | None:
    """For a match of `DAY`."""
    if found["y1"]:
        month, day = int(found["m1"]), int(found["d1"])
    elif found["y2"]:
        day, month = int(found["first"]), int(found["second"])
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and not (dots_put_the_day_first and found["mark"] == "."):
            return None
    else:
        month, day = _MONTHS.get((found["m3"] or found["m4"]).lower(), 0), int(found["d3"] or found["d4"])
    try:
        return date(int(found["y1"] or found["y2"] or found["y3"] or found["y4"]), month, day).isoformat()
    except ValueError:
        return None
