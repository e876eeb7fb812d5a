"""While WATCHED_HOSTS names a file, a process notes there each host that it turns to, and may reach only loopback."""

import os
import sys

LOOPBACK = ("127.0.0.1", "localhost")


def watch(event, arguments):
    if not event.startswith("socket.") or not (log := os.environ.get("WATCHED_HOSTS")):
        return
    if event in ("socket.bind", "socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    with open(log, "a") as file:
        print(os.getpid(), host, file=file)
    if host not in LOOPBACK:
        raise PermissionError(f"{event}: {host} is not loopback")


sys.addaudithook(watch)
