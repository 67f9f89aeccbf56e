"""What every section of the config has in common."""

import difflib
import hashlib
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / path.expanduser()


LocalPath = Annotated[Path, AfterValidator(_beside_config)]
"""A relative path counts from the config file, not from wherever a service was started."""


def shaped(pattern: str, example: str) -> AfterValidator:
    """Refuses text of another shape with an example, where pydantic would quote the pattern."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {example}")
        return text

    return AfterValidator(check)


Host = Annotated[
    str,
    Field(max_length=253),
    shaped(r"[\w.-]+|[\w.]*(:[\w.]*){2,7}", "a host name or an address alone, with no scheme or port"),
]
Port = Annotated[int, Field(ge=1, le=65535)]
Id = Annotated[str, shaped(r"[a-z0-9]+(_[a-z0-9]+)*", "small letters, digits and _, such as dads_bedroom")]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, validate_default=True, hide_input_in_errors=True, defer_build=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                (nearest,) = difflib.get_close_matches(key.lower(), cls.model_fields, n=1, cutoff=0)
                raise PydanticCustomError(
                    "unknown_key",
                    "unknown key; the nearest valid key is '{nearest}'",
                    {"key": key, "nearest": nearest},
                )
        return given

    def secrets(self) -> Iterator[str]:
        """Every secret in this section and below it, so that logs can be scrubbed of them."""
        for _, value in self:
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, SecretStr):
                    yield item.get_secret_value()
                elif isinstance(item, Section):
                    yield from item.secrets()


def slug(name: str) -> str:
    """A name as topics and entity ids allow it. One with no Latin letter or digit gets a stable hash."""
    plain = unicodedata.normalize("NFKD", name.casefold())
    words = re.findall(r"[a-z0-9]+", re.sub(r"['\u2019\u0300-\u036f]", "", plain))
    if not words or any(letter.isalpha() and letter > "\u024f" for letter in plain):
        words.append(hashlib.sha256(name.encode()).hexdigest()[:6])
    return "_".join(words)


class Named(Section):
    name: str = Field(min_length=1, max_length=100)
    id: Id = Field(default="", max_length=110)
    """Names it in topics and entity ids. Made from the name; set it to keep history through a renaming."""

    @model_validator(mode="before")
    @classmethod
    def _default_id(cls, given: Any) -> Any:
        return {"id": slug(str(given.get("name", ""))), **given} if isinstance(given, dict) else given
