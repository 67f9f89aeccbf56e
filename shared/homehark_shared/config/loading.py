"""Reads `homehark.yaml`, and says on which line it is wrong."""

import os
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from homehark_shared.config.household import Config
from homehark_shared.errors import HomeharkError

MAX_BYTES = 4_000_000
MAX_VALUES = 500_000
"""Counted after YAML aliases are expanded."""
MAX_DEPTH = 12

OVERRIDES = {
    "HOMEHARK_KEY": ("key",),
    "HOMEHARK_DATA_DIR": ("data_dir",),
    "HOMEHARK_MQTT_HOST": ("mqtt", "host"),
    "HOMEHARK_MQTT_PORT": ("mqtt", "port"),
    "HOMEHARK_MQTT_USERNAME": ("mqtt", "username"),
    "HOMEHARK_MQTT_PASSWORD": ("mqtt", "password"),
    "HOMEHARK_MQTT_REPLICAS": ("mqtt", "replicas"),
    "HOMEHARK_MONITORING_PORT": ("monitoring", "port"),
    "HOMEHARK_MONITORING_LISTEN": ("monitoring", "listen"),
    "HOMEHARK_DASHBOARD_LISTEN": ("dashboard", "listen"),
    "HOMEHARK_DASHBOARD_TOKEN": ("dashboard", "token"),
    "HOMEHARK_HOME_ASSISTANT_TOKEN": ("home_assistant", "token"),
}
_PASTED = {
    b"```": "remove the ``` lines",
    "\u00a0".encode(): "it has no-break spaces, as if pasted from a web page; type plain ones",
    b"\t": "indent with spaces, not tabs",
}


class _Mistake(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {problem}")


def load_config(path: Path, environ: Mapping[str, str] = os.environ) -> Config:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise HomeharkError(f"{path}: {error.strerror}; `homehark init` writes a config") from None
    if len(text) > MAX_BYTES:
        raise HomeharkError(f"{path} is larger than {MAX_BYTES:,} bytes")
    # Nothing is chained below: the libraries' own messages quote the line, which may hold a password.
    try:
        root = yaml.compose(text, yaml.SafeLoader)
        if not isinstance(root, yaml.MappingNode):
            raise HomeharkError(f"{path} holds no keys, such as `rooms:`")
        given = _with_overrides(_plain(root, environ, count()), environ)
        return Config.model_validate(given, context={"folder": path.parent})
    except _Mistake as error:
        raise HomeharkError(f"{path}, {error}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = next(
            (hint for mark, hint in _PASTED.items() if mark in text), "check the indentation and quotes"
        )
        raise HomeharkError(f"{path}, line {line}: not valid YAML; {hint}") from None
    except yaml.YAMLError:
        raise HomeharkError(f"{path} is not plain text; save it as UTF-8") from None
    except RecursionError:
        raise HomeharkError(f"{path} is nested deeper than {MAX_DEPTH} levels") from None
    except ValidationError as error:
        raise HomeharkError(f"{path}, {_explain(error.errors()[0], root)}") from None


def _plain(node: yaml.Node, environ: Mapping[str, str], seen: Iterator[int], depth: int = 0) -> Any:
    """Every value stays text until its field says otherwise: `0123` is a password and `No` a name."""
    if depth > MAX_DEPTH or next(seen) > MAX_VALUES:
        raise _Mistake(node, f"more than {MAX_DEPTH} levels or {MAX_VALUES:,} values")
    if node.tag == "!env" and isinstance(node, yaml.ScalarNode):
        if node.value not in environ:
            raise _Mistake(node, f"the environment variable {node.value} is not set")
        return environ[node.value]
    if node.tag.startswith("!"):
        raise _Mistake(node, "the only tag is `!env NAME`; quote a value that starts with `!`")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, environ, seen, depth + 1) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, child in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _Mistake(key, "a key must be a word")
        if key.value in own:
            raise _Mistake(key, f"'{key.value}' is given twice")
        value = _plain(child, environ, seen, depth + 1)
        if key.value == "<<" and isinstance(value, dict):
            merged |= value
        else:
            own[key.value] = value
    return {key: value for key, value in (merged | own).items() if value is not None}


def _with_overrides(given: dict[str, Any], environ: Mapping[str, str]) -> dict[str, Any]:
    for variable, (*parents, key) in OVERRIDES.items():
        if value := environ.get(variable):
            section = given.setdefault(parents[0], {}) if parents else given
            if isinstance(section, dict):
                section[key] = value
    return given


def _explain(error: ErrorDetails, root: Any) -> str:
    steps = list(error["loc"])
    if error["type"] == "unknown_key":
        steps.append(error["ctx"]["key"])
    node, line, names = root, root.start_mark.line, []
    for step in steps:  # Steps that are not in the file, such as the tag of a union, are passed over.
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == step:
                    node, line = value, key.start_mark.line
                    names.append(key.value)
    problem = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        problem = f"'{steps[-1]}' is missing"
    elif error["type"] == "model_type":
        problem = "expected indented keys below it"
    return f"line {line + 1}: {'.'.join(names)}: {problem}" if names else problem
