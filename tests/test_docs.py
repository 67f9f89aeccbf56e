"""The manual's links, commands and config examples."""

import re
import shlex
from pathlib import Path

import pytest
import typer
import yaml

from homehark.app import app
from homehark_shared.config import Config, load_config

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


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
