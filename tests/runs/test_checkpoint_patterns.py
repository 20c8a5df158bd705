import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilothouse.browser.patterns import matches


@pytest.mark.parametrize(
    ("pattern", "url", "expected"),
    [
        ("/checkout", "https://shop.test/checkout?step=2", True),
        ("*/checkout", "https://shop.test/Checkout/?step=2#card", True),
        ("**/checkout", "https://shop.test/%63heckout", True),
        ("/pay/*", "https://shop.test/pay", True),
        ("shop.test/pay/*", "https://shop.test/pay/card", True),
        ("*.bank.test/*", "https://www.bank.test", True),
        ("*?step=[2]", "https://shop.test/?step=[2]", True),
        ("*?step=[2]", "https://shop.test/xstep=2", False),
        ("/pay/*", "https://shop.test/repay/card", False),
        ("*/checkout", "https://shop.test/checkout/help", False),
    ],
)
def test_a_pattern(pattern, url, expected):
    assert matches(pattern, url) == expected


@given(st.text("ab/?[]#.-", max_size=20), st.data())
def test_an_address_with_any_part_starred_matches_itself(path, data):
    url = f"https://shop.test/{path}"
    start, end = sorted(data.draw(st.integers(0, len(url))) for _ in range(2))
    assert matches(f"{url[:start]}*{url[end:]}", url)
