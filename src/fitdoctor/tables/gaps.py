"""The words that people write for "no value"."""

SPACES = " \t\r\n\0\x1a\u00a0\u202f\u2009\u200b\u3000\ufeff"
# Gaps in any column. The spelling is exact, since "Na" is sodium and "Nan" a name.
GAPS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "NaN", "nan", "NAN", "NaT", "<NA>"}
    | {"NULL", "null", "Null", "(null)", "\\N", "#N/A", "#NA", "#NV"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
# Gaps among numbers or dates, in any letter case. Among words they may be labels.
GAPS_AMONG_VALUES = frozenset(
    {gap.lower() for gap in GAPS}
    | {"-", "--", "---", "\u2013", "\u2014", ".", "..", "...", "none", "nil", "missing", "-nan"}
)


def is_gap(text: str) -> bool:
    return text.lower() in GAPS_AMONG_VALUES
