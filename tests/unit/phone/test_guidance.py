"""The warnings about a topic, and the QR code."""

import pytest
import segno

from sayso.phone import adding, guidance, qr_code

LINK = "https://t.me/a_bot?start=Zm9vYmFyYmF6cXV4MTIzNA"


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://ntfy.example/4kq9x2m7wp3zt8vb", []),
        ("https://ntfy.example/alerts", ["easy to guess"]),
        ("https://ntfy.example/a-long-path-in-front/alerts", ["easy to guess"]),
        ("https://ntfy.example/testtesttesttesttest", ["easy to guess"]),
        ("https://:tk_1@ntfy.example/alerts", []),
        ("http://box.example/alerts", ["easy to guess", "plain http"]),
        ("http://localhost:80/4kq9x2m7wp3zt8vb", []),
        ("http://[::1]/4kq9x2m7wp3zt8vb", []),
        ("http://127.0.0.1.example/4kq9x2m7wp3zt8vb", ["plain http"]),
    ],
)
def test_warnings(url, expected):
    for warning, words in zip(guidance.ntfy_warnings(url), expected, strict=True):
        assert words in warning


def test_each_suggested_topic_is_new_and_gets_no_warning():
    urls = {adding.suggest_ntfy_url() for _ in range(200)}
    assert len(urls) == 200
    assert not any(map(guidance.ntfy_warnings, urls))


def test_the_rows_hold_the_codes_squares_within_a_light_margin():
    squares = []
    for row in qr_code.rows(LINK, 80, 24):
        squares.append([int(block in " ▄") for block in row])
        squares.append([int(block in " ▀") for block in row])
    code = [list(row) for row in segno.make_qr(LINK, error="L").matrix]
    assert [row[2:-2] for row in squares[2:-3]] == code
    assert sum(map(sum, squares)) == sum(map(sum, code))


def test_a_code_is_whole_or_absent():
    rows = qr_code.rows(LINK, 80, 24)
    width = len(rows[0])
    assert qr_code.rows(LINK, width, len(rows)) == rows
    assert qr_code.rows(LINK, width - 1, len(rows)) == []
    assert qr_code.rows(LINK, width, len(rows) - 1) == []
