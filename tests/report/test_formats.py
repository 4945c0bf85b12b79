import pytest

from fitdoctor.phrases import count, listing
from fitdoctor.report.formats import number, share


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (24_512.3, "24,500"), (1, "1.00"), (9.996, "10.0"), (-0.00142, "-0.00142"), (0, "0"),
        (0.99962, "0.9996"), (3e-9, "3.00e-09"), (None, "n/a"), ("inf", "inf"), ("-inf", "-inf"),
    ],
)  # fmt: skip
def test_number(value, written):
    assert number(value) == written


def test_a_share_needs_a_positive_whole():
    assert [share(1, 4), share(-1e-9, 4)] == ["25%", "0%"]
    assert {share(1, 0), share(1, -2), share(None, 2), share("inf", 2), share(1, None)} == {""}


def test_counts_and_lists():
    assert [count(1, "row"), count(1200, "category")] == ["1 row", "1,200 categories"]
    assert [listing("abc", 2), listing("abcd", 2)] == ["a, b, c", "a, b and 2 more"]
