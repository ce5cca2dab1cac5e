"""Keeps a worker's port off the internet.

Each worker runs a TensorFlow server, which has no authentication and runs any graph that it is
sent. It listens on every network interface, whichever host TF_CONFIG names, and has no setting
for that.
"""

import ipaddress
import os
import re
from pathlib import Path

from data_prep.common.errors import UserError

FIREWALL_VARIABLE = "UNMT_TF_BEHIND_FIREWALL"
# Linux lists the machine's own addresses in these files. The second is absent without IPv6.
_IPV4_TABLE, _IPV6_TABLE = Path("/proc/net/fib_trie"), Path("/proc/net/if_inet6")
_OWN_IPV4 = re.compile(r"-- ([\d.]+)\n(?: +/.*\n)*? +/\d+ host LOCAL")
_OWN_IPV6 = re.compile(r"(?m)^[0-9a-f]{32}")


def require_closed_to_internet(port: str) -> None:
    """Refuses to open `port` on a machine with a public address, unless it has a firewall.

    A firewall cannot be detected, so the user vouches for it with `FIREWALL_VARIABLE`.
    """
    if os.environ.get(FIREWALL_VARIABLE) == "1":
        return
    try:
        public = [address for address in _own_addresses() if address.is_global]
    except OSError:
        cause = "this machine's addresses cannot be listed, so one may be public"
    else:
        if not public:
            return
        cause = f"this machine has a public address ({public[0]})"
    raise UserError(
        f"{cause}, and TensorFlow would run the code of anyone who connects to port {port} there: "
        f"set up a firewall that admits only the other workers, then set {FIREWALL_VARIABLE}=1"
    )


def _own_addresses() -> list[ipaddress.IPv4Address | ipaddress.IPv6Address]:
    """Returns the addresses of all network interfaces. Raises `OSError` if Linux lists none."""
    ipv4 = _OWN_IPV4.findall(_IPV4_TABLE.read_text())
    if not ipv4:  # Even a machine without a network has 127.0.0.1.
        raise OSError(f"{_IPV4_TABLE} lists no address")
    ipv6 = _OWN_IPV6.findall(_IPV6_TABLE.read_text()) if _IPV6_TABLE.exists() else []
    return [
        *map(ipaddress.IPv4Address, ipv4),
        *(ipaddress.IPv6Address(bytes.fromhex(digits)) for digits in ipv6),
    ]
