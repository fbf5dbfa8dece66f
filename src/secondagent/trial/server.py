"""Which server to call and with which key, and keeping that key out of all that is written."""

import base64
import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

KEY_VARIABLE = "SECONDAGENT_API_KEY"
HIDDEN = "[hidden]"
# A shorter key is a placeholder such as "none", and hiding that word would spoil real replies.
SHORTEST_REAL_KEY = 12
_THIS_COMPUTER = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1")


class Server:
    """OPENAI_API_KEY goes to OpenAI alone, unless it is asked for by name."""

    def __init__(self, base_url: str, key_env: str | None = None, allow_http: bool = False) -> None:
        url = _parsed(base_url)
        host, path = url.hostname or "", url.path.rstrip("/").removesuffix("/chat/completions")
        # Without the user name, password and query, any of which may be a secret.
        self.address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"
        self.query = dict(parse_qsl(url.query))
        self.is_openai = url.scheme == "https" and f".{host}".endswith(".api.openai.com")
        # Plain HTTP to this computer. A proxy could not reach it, and would be shown the key.
        self.is_local = url.scheme == "http" and bool(_THIS_COMPUTER.fullmatch(host))
        self.key = _key(key_env, self.is_openai)
        self.authorization = f"Bearer {self.key or 'none'}"
        self._secrets = [self.key or "", *self.query.values()]
        if has_login := url.username or url.password:
            login = [unquote(url.username or ""), unquote(url.password or "")]
            encoded = base64.b64encode(":".join(login).encode()).decode()
            self.authorization = f"Basic {encoded}"
            self._secrets += [*login, encoded]
        is_exposed = url.scheme == "http" and not self.is_local
        if is_exposed and (self.key or has_login or url.query) and not allow_http:
            raise ValueError(
                f"Your key or password would travel unencrypted to {host}. Use https://, leave the "
                "key out, or add --allow-http if you trust the network."
            )

    def hide(self, text: str, shortest: int = 1) -> str:
        for secret in sorted(set(self._secrets), key=len, reverse=True):
            if len(secret) >= SHORTEST_REAL_KEY:
                text = text.replace(secret, HIDDEN)
            elif len(secret) >= shortest:
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, text)
        return text


@dataclass(frozen=True)
class Model:
    """A model on a server, and how it is asked."""

    server: Server
    name: str
    temperature: float
    reply_tokens: int
    # A temperature that the user chose is never given up for the server's own.
    insists: bool = False

    def __str__(self) -> str:
        return f"{self.name} at {self.server.address}"

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "model": self.name,
            "base_url": self.server.address,
            "temperature": self.temperature,
            "reply_tokens": self.reply_tokens,
        }


def _parsed(base_url: str) -> SplitResult:
    try:
        url = urlsplit(base_url.strip())
        # An @ further on means a password with a / ? or # in it, which would pass for the path.
        usable = url.hostname and url.port != 0 and "@" not in url.path + url.query + url.fragment
    except ValueError:
        usable = False
    if not usable or url.scheme not in ("http", "https"):
        # The address is not quoted, since a mistyped one may still hold a password.
        raise ValueError("--base-url must be an address such as http://127.0.0.1:8080/v1.")
    return url


def _key(variable: str | None, is_openai: bool) -> str | None:
    usual = [KEY_VARIABLE, "OPENAI_API_KEY"] if is_openai else [KEY_VARIABLE]
    keys = (os.environ.get(name, "").strip() for name in ([variable] if variable else usual))
    key = next(filter(None, keys), None)
    if variable and not key:
        raise ValueError("--key-env takes the name of an environment variable that is set.")
    if key and not re.fullmatch(r"[!-~]+", key):
        raise ValueError("The key holds a space or another character that no key can have.")
    return key
