"""Reads and checks TF_CONFIG, the variable that lists the workers of a run on several machines."""

import ipaddress
import json
import os
import socket
from typing import NamedTuple

import tensorflow as tf

from data_prep.common.errors import UserError


class Workers(NamedTuple):
    """The processes that train together."""

    addresses: list[str]  # HOST:PORT of each; empty if TF_CONFIG lists none
    rank: int  # this process's position in `addresses`


def read_workers() -> Workers:
    """Returns the workers that TF_CONFIG lists. Refuses a malformed value or a public address."""
    if not os.environ.get("TF_CONFIG"):
        return Workers([], 0)
    try:
        workers = _parse_tf_config()
    except (ValueError, TypeError, AttributeError):
        raise UserError(
            'TF_CONFIG must have the form {"cluster": {"worker": ["HOST:PORT", ...]}, '
            '"task": {"type": "worker", "index": N}}, with N counted from 0'
        ) from None
    if len(workers.addresses) > 1:  # A single process starts no server.
        for address in workers.addresses:
            _require_private(address)
    return workers


def _parse_tf_config() -> Workers:
    """Reads TF_CONFIG as TensorFlow does. Raises a built-in error if it is malformed."""
    if not isinstance(json.loads(os.environ["TF_CONFIG"]), dict):
        raise TypeError("not a JSON object")
    resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    jobs = resolver.cluster_spec().as_dict()
    if not jobs:
        return Workers([], 0)
    by_task = {
        (job, index): address for job in sorted(jobs) for index, address in enumerate(jobs[job])
    }
    has_ports = all(address.rpartition(":")[2].isdecimal() for address in by_task.values())
    if not has_ports or not jobs.keys() <= {"chief", "worker"}:
        raise ValueError("an address without a port, or an unknown job")
    rank = list(by_task).index((resolver.task_type, resolver.task_id))
    return Workers(list(by_task.values()), rank)


def _require_private(address: str) -> None:
    """Refuses a HOST:PORT that the internet can route to.

    Each worker runs a TensorFlow server, which has no authentication and runs any graph it is sent.
    """
    host = address.rpartition(":")[0].strip("[]")
    try:
        records = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UserError(
            f"the host of {address} in TF_CONFIG cannot be found: check its name, "
            "or give its IP address"
        ) from None
    for *_, (text, *_) in records:
        ip = ipaddress.ip_address(text)
        if isinstance(ip, ipaddress.IPv6Address) and ip.ipv4_mapped:
            ip = ip.ipv4_mapped
        if ip.is_global:
            raise UserError(
                f"{address} in TF_CONFIG is a public address ({ip}), and anyone who can reach a "
                "worker's port can run code on that machine: give addresses of a private network "
                "or a VPN"
            )
