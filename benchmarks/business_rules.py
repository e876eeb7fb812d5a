"""Recover 20 business rules from 300-row tables, with default settings: `python -m benchmarks.business_rules`.

Each table is written as people keep them, with columns that do not matter. A rule is recovered if the run calls it
solved and `program.py` is right on 1,000 fresh rows. In a second table 2% of the results are mistyped, and the run must
also list exactly those rows. The rules were written before the search that is measured on them.
"""

import argparse
import csv
import inspect
import json
import math
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from benchmarks.learning_runs import Results
from benchmarks.timing import print_table

ROWS, FRESH_ROWS, MISTYPED_ROWS = 300, 1000, 6
CENT = Decimal("0.01")
Record = dict[str, Any]


class Field(NamedTuple):
    """How a column's value is drawn, given the columns before it, and how it is written."""

    draw: Callable[[Random, Record], Any]
    write: Callable[[Any], str] = str


class Rule(NamedTuple):
    """A table's columns, and the function of some of them that gives the last."""

    function: Callable[..., Any]
    fields: dict[str, Field]
    result: str
    write: Callable[[Any], str]
    delimiter: str


RULES: list[Rule] = []


def rule(result: str, write: Callable[[Any], str] = str, delimiter: str = ",", **fields: Field) -> Callable[..., None]:
    """Add a rule. Its parameters name the columns that matter."""
    return lambda function: RULES.append(Rule(function, fields, result, write, delimiter))


def dollars(value: Decimal) -> str:
    """As in $1,234.50."""
    return f"${value:,.2f}"


def euros(value: Decimal) -> str:
    """As in 1.234,50 €."""
    return f"{value:,.2f} €".translate(str.maketrans(",.", ".,"))


def plain(value: Decimal) -> str:
    """As in 1234.50."""
    return f"{value:.2f}"


def yes_no(value: bool) -> str:
    """Yes or No."""
    return "Yes" if value else "No"


def cents(value: Decimal) -> Decimal:
    """To the nearest cent, halves upward."""
    return value.quantize(CENT, ROUND_HALF_UP)


def whole(low: int, high: int) -> Field:
    """A whole number."""
    return Field(lambda random, _: random.randint(low, high))


def amount(low: int, high: int, write: Callable[[Any], str] = str, places: int = 2) -> Field:
    """A decimal number."""
    scale = 10**places
    return Field(lambda random, _: Decimal(random.randint(low * scale, high * scale)).scaleb(-places), write)


def one_of(*labels: object) -> Field:
    """A category."""
    return Field(lambda random, _: random.choice(labels))


def flag(share: float = 0.5) -> Field:
    """Yes on this share of the rows."""
    return Field(lambda random, _: random.random() < share, yes_no)


def day(spelling: str = "%Y-%m-%d", after: str | None = None, within: tuple[int, int] = (0, 730)) -> Field:
    """A date, some days after another column's or after the start of 2024."""

    def draw(random: Random, record: Record) -> date:
        return (record[after] if after else date(2024, 1, 1)) + timedelta(random.randint(*within))

    return Field(draw, lambda value: value.strftime(spelling))


def reference(prefix: str) -> Field:
    """An identifier."""
    return Field(lambda random, _: f"{prefix}-{random.randint(10000, 99999)}")


PERSON = one_of("A. Novak", "B. Okafor", "C. Lindqvist", "D. Tanaka", "E. Moreau", "F. Haddad", "G. Silva", "H. Byrne")
REGION = one_of("North", "South", "East", "West")
NOTE = one_of("", "", "", "", "call first", "see email", "repeat customer, by phone")
US, GERMAN, WORDED = "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"


@rule(
    "gross_pay", dollars, employee=PERSON, week=day(US), site=REGION, hours=whole(20, 60), rate=amount(15, 45, dollars)
)
def overtime(hours: int, rate: Decimal) -> Decimal:
    """Time and a half past 40 hours."""
    return cents(rate * min(hours, 40) + rate * Decimal("1.5") * max(hours - 40, 0))


@rule("tax", plain, taxpayer=reference("TP"), region=REGION, age=whole(18, 80), income=whole(4000, 120000))
def income_tax(income: int) -> Decimal:
    """Nothing on the first 12,500, 20% up to 50,000, and 40% above."""
    return Decimal("0.2") * max(min(income, 50000) - 12500, 0) + Decimal("0.4") * max(income - 50000, 0)


@rule(
    "vat",
    euros,
    ";",
    invoice=reference("RE"),
    issued=day(GERMAN),
    goods=one_of("Food", "Books", "Electronics", "Clothing", "Medical"),
    net=amount(5, 2500, euros),
    paid=flag(),
)
def vat_by_category(goods: str, net: Decimal) -> Decimal:
    """A standard rate, a reduced one, and an exemption."""
    return cents(net * {"Food": 7, "Books": 7, "Medical": 0}.get(goods, 19) / 100)


@rule(
    "commission",
    dollars,
    deal=reference("D"),
    rep=PERSON,
    region=REGION,
    closed=day(),
    sale=amount(500, 40000, dollars),
)
def capped_commission(sale: Decimal) -> Decimal:
    """6% of the sale, up to 1,500."""
    return min(cents(sale * Decimal("0.06")), Decimal(1500))


@rule(
    "fine",
    plain,
    card=reference("LIB"),
    branch=REGION,
    due=day(WORDED),
    returned=day(WORDED, "due", (-14, 60)),
    renewals=whole(0, 3),
)
def library_fine(due: date, returned: date) -> Decimal:
    """25 cents a day late, up to 10."""
    return min(Decimal("0.25") * max((returned - due).days, 0), Decimal(10))


@rule(
    "total",
    dollars,
    booking=reference("BK"),
    guest=PERSON,
    room=one_of("Single", "Double", "Suite"),
    check_in=day(US),
    check_out=day(US, "check_in", (1, 14)),
    adults=whole(1, 3),
    floor=whole(1, 9),
    channel=one_of("Web", "Phone", "Agency"),
    note=NOTE,
)
def hotel_bill(room: str, check_in: date, check_out: date) -> Decimal:
    """A nightly rate by room, and a cleaning fee."""
    return Decimal({"Single": 89, "Double": 129, "Suite": 240}[room] * (check_out - check_in).days + 35)


@rule("charge", dollars, job=reference("J"), engineer=PERSON, visited=day(), hours=whole(1, 9), miles=whole(1, 60))
def weekend_call_out(visited: date, hours: int) -> Decimal:
    """A call-out fee, and an hourly rate that is higher at weekends."""
    return Decimal(45 + hours * (90 if visited.weekday() >= 5 else 60))


@rule("fee", plain, ticket=reference("P"), level=whole(1, 5), entered=day(), minutes=whole(5, 720))
def parking(minutes: int) -> Decimal:
    """2.50 for each hour begun, up to a daily maximum."""
    return min(Decimal("2.50") * math.ceil(minutes / 60), Decimal(18))


@rule(
    "fee",
    dollars,
    payment=reference("PAY"),
    taken=day(US),
    amount=amount(1, 900, dollars),
    brand=one_of("Debit", "Credit"),
)
def card_fee(amount: Decimal) -> Decimal:
    """2.9% and 30 cents."""
    return cents(amount * Decimal("0.029") + Decimal("0.30"))


@rule(
    "line_total",
    plain,
    order=reference("SO"),
    sku=reference("SKU"),
    warehouse=REGION,
    quantity=whole(1, 150),
    unit_price=amount(2, 60),
    buyer=PERSON,
)
def volume_discount(quantity: int, unit_price: Decimal) -> Decimal:
    """5% off from 20 units, and 10% from 100."""
    percent = 90 if quantity >= 100 else 95 if quantity >= 20 else 100
    return cents(quantity * unit_price * percent / 100)


@rule("tier", customer=reference("C"), joined=day(), region=REGION, orders=whole(1, 80), spend=amount(0, 8000, dollars))
def loyalty_tier(spend: Decimal) -> str:
    """Four tiers, by yearly spend."""
    return "Platinum" if spend >= 5000 else "Gold" if spend >= 2500 else "Silver" if spend >= 1000 else "Bronze"


@rule(
    "decision",
    application=reference("LN"),
    officer=PERSON,
    received=day(),
    score=whole(520, 830),
    income=whole(25000, 140000),
    debt_ratio=whole(5, 60),
    term=one_of(24, 36, 48, 60),
    homeowner=flag(),
    region=REGION,
)
def loan_decision(score: int, debt_ratio: int) -> str:
    """Decline a low score, approve a high one with little debt, and refer the rest."""
    if score < 600:
        return "Decline"
    return "Approve" if score >= 700 and debt_ratio <= 40 else "Refer"


@rule(
    "due",
    date.isoformat,
    invoice=reference("INV"),
    issued=day(),
    account=one_of("Retail", "Trade", "Government"),
    total=amount(50, 9000, dollars),
    owner=PERSON,
)
def payment_terms(issued: date, account: str) -> date:
    """14, 30 or 60 days, by kind of account."""
    return issued + timedelta({"Retail": 14, "Trade": 30, "Government": 60}[account])


@rule("ships", date.isoformat, order=reference("WEB"), ordered=day(), items=whole(1, 12), gift=flag(0.2), note=NOTE)
def next_working_day(ordered: date) -> date:
    """The next day that is not a Saturday or a Sunday."""
    return ordered + timedelta({4: 3, 5: 2}.get(ordered.weekday(), 1))


@rule(
    "bill",
    plain,
    meter=reference("M"),
    read_on=day(WORDED),
    previous=whole(10000, 60000),
    current=Field(lambda random, record: record["previous"] + random.randint(40, 900)),
    estimated=flag(0.1),
)
def electricity(previous: int, current: int) -> Decimal:
    """A standing charge, 12 cents a unit for the first 300, and 18 for the rest."""
    used = current - previous
    return Decimal("9.50") + Decimal("0.12") * min(used, 300) + Decimal("0.18") * max(used - 300, 0)


@rule(
    "payout",
    dollars,
    claim=reference("CL"),
    filed=day(US),
    adjuster=PERSON,
    loss=amount(100, 9000, dollars),
    deductible=one_of(250, 500, 1000),
    prior_claims=whole(0, 4),
)
def insurance_payout(loss: Decimal, deductible: int) -> Decimal:
    """80% of the loss above the deductible, up to 5,000."""
    return min(cents(max(loss - deductible, Decimal(0)) * Decimal("0.8")), Decimal(5000))


@rule(
    "order_units",
    sku=reference("SKU"),
    supplier=one_of("Northern Supply", "Harbour Goods", "Hill & Co."),
    on_hand=whole(0, 220),
    target=whole(80, 200),
    case_size=one_of(6, 12, 24),
    unit_cost=amount(1, 30),
    aisle=whole(1, 18),
)
def reorder(on_hand: int, target: int, case_size: int) -> int:
    """Whole cases, enough to reach the target."""
    return math.ceil(max(target - on_hand, 0) / case_size) * case_size


@rule(
    "refund",
    euros,
    ";",
    claim=reference("RK"),
    employee=PERSON,
    travelled=day(GERMAN),
    km=whole(4, 480),
    nights=whole(0, 4),
    tolls=amount(0, 25, euros),
    approved_by=PERSON,
)
def travel_expenses(km: int, nights: int, tolls: Decimal) -> Decimal:
    """30 cents a kilometre, 28 a night, and the tolls."""
    return Decimal("0.30") * km + 28 * nights + tolls


@rule(
    "points",
    receipt=reference("R"),
    store=REGION,
    bought=day(),
    total=amount(3, 400, dollars),
    member=flag(0.4),
    items=whole(1, 30),
)
def reward_points(total: Decimal, member: bool) -> int:
    """A point for each whole 5 spent, doubled for members."""
    return int(total // 5) * (2 if member else 1)


@rule(
    "breached",
    yes_no,
    ticket=reference("T"),
    agent=PERSON,
    priority=one_of("Low", "Normal", "Urgent"),
    opened=day(),
    closed=day(after="opened", within=(0, 14)),
    replies=whole(1, 12),
    channel=one_of("Email", "Chat", "Phone"),
)
def service_level(priority: str, opened: date, closed: date) -> bool:
    """Whether a ticket stayed open for longer than its priority allows."""
    return (closed - opened).days > {"Low": 10, "Normal": 5, "Urgent": 1}[priority]


def records(rule: Rule, random: Random, count: int) -> list[Record]:
    """Rows of a rule's table, as Python values."""
    rows = []
    for _ in range(count):
        record: Record = {}
        for name, field in rule.fields.items():
            record[name] = field.draw(random, record)
        record[rule.result] = rule.function(*(record[name] for name in inspect.signature(rule.function).parameters))
        rows.append(record)
    return rows


def mistyped(value: Any, others: list[Any], random: Random) -> Any:
    """A number with one wrong digit, a date that is some days out, or another row's label."""
    if isinstance(value, bool | str):
        return random.choice([other for other in others if other != value])
    if isinstance(value, date):
        return value + timedelta(random.choice([-10, -1, 1, 10]))
    text = plain(value) if isinstance(value, Decimal) else str(value)
    at = random.choice([at for at, character in enumerate(text) if character.isdigit()])
    return type(value)(text[:at] + random.choice("0123456789".replace(text[at], "")) + text[at + 1 :])


def write_table(path: Path, rule: Rule, rows: list[Record]) -> None:
    """Save rows as a spreadsheet does: with a byte order mark, CRLF, and headings in words."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=rule.delimiter)
        writer.writerow(heading(name) for name in [*rule.fields, rule.result])
        for row in rows:
            writer.writerow(
                [*(field.write(row[name]) for name, field in rule.fields.items()), rule.write(row[rule.result])]
            )


def heading(name: str) -> str:
    """A column's name in the file."""
    return name.replace("_", " ").capitalize()


def as_json(value: Any) -> Any:
    """A value as JSON Lines gives it."""
    return float(value) if isinstance(value, Decimal) else value.isoformat() if isinstance(value, date) else value


def passed(function: Callable[..., Any], columns: list[str], rule: Rule, rows: list[Record]) -> int:
    """On how many rows a function of these columns is right."""
    names, count = {heading(name): name for name in rule.fields}, 0
    for row in rows:
        try:
            count += as_json(function(*(as_json(row[names[column]]) for column in columns))) == as_json(
                row[rule.result]
            )
        except (ArithmeticError, LookupError, ValueError):
            continue
    return count


def measure(rule: Rule, typos: int, seed: int, limit: float) -> dict[str, Any]:
    """One whole command, in a process of its own."""
    random = Random(f"{rule.function.__name__} {seed}")
    rows, fresh = records(rule, random, ROWS), records(rule, random, FRESH_ROWS)
    spoiled = sorted(random.sample(range(ROWS), typos))
    for at in spoiled:
        rows[at][rule.result] = mistyped(rows[at][rule.result], [row[rule.result] for row in fresh], random)
    with tempfile.TemporaryDirectory() as folder:
        table, output = Path(folder, f"{rule.function.__name__}.csv"), Path(folder, "run")
        write_table(table, rule, rows)
        settings = ["task=examples", f"task.path={table}", f"budget.seconds={limit}", f"hydra.run.dir={output}"]
        started, root = time.perf_counter(), Path(__file__).parents[1]
        ran = subprocess.run(
            [sys.executable, "train.py", *settings], capture_output=True, check=False, cwd=root, text=True
        )
        seconds = time.perf_counter() - started
        if not (output / "result.json").exists():
            return {"recovered": False, "verdict": "refused", "passed": 0, "seconds": seconds, "program": ran.stderr}
        result, source = json.loads((output / "result.json").read_bytes()), output / "program.py"
        right = passed(runpy.run_path(str(source))[result["function"]], result["arguments"], rule, fresh)
        reported = result["verdict"] == ("outliers" if typos else "solved")
        recovered = reported and result["outliers"] == [at + 2 for at in spoiled] and right == FRESH_ROWS
        program = source.read_text()
    return {
        "recovered": recovered,
        "verdict": result["verdict"],
        "passed": right,
        "seconds": seconds,
        "program": program,
    }


def main() -> None:
    """Run what is not yet stored, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=["clean", "mistyped"], default=["clean", "mistyped"])
    parser.add_argument("--seed", type=int, default=0, help="of the rows")
    parser.add_argument("--limit", type=float, default=60, help="seconds for each run")
    parser.add_argument("--results", type=Path, default=Path("outputs/benchmarks/business_rules.json"))
    options = parser.parse_args()
    results = Results(options.results)
    for kind in options.tables:
        typos, rows = MISTYPED_ROWS if kind == "mistyped" else 0, []
        for each in RULES:
            name = each.function.__name__
            key = f"{name}, {kind}, seed {options.seed}, {options.limit:g} s"
            run = results.get(key, partial(measure, each, typos, options.seed, options.limit))
            rows.append((name, yes_no(run["recovered"]), run["verdict"], run["passed"], run["seconds"]))
        title = f"From {ROWS} {kind} rows: {sum(row[1] == 'Yes' for row in rows)} of {len(rows)} recovered"
        print_table(title, ("Rule", "Recovered", "Verdict", f"Right, of {FRESH_ROWS:,} fresh rows", "Seconds"), rows)


if __name__ == "__main__":
    main()
