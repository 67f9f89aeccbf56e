import itertools
import json
import secrets

import numpy as np
import pytest
from msgspec.structs import replace

from homehark_notify.desk import Desk
from homehark_shared.messages.desk import Query
from homehark_shared.messages.sound import Clip


@pytest.fixture
def ask(home):
    def ask(name, **args):
        query = Query(id=secrets.token_hex(4), ticket=home.core.receipts.ticket, name=name, args=args)
        return json.loads(Desk(home.core, home.database).answer(query).body)

    return ask


def fill_history(home, count):
    """Old incidents, spread over days, rooms and kinds."""
    model = home.core.journal.open("fall", home.core.clock.now_s)
    table = home.core.journal._table
    for number in range(count):
        started_at = model.started_at.replace(year=2000 + number // 1000, day=1 + number // 50 % 20)
        incident = replace(model, id=f"1{number:07}", stage="resolved", started_at=started_at)
        incident.kind, incident.room = ("fall", "cry")[number % 2], ("hall", "kitchen", "nursery")[number % 3]
        table.put(incident.id, incident)
        table.archive(incident.id)
    table.delete(model.id)
    home.core.save()


def test_pages_join_up_to_exactly_the_filtered_history(home, ask):
    fill_history(home, 400)
    found, before = [], ""
    while page := ask("incidents", room="hall", kind="cry", before=before):
        found += [incident["id"] for incident in page]
        before = found[-1]
    assert found == [f"1{number:07}" for number in reversed(range(400)) if number % 6 == 3]


def test_no_filter_makes_a_page_cost_more_as_the_history_grows(make_home):
    def steps(count, filters):
        home, counted = homes[count], itertools.count()
        home.database._connect().set_progress_handler(lambda: next(counted) and 0, 10)
        query = Query(
            id="", ticket=home.core.receipts.ticket, name="incidents", args=filters | {"limit": "10"}
        )
        Desk(home.core, home.database).answer(query)
        return next(counted)

    homes = {count: make_home() for count in (100, 10_000)}
    for count, home in homes.items():
        fill_history(home, count)
    facets = {"room": "hall", "wearer": "nobody", "kind": "inactivity", "day": "2000-03-01"}
    for size in range(5):
        for filters in map(dict, itertools.combinations(facets.items(), size)):
            assert steps(10_000, filters) <= 2 * steps(100, filters) + 2, filters


def test_a_replayed_command_is_not_obeyed_again(home):
    desk, args = (
        Desk(home.core, home.database),
        {"device": "room/hall", "name": "listening", "payload": "OFF"},
    )
    query = Query(id="one", ticket=home.core.receipts.ticket, name="command", args=args)
    assert desk.answer(query).error == ""
    home.command("listening", "ON", "room/hall")
    assert desk.answer(query) is None
    assert home.state("room/hall")["listening"]


def test_crying_is_charted_by_hour_and_a_rejected_cry_leaves_the_chart(home, ask):
    home.crash(down_s=3600 - 20)
    home.cry(40, nursery=-30)
    hours = ask("days")["crying_s"]["2027-03-01"]
    assert hours[12] == pytest.approx(20, abs=3)
    assert hours[13] == pytest.approx(20, abs=3)
    assert sum(ask("days", room="hall")["crying_s"]["2027-03-01"]) == 0
    home.command("not_a_cry")
    assert sum(ask("days")["crying_s"]["2027-03-01"]) == 0


def test_a_wearers_day_is_kept_by_the_minute_through_a_restart(home, ask):
    home.wait(180, step_s=1)
    home.doing["resident"] = "walking"
    home.wait(170, step_s=1)
    home.core.note()
    home.core.save()
    home.crash()
    assert ask("days")["timelines"]["resident"] == [[720, 723, "sitting"], [723, 726, "walking"]]


def test_a_label_files_the_clip_and_a_changed_label_moves_it_even_days_later(home):
    def filed():
        return sorted(path.parts[-4:-2] for path in home.config.labelled_dir.rglob("*.wav"))

    home.cry(12, nursery=-30)
    cry = home.events[0]["id"]
    home.core.evidence.received("nursery", Clip(id=cry, samples=np.ones(160_000, np.int16)))
    assert filed() == []
    home.command("reason", f"{cry} Hunger")
    assert filed() == [("reasons", "hunger"), ("sounds", "cry")]
    home.wait(70)
    home.crash(down_s=3 * 86400)
    home.wait(1)
    home.command("not_a_cry", cry)
    assert filed() == [("sounds", "other")]
    home.command("undo", cry)
    assert filed() == []
