"""Decides who may use the server: which key, `Host` and `Origin` a request must have.

Listening on loopback is not enough to keep a server private, because any web page that the user
opens can make the browser send requests to it. Such a request either names the page in its `Origin`
header, or, if the page's domain was pointed at this machine, names that domain in `Host`.
"""

import hmac
import ipaddress
import secrets
import socket
import urllib.parse
from collections.abc import Iterable
from dataclasses import dataclass, replace

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from data_prep.common.errors import UserError

_ANY_ORIGIN = "*"
_DEFAULT_PORTS = {"http": 80, "https": 443}  # Browsers leave these out of `Origin`.


@dataclass(frozen=True)
class AccessPolicy:
    """The rules for admitting a request. The default admits only this machine's own requests.

    Attributes:
        api_key: The key that every request with text must give, or None if none is needed.
        allowed_hosts: The names under which a reverse proxy offers the server, in lower case.
        allowed_origins: The web sites whose scripts may call the API. "*" stands for all.
        own_names: The names of this machine, in lower case.
        is_public: Whether the server listens on an address that other machines can reach.
    """

    api_key: str | None = None
    allowed_hosts: frozenset[str] = frozenset()
    allowed_origins: frozenset[str] = frozenset()
    own_names: frozenset[str] = frozenset(["localhost"])
    is_public: bool = False

    @classmethod
    def from_flags(
        cls, api_key: str | None, allowed_hosts: Iterable[str], allowed_origins: Iterable[str]
    ) -> "AccessPolicy":
        """Returns the policy for these flags. Raises a `UserError` if one is malformed."""
        hosts = frozenset(map(_parse_allowed_host, allowed_hosts))
        return cls(api_key, hosts, frozenset(map(_parse_allowed_origin, allowed_origins)))

    def listening_on(self, host: str, address: str) -> "AccessPolicy":
        """Returns the policy for a server whose `--host` resolved to the IP address `address`.

        Unless that is a loopback address, the policy has a key: a random one if none was given.
        """
        own_names = self.own_names | {host.lower()}
        if ipaddress.ip_address(address).is_loopback:
            return replace(self, own_names=own_names)
        return replace(
            self,
            api_key=self.api_key or secrets.token_hex(16),
            own_names=own_names | {socket.gethostname().lower()},
            is_public=True,
        )

    def accepts_key(self, key: str) -> bool:
        """Returns whether a request that gives `key` may use the model."""
        if self.api_key is None:
            return True
        given, expected = (text.encode(errors="surrogatepass") for text in (key, self.api_key))
        return hmac.compare_digest(given, expected)

    def accepts_host(self, host: str) -> bool:
        """Returns whether a `Host` header names this server.

        A public server accepts any IP address, since a container or a router may forward to it
        from one that it does not know. Only a domain name can be pointed here by a stranger.
        """
        name = _host_name(f"//{host}")
        if name in self.own_names or name in self.allowed_hosts:
            return True
        try:
            return ipaddress.ip_address(name).is_loopback or self.is_public
        except ValueError:
            return False

    def accepts_origin(self, origin: str, host: str) -> bool:
        """Returns whether an `Origin` header names the server's own page, or an allowed site.

        `host` is the same request's `Host` header, which a reverse proxy may have rewritten.
        """
        if origin in self.allowed_origins or _ANY_ORIGIN in self.allowed_origins:
            return True
        is_own_page = origin.lower() in (f"{scheme}://{host.lower()}" for scheme in _DEFAULT_PORTS)
        return is_own_page or _host_name(origin) in self.allowed_hosts


class AccessMiddleware:
    """Answers with status 403 if the policy does not accept a request's `Host` or `Origin`."""

    def __init__(self, app: ASGIApp, policy: AccessPolicy) -> None:
        self._app, self._policy = app, policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        problem = self._find_problem(Headers(scope=scope)) if scope["type"] == "http" else None
        app = JSONResponse({"error": problem}, 403) if problem else self._app
        await app(scope, receive, send)

    def _find_problem(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._policy.accepts_host(host):
            return (
                f"the host {host[:100]!r} is not allowed: "
                "if this is the server's own name, start it with that name in --allowed_hosts"
            )
        if origin is not None and not self._policy.accepts_origin(origin, host):
            return (
                f"requests from the site {origin[:100]!r} are not allowed: "
                "start the server with that site in --allowed_origins"
            )
        return None


def _host_name(url: str) -> str:
    """Returns the URL's host in lower case and without its port, or "" if it has none."""
    try:
        return urllib.parse.urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _parse_allowed_host(host: str) -> str:
    name = _host_name(f"//{host}")
    if not (name and name.isascii()) or "/" in host or "*" in host:
        raise UserError(
            f"--allowed_hosts has {host!r}, which is not a host name: "
            "write each name in full and in ASCII, such as translate.example.org"
        )
    return name


def _parse_allowed_origin(origin: str) -> str:
    """Returns the origin as a browser writes it: in lower case, with no default port or slash."""
    if origin == _ANY_ORIGIN:
        return origin
    written = origin.lower().removesuffix("/")
    scheme, _, host = written.partition("://")
    if not (_host_name(written) and host and host.isascii()) or set(host) & set("/*?#@"):
        raise UserError(
            f"--allowed_origins has {origin!r}, which is not an origin: "
            "write the scheme and the host in ASCII with no path, such as https://www.example.org"
        )
    if scheme in _DEFAULT_PORTS:
        return written.removesuffix(f":{_DEFAULT_PORTS[scheme]}")
    return written
