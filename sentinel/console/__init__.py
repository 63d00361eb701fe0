"""The admin server: review pages, the JSON API, health and /metrics."""

from sentinel.console.app import create_app
from sentinel.console.auth import admin_token
from sentinel.console.options import ConsoleOptions

__all__ = ["ConsoleOptions", "admin_token", "create_app"]
