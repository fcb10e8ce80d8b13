"""Pairing a terminal's replies with the queries that it was sent."""

from textual.geometry import Offset

from sayso.ui.terminal_queries import Queries, is_function_key

HOME = Offset(0, 0)


def test_a_reply_names_its_query_though_earlier_ones_were_lost():
    queries = Queries()
    lost, answered, _ = (queries.new(80) for _ in range(3))
    assert queries.answered_by(answered.position) == answered
    assert queries.answered_by(lost.position) is None
    assert queries.answered_by(HOME) is None


def test_replies_that_always_name_one_place_are_counted():
    queries = Queries()
    first, second = queries.new(80), queries.new(80)
    assert [queries.answered_by(HOME) for _ in range(3)] == [first, second, None]


def test_of_two_queries_at_one_place_a_reply_counts_for_the_older():
    queries = Queries()
    older, *_, newer = (queries.new(4) for _ in range(5))
    assert older.position == newer.position
    assert queries.answered_by(newer.position) == older


def test_no_reply_looks_like_a_key():
    queries = Queries()
    assert not any(is_function_key(queries.new(80).position) for _ in range(200))
    assert is_function_key(Offset(1, 0))
