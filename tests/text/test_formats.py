from sentinel.text import formats


def test_figures_are_short_and_never_round_to_nothing():
    assert [formats.compact(n) for n in (9_999, 12_345, 999_999)] == ["9,999", "12.3k", "1M"]
    assert [formats.percent(*n) for n in ((1, 10**5), (1, 4), (0, 0))] == ["<0.1%", "25%", "–"]
    assert [formats.clock(n) for n in (-3, 65, 9000)] == ["0:00", "1:05", "2 h"]


def test_most_is_never_rounded_to_all():
    shares = [formats.percent(part, 10**5) for part in (99_900, 99_999, 10**5, 4 * 10**5)]
    assert shares == ["99.9%", ">99.9%", "100%", "400%"]


def test_a_count_agrees_with_its_noun():
    assert [formats.count(n, "case") for n in (0, 1, 1200)] == ["0 cases", "1 case", "1,200 cases"]


def test_nothing_that_a_terminal_obeys_is_printable():
    assert formats.printable("é \x1b[2J\n\u202e\ud800") == "é ?[2J???"
    assert formats.printable("a\tb", " ") == "a b"
