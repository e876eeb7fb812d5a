"""Verdicts on given programs, with no search."""

import math
from itertools import product
from random import Random

import pytest

from tensor_computer.language.schema import Column, Row, Schema
from tensor_computer.language.tree import Function, call, constant, parameters
from tensor_computer.learn.evidence.baseline import result_bits
from tensor_computer.learn.evidence.choice import choose
from tensor_computer.learn.evidence.narrowing import with_narrowed_gaps
from tensor_computer.learn.evidence.probes import probes
from tensor_computer.learn.evidence.verdict import judge, known_table
from tensor_computer.tasks.dataset import Dataset, divided

NUMBERS = Schema((Column("x"), Column("y")), (Column("result"),))
TEXTS = Schema((Column("name", "text"),), (Column("result", "text"),))
(X, Y), (NAME,) = parameters(NUMBERS), parameters(TEXTS)
LINE = call("add", call("multiply", 35, X), 495)


def rows_of(table):
    return [Row(tuple(row[:-1]), (row[-1],), line) for line, row in enumerate(table, 2)]


def sampled(rule, count, seed=0):
    random = Random(seed)
    return [(x, y, rule(x, y)) for x, y in zip(*(random.sample(range(1000), count) for _ in "xy"), strict=True)]


def verdict_on(table, *trees, schema=NUMBERS):
    dataset = table if isinstance(table, Dataset) else divided("f", schema, rows_of(table), [], "f.csv", 0)
    known = known_table(dataset)
    choice = choose(known, [known.fit(Function("f", schema, (tree,))) for tree in trees])
    return judge(dataset, choice), choice.fit.answer


def test_the_trivial_predictor_counts_the_arrangements_of_labels():
    labels = [1] * 2 + [0] * 64
    assert result_bits(NUMBERS, rows_of([(0, 0, each) for each in labels])) == pytest.approx(
        math.log2(math.comb(66, 2))
    )


@pytest.mark.parametrize("top", [2, 10, 1000, 2**40])
def test_the_trivial_predictor_never_overstates_what_uniform_results_hold(top):
    random = Random(top)
    bits = result_bits(NUMBERS, rows_of([(0, 0, random.randrange(top)) for _ in range(100)]))
    assert 0.85 * 100 * math.log2(top) < bits < 100 * math.log2(top)


def test_three_rows_of_text_are_enough_and_one_is_not():
    table = [(name, name.split()[0]) for name in ("Grace Hopper", "Alan Turing", "Edsger Dijkstra")]
    assert verdict_on(table, call("before", NAME, " "), schema=TEXTS)[0].verdict == "solved"
    assert verdict_on(table[:1], call("before", NAME, " "), schema=TEXTS)[0].verdict == "undetermined"


@pytest.mark.parametrize(("count", "verdict"), [(40, "undetermined"), (150, "solved")])
def test_a_constant_needs_many_rows(count, verdict):
    assert verdict_on(sampled(lambda x, y: 0, count), constant(0))[0].verdict == verdict


def test_a_whole_truth_table_leaves_nothing_open():
    table = [(x, y, x ^ y) for x, y in product((0, 1), repeat=2)]
    assert verdict_on(table, call("bit_xor", X, Y))[0].verdict == "solved"
    assert verdict_on(table[:3], call("bit_xor", X, Y))[0].verdict == "undetermined"


def test_a_rival_is_found_with_an_input_that_parts_the_two():
    judgement, _ = verdict_on([(x, x, 3 * x) for x in range(5, 500, 9)], call("multiply", 3, X))
    (rival,) = judgement.rivals
    x, y = rival.arguments
    assert (judgement.verdict, rival.routine.function.results) == ("undetermined", (call("multiply", 3, Y),))
    assert (rival.gives, rival.chosen_gives) == (str(3 * y), str(3 * x))
    assert x != y


def test_a_gap_at_a_threshold_is_stated_and_is_no_rival():
    table = [row for row in sampled(lambda x, y: y if x < 500 else 0, 100) if not 470 <= row[0] <= 530]
    table += [(470, 5, 5), (530, 5, 0)]
    judgement, _ = verdict_on(table, *(call("if", call("less", X, edge), Y, 0) for edge in (480, 520)))
    assert (judgement.verdict, judgement.rivals) == ("solved", [])
    assert "between 470 and 530" in judgement.gaps[0]


def test_branches_that_remember_mistyped_rows_become_outliers():
    table, tree = sampled(lambda x, y: 35 * x + 495, 100), LINE
    for at, value in [(7, 1234), (20, 99999), (61, 3)]:
        table[at], tree = (*table[at][:2], value), call("if", call("equal", X, table[at][0]), value, tree)
    judgement, answer = verdict_on(table, tree)
    assert (judgement.verdict, judgement.outliers, answer.function.results) == ("outliers", [9, 22, 63], (LINE,))


def test_among_repeated_rows_a_mistake_is_outvoted_and_a_special_case_is_not():
    table = [(x, 1, 77 if x == 317 else 35 * x + 495) for x in range(310, 322)] * 10
    special = call("if", call("equal", X, 317), 77, LINE)
    for at in (13, 26, 40):
        table[at] = (*table[at][:2], at)
    judgement, answer = verdict_on(table, LINE, special)
    assert (judgement.verdict, judgement.outliers, answer.function.results) == ("outliers", [15, 28, 42], (special,))


def test_a_branch_that_one_of_few_rows_needs_is_not_solved():
    table = [*sampled(lambda x, y: 35 * x + 495, 9), (317, 4, 88)]
    judgement, _ = verdict_on(table, call("if", call("equal", X, 317), 88, LINE))
    assert judgement.verdict == "undetermined"
    assert "line 11" in judgement.doubts[0]


def test_a_short_special_case_is_no_outlier():
    table = [(0, 5, 0), *sampled(lambda x, y: 35 * x + 495, 25)]
    assert verdict_on(table, LINE, call("if", call("equal", X, 0), 0, LINE))[0].verdict == "solved"


def test_wrong_rows_that_share_a_range_are_said_to():
    judgement, _ = verdict_on(sampled(lambda x, y: 35 * x + 495 + (y > 970) * x, 300), LINE)
    assert judgement.verdict == "outliers"
    assert "in y" in judgement.doubts[0]


def test_a_program_that_fails_only_held_out_rows_is_unsolved():
    rows = rows_of(sampled(lambda x, y: 35 * x + 495, 100))
    held_out = [row._replace(results=(at,)) if at < 5 else row for at, row in enumerate(rows[80:])]
    judgement, _ = verdict_on(Dataset("f", NUMBERS, rows[:80], held_out), LINE)
    assert (judgement.verdict, judgement.held_out) == ("unsolved", {"cases": 20, "passed": 15})


def stepped(edge, held_out):
    """The known rows leave 498 to 507 open, and the program that they choose steps at 500."""
    rows = rows_of([(x, x % 97, x % 97 if x < edge else 0) for x in [*range(3, 1000, 9), *held_out]])
    dataset = Dataset("f", NUMBERS, rows[: -len(held_out)], rows[-len(held_out) :])
    known = known_table(dataset)
    return dataset, choose(known, [known.fit(Function("f", NUMBERS, (call("if", call("less", X, 500), Y, 0),)))])


def test_a_held_out_row_inside_a_gap_narrows_it_and_is_no_longer_counted_as_held_out():
    dataset, choice = with_narrowed_gaps(*stepped(505, [100, 503, 700]))
    judgement = judge(dataset, choice)
    assert (judgement.verdict, judgement.held_out) == ("solved", {"cases": 2, "passed": 2})
    assert "x < 505" in choice.fit.answer.pseudocode
    assert "between 503 and 507" in judgement.gaps[0]


def test_a_held_out_row_outside_the_gap_moves_nothing():
    dataset, choice = stepped(505, [100, 700])
    dataset.held_out[1] = dataset.held_out[1]._replace(results=(700 % 97,))
    assert with_narrowed_gaps(dataset, choice) == (dataset, choice)


def test_a_count_of_characters_that_only_equal_words_bear_out_loses_to_a_separator():
    table = [("Nancy Miller", "N Miller"), ("Jo Garcia", "J Garcia")]
    counting = call("concatenate", call("character", NAME, 0), call("drop", NAME, -7))
    judgement, answer = verdict_on(table, counting, schema=TEXTS)
    assert (judgement.verdict, answer.outputs([("Al Wu",)])) == ("undetermined", [("A Wu",)])


def test_a_count_of_characters_stays_where_fields_have_fixed_widths():
    table = [(code, code[:4]) for code in ("2021-07", "1999-12", "2008-03", "1984-11")]
    judgement, answer = verdict_on(table, tree := call("take", NAME, 4), schema=TEXTS)
    assert (judgement.verdict, answer.function.results) == ("solved", (tree,))


def test_a_part_that_has_one_value_in_a_few_rows_has_that_constant_for_a_rival():
    table = [(name, name + "x") for name in ("xylophone", "xenophobia", "xanthic")]
    judgement, _ = verdict_on(table, call("concatenate", NAME, call("character", NAME, 0)), schema=TEXTS)
    assert judgement.verdict == "undetermined"


def test_probes_keep_to_the_width_of_the_integers():
    rows = [Row((x,), ()) for x in (0, 90, 170, 255)]
    assert max(probes(Schema((Column("x"),), (), bits=8), rows, 200, Random(0))) == (255,)


def test_probes_keep_an_end_close_to_its_start_but_part_equal_columns():
    random = Random(0)
    starts = random.sample(range(10_000, 90_000), 60)
    rows = [Row((start, start + random.randrange(400)), ()) for start in starts]
    assert all(0 <= end - start < 450 for start, end in probes(NUMBERS, rows, 200, random))
    assert any(a != b for a, b in probes(NUMBERS, [Row((start, start), ()) for start in starts], 200, random))


def test_probes_are_new_and_have_the_shape_of_the_rows():
    schema = Schema((Column("cents"), Column("a", depth=1), Column("b", depth=1), Column("code", "text")), ())
    random, rows = Random(0), []
    for dollars in random.sample(range(1000), 40):
        length = random.randint(2, 5)
        lists = (random.sample(range(100), length) for _ in "ab")
        rows.append(Row((100 * dollars, *lists, f"ID-{random.randint(100, 999)}"), ()))
    found = probes(schema, rows, 200, random)
    assert len({str(probe) for probe in found} - {str(row.arguments) for row in rows}) > 180
    for cents, a, b, code in found:
        assert (cents >= 0, cents % 100, len(a), code[:3], len(code)) == (True, 0, len(b), "ID-", 6)
