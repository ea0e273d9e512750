"""Which names mean this machine, and where a service listens on it by default."""

import ipaddress

LOCAL_HOST, LOCAL_PORT = "127.0.0.1", 8000
LOCAL_URL = f"http://{LOCAL_HOST}:{LOCAL_PORT}"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
