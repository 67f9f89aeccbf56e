"""Answers the dashboard's queries. Each answer is one small page, so none can hold up an alarm."""

from collections.abc import Callable

import msgspec

from homehark_notify import commands
from homehark_notify.household import Household
from homehark_notify.storage.clips import as_wav
from homehark_notify.storage.database import FACETS, INDEXES, Database
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.desk import Query, Reply

PAGE = 50
MAX_PAGE = 500

Args = dict[str, str]


class Desk:
    def __init__(self, home: Household, database: Database) -> None:
        self._home, self._database = home, database
        self._obeyed: set[str] = set()
        self._methods: dict[str, Callable[[Args], object]] = {
            "command": self._command,
            "incidents": self._incidents,
            "incident": self._incident,
            "open": self._open,
            "clip": lambda args: home.clips.file(args.get("name", "")),
            "days": lambda args: home.days.summary(args.get("room", "")),
            "templates": self._templates,
            "template": self._template,
        }

    def answer(self, query: Query) -> Reply | None:
        """None for a replay."""
        if query.ticket != self._home.receipts.ticket or query.id in self._obeyed:
            return None
        if query.name == "command":
            self._obeyed.add(query.id)
        try:
            if query.name not in self._methods:
                raise HomeharkError("there is no such query")
            body = self._methods[query.name](query.args)
        except HomeharkError as error:
            return Reply(id=query.id, error=str(error))
        return Reply(id=query.id, body=body if isinstance(body, bytes) else msgspec.json.encode(body))

    def _command(self, args: Args) -> None:
        commands.obey(self._home, args["device"], args["name"], args["payload"], "someone at the dashboard")

    def _incidents(self, args: Args) -> list[msgspec.Raw]:
        """Newest first, from before the id `before`. An index always serves it, however long the history."""
        self._home.save()
        filters = {facet: args[facet] for facet in FACETS if args.get(facet)}
        index = next(
            (f"INDEXED BY by_{'_'.join(facets)}" for facets in INDEXES if set(facets) <= filters.keys()), ""
        )
        where = "".join(f" AND {FACETS[facet]} = ?" for facet in filters)
        limit = min(int(args["limit"]), MAX_PAGE) if args.get("limit", "").isdecimal() else PAGE
        bodies = self._database.select(
            f"SELECT body FROM incidents {index} WHERE key < ?{where} ORDER BY key DESC LIMIT ?",
            [args.get("before") or "~", *filters.values(), limit],
        )
        return [msgspec.Raw(body) for body in bodies]

    def _incident(self, args: Args) -> object:
        if incident := self._home.journal.recall(args.get("id", "")):
            return incident
        raise HomeharkError("there is no such incident")

    def _open(self, _: Args) -> object:
        return [one for one in self._home.journal.of("fall", "inactivity", "cry") if one.is_open]

    def _templates(self, _: Args) -> object:
        return [
            {"incident": one.incident, "room": one.room, "kind": one.kind, "active": bool(one.centre)}
            for one in reversed(self._home.teaching.templates)
        ]

    def _template(self, args: Args) -> bytes:
        for template in self._home.teaching.templates:
            if template.incident == args.get("id"):
                return as_wav(template.pcm)
        raise HomeharkError("there is no such template")
