"""What the server holds for one tab: a table, and the results on it."""

from __future__ import annotations

import secrets
import threading
from dataclasses import dataclass, field
from typing import Any

from starlette.exceptions import HTTPException

from lawfit.table import Table
from lawfit.web.recipes import Recipe
from lawfit.web.views import Result

MOST_TABLES = 16
MOST_RESULTS = 4


@dataclass
class Session:
    table: Table
    file: str
    reading: dict[str, Any]
    results: dict[str, tuple[Result, Recipe]] = field(default_factory=dict)
    stop: threading.Event = field(default_factory=threading.Event)

    def keep(self, result: Result, recipe: Recipe) -> str:
        return _keep(self.results, (result, recipe), MOST_RESULTS)

    def result(self, key: str) -> tuple[Result, Recipe]:
        if key not in self.results:
            raise HTTPException(404, "This result is no longer held. Run it again.")
        return self.results[key]


class Sessions:
    """Tables under keys that cannot be guessed. Only the tab that sent a table knows its key."""

    def __init__(self) -> None:
        self._held: dict[str, Session] = {}

    def open(self, session: Session) -> str:
        return _keep(self._held, session, MOST_TABLES)

    def get(self, key: str) -> Session:
        if key not in self._held:
            raise HTTPException(404, "The server no longer holds this table. Load it again.")
        self._held[key] = self._held.pop(key)  # The one used longest ago goes first.
        return self._held[key]

    def close(self, key: str) -> None:
        if session := self._held.pop(key, None):
            session.stop.set()


def _keep(held: dict[str, Any], value: Any, most: int) -> str:
    key = secrets.token_urlsafe(18)
    held[key] = value
    for old in list(held)[:-most]:
        held.pop(old, None)
    return key
