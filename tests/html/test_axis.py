from sentinel.html import templates
from sentinel.html.axis import round_axis


def test_ticks_are_round_and_those_of_counts_are_whole():
    assert round_axis(0, 9, str).ticks == (0, 2.5, 5, 7.5, 10)
    assert round_axis(0, 9, str, counts=True).ticks == (0, 5, 10)
    assert round_axis(0, 1, str, counts=True).ticks == (0, 1)


def test_a_value_is_placed_from_the_left_or_the_top_and_never_outside():
    axis = round_axis(0, 40, str)
    assert [axis.x(value) for value in (-5, 10, 99)] == [0, 25, 100]
    assert [axis.y(value) for value in (-5, 10, 99)] == [100, 75, 0]


def test_the_grid_marks_a_contrasts_zero_and_escapes_labels():
    grid = templates("sentinel.html", "").get_template("chart.html").module.grid
    drawn = grid(round_axis(0, 3, "{:g}".format, contrast=True), [(50, "<b>")])
    assert drawn.count('class="grid"') == 4 and "&lt;b&gt;" in drawn
    assert '<line class="zero" x2="100%" y1="75.0%"' in drawn
