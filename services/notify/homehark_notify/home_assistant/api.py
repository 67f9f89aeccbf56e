"""Connections to Home Assistant's API, and its failures in a user's words."""

from homeassistant_api import AsyncClient, AsyncWebsocketClient
from homeassistant_api.errors import UnauthorizedError, UnexpectedStatusCodeError
from niquests import AsyncSession

from homehark_shared.config.connections import HomeAssistant
from homehark_shared.errors import HomeharkError

TIMEOUT_S = 15
IDLE_TIMEOUT_S = 10 * 365 * 86400
"""The library ends a listener that has heard nothing for its session's timeout."""


def rest(config: HomeAssistant) -> AsyncClient:
    return AsyncClient(f"{config.url}/api", _token(config), session=AsyncSession(timeout=TIMEOUT_S))


def websocket(config: HomeAssistant) -> AsyncWebsocketClient:
    session = AsyncSession(timeout=(TIMEOUT_S, IDLE_TIMEOUT_S))
    return AsyncWebsocketClient(f"{config.url}/api/websocket", _token(config), session=session)


def explain(error: BaseException, config: HomeAssistant) -> str:
    """The libraries' own texts can quote a request, headers included, so only their types are used."""
    if isinstance(error, HomeharkError):
        return str(error)
    if isinstance(error, UnauthorizedError):
        return "Home Assistant refused the token; check home_assistant.token"
    if isinstance(error, UnexpectedStatusCodeError):
        return "Home Assistant refused it; check that the action and its entities exist"
    return f"Home Assistant does not answer at {config.url} ({type(error).__name__})"


def _token(config: HomeAssistant) -> str:
    if config.token is None:
        raise HomeharkError(
            "home_assistant.token is not set; create a long-lived token in your profile there"
        )
    return config.token.get_secret_value()
