"""The manual's links, commands and config examples."""

import asyncio
import re
import shlex
from contextlib import aclosing, closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import typer
import yaml

from homehark.app import app
from homehark_capture.sources.listening import listened_to
from homehark_capture.sources.supervisor import Trouble, supervised
from homehark_classify.store import SHIPPED
from homehark_notify.clock import Clock
from homehark_notify.home_assistant.entities import home_entities, room_entities, wearer_entities
from homehark_notify.household import Household
from homehark_notify.states import device_states
from homehark_notify.storage.database import Database
from homehark_shared.config import Config, load_config

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}


class Anything(dict):
    """An environment in which every `!env` name is set."""

    def __contains__(self, name):
        return True

    def __missing__(self, name):
        return "a-long-enough-secret"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_every_link_leads_somewhere(name):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name].read_text()):
        page = PAGES[name].parent / target if target else PAGES[name]
        assert page.exists(), target
        assert not anchor or anchor in anchors(page), f"{target}#{anchor}"


def test_every_command_and_option_that_is_named_exists():
    text = "\n".join(page.read_text() for page in PAGES.values())
    fenced = re.findall(r"```(\w*)\n(.*?)```", text, re.S)
    blocks = "\n".join(block for language, block in fenced if language in ("", "sh"))
    lines = re.findall(r"`homehark ([a-z][^`]*)`", text) + re.findall(
        r"^(?:\S+/)?homehark ([a-z].*)", blocks, re.M
    )
    assert len(lines) > 30
    for line in lines:
        words, command = shlex.split(line.rstrip("\\"), comments=True), typer.main.get_command(app)
        while hasattr(command, "commands") and words and words[0].islower():
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        named = getattr(command, "commands", {"": command}).values()  # `NAME` stands for any of a group's.
        options = {
            name for one in named for param in one.params for name in (*param.opts, *param.secondary_opts)
        }
        assert {word for word in words if re.match("--?[a-z]", word)} <= options | {"--help"}, line


def test_every_config_example_loads(tmp_path):
    blocks = [
        block for page in PAGES.values() for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)
    ]
    examples = [
        block
        for block in blocks
        if set(yaml.load(block, yaml.BaseLoader) if block[0] != "-" else "-") & Config.model_fields.keys()
    ]
    assert len(examples) > 5
    for example in examples:
        (tmp_path / "homehark.yaml").write_text(example)
        load_config(tmp_path / "homehark.yaml", Anything())


def quoted(*names):
    """Every word that these pages put in backticks."""
    text = "\n".join(PAGES[name].read_text() for name in names)
    return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", text))))


def test_the_readme_leads_to_every_page_and_every_model_has_a_row():
    readme, cards = PAGES["README.md"].read_text(), PAGES["models.md"].read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
    assert [model.name for model in SHIPPED.iterdir() if f"/{model.name}/card.json" not in cards] == []


def test_every_config_key_is_described():
    schema = Config.model_json_schema()
    keys = {key for section in [schema, *schema["$defs"].values()] for key in section.get("properties", ())}
    examples = set(re.findall(r"(\w+):", PAGES["sources.md"].read_text()))
    assert keys - quoted("configuration.md", "sources.md", "dashboard.md") - examples == set()


def test_every_state_key_and_command_is_described(tmp_path):
    wearer = {"name": "Ann", "sensors": [{"placement": "wrist"}]}
    config = Config(data_dir=tmp_path, rooms=[{"name": "Den", "source": "mqtt"}], wearers=[wearer])
    with closing(Database(tmp_path)) as database:
        states = device_states(Household(config, database, Clock(database), lambda *_: None))
    entities = [*home_entities(config), *room_entities(config.rooms[0]), *wearer_entities(config.wearers[0])]
    commands = {one.key for one in entities if one.platform in ("button", "switch", "number", "text")}
    assert commands.union(*states.values()) - quoted("topics.md") == set()


async def test_the_example_source_delivers_sound_and_names_its_failure():
    exec(re.search(r"```python\n(.*?)```", PAGES["extending.md"].read_text(), re.S)[1], example := {})
    noise = np.random.default_rng(0).integers(-999, 999, 16_000, dtype="<i2")

    def serve(_, writer):
        writer.write(noise.tobytes())
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        source, heard = SimpleNamespace(host="127.0.0.1", port=server.sockets[0].getsockname()[1]), []
        async with aclosing(listened_to(supervised(lambda: example["sound"](source), []))) as feed:
            async for item in feed:
                if not isinstance(item, Trouble):
                    heard += item.tolist()
                elif item.health == "failed":
                    break
    assert (heard, item.cause) == (noise.tolist(), "127.0.0.1 closed the connection")
