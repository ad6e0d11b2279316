"""Connects to a Dask scheduler. One on another machine requires TLS."""

import ipaddress
import logging
from urllib.parse import urlsplit

import dask
from distributed import Client, Security

from grader.util.errors import SetupError

_TIMEOUT_SECONDS = 15


def is_loopback(address: str) -> bool:
    try:
        host = urlsplit(address if "://" in address else f"tcp://{address}").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def connect(address: str) -> Client:
    uses_tls = address.startswith("tls://")
    if not uses_tls and not is_loopback(address):
        raise SetupError(
            f"{address} is not on this machine, and Dask has no authentication without TLS. "
            "Use a tls:// address."
        )
    # Dask logs a traceback for faults that we go on to explain.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    files = (dask.config.get(f"distributed.comm.tls.{key}") for key in ("ca-file", "client.cert"))
    if uses_tls and not all(files):
        raise SetupError(
            "TLS needs DASK_DISTRIBUTED__COMM__TLS__CA_FILE, and the same with CLIENT__CERT and "
            "CLIENT__KEY, or those keys in Dask's configuration."
        )
    try:
        security = Security(require_encryption=uses_tls)
        return Client(address, timeout=_TIMEOUT_SECONDS, security=security, set_as_default=False)
    except (OSError, RuntimeError, ValueError) as error:
        raise SetupError(f"No Dask scheduler answers at {address}: {error}") from error
