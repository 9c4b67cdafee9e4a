"""An HTTP/1.1 connection to a checked address, on which no operation outlasts its deadline."""

import select
import socket
import ssl
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple, TypeVar

import h11
from django.conf import settings

from agent_platform.db import pool
from agent_platform.guards import network
from agent_platform.sending import seconds_to_wait

T = TypeVar("T")

LOOK_UP_SECONDS = 5.0
"""How long a connection is reused before its host's name is resolved again."""

_READ_BYTES = 64 * 1024
_MAX_HEAD_BYTES = 100 * 1024
_MAX_POLL_SECONDS = 3600
# For a reply of so few pieces, each this prompt, giving up the database connection costs more than it saves.
_PROMPT_READS, _PROMPT_MS = 4, 5


class Origin(NamedTuple):
    host: str
    port: int
    tls: ssl.SSLContext | None
    trusted: bool
    """The operator gave this address, so it is not checked."""


class Connection:
    """Carries one exchange at a time. Its operations raise OSError or h11.ProtocolError."""

    def __init__(self, origin: Origin, deadline: float) -> None:
        """Connect, or raise as `network.connect`."""
        self.origin = origin
        self._allowed_by = list(settings.AGENT_OUTBOUND_ALLOW)
        self._socket = network.connect(origin.host, origin.port, deadline=deadline, trusted=origin.trusted)
        self._resolved_at = monotonic()
        try:
            self._address = self._socket.getpeername()[0]
            if origin.tls:
                self._socket = origin.tls.wrap_socket(self._socket, server_hostname=origin.host)
        except BaseException:
            self.close()
            raise
        # A socket's own timeouts would take three system calls for each operation.
        self._socket.setblocking(False)
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)
        self._http = h11.Connection(h11.CLIENT, _MAX_HEAD_BYTES)
        self._is_spent, self._prompt_reads = False, 0
        self.has_sent = self.has_received = False
        """Whether any byte of the current request has left, and whether any of its reply has come."""

    # An exchange

    def send(self, head: h11.Request, content: bytes, deadline: float) -> None:
        parts = [head, h11.Data(content), h11.EndOfMessage()] if content else [head, h11.EndOfMessage()]
        unsent = memoryview(b"".join(self._http.send(part) or b"" for part in parts))
        # These schemes sign the connection in, and not just the request.
        self._is_spent = any(
            name == b"authorization" and value.lower().startswith((b"ntlm ", b"negotiate "))
            for name, value in head.headers
        )
        network.seconds_until(deadline)
        self.has_sent = True
        try:
            while unsent:
                unsent = unsent[self._when_ready(select.POLLOUT, self._socket.send, unsent, deadline) :]
        except TimeoutError:
            raise
        except OSError:
            # There may be a reply all the same: a server can refuse a body before its end.
            self._is_spent = True

    def receive_head(self, deadline: float) -> h11.Response:
        # Many servers send the body only once the headers are acknowledged, which on a reused connection
        # Linux would put off for 40 ms.
        if option := getattr(socket, "TCP_QUICKACK", None):
            self._socket.setsockopt(socket.IPPROTO_TCP, option, 1)
        self._prompt_reads = _PROMPT_READS
        while not isinstance(event := self._next_event(deadline), h11.Response):
            pass  # Such as 100 Continue.
        return event

    def receive_data(self, deadline: float) -> bytes:
        """Return the next piece of the body, which is empty at its end."""
        event = self._next_event(deadline)
        return bytes(event.data) if isinstance(event, h11.Data) else b""

    def _next_event(self, deadline: float) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            network.seconds_until(deadline)
            self._release_unless_prompt()
            data = self._when_ready(select.POLLIN, self._socket.recv, _READ_BYTES, deadline)
            if data:
                self.has_received = True
            elif self._http.their_state is h11.SEND_RESPONSE:
                raise ConnectionError("Server disconnected without sending a response")
            self._http.receive_data(data)
        return event

    def _release_unless_prompt(self) -> None:
        """Give up the database connection, unless the reply is short and comes at once."""
        self._poll.modify(self._socket, select.POLLIN)
        if self._prompt_reads and self._poll.poll(_PROMPT_MS):
            self._prompt_reads -= 1
        else:
            self._prompt_reads = 0
            pool.release()

    def _when_ready(self, event: int, operation: Callable[..., T], argument: object, deadline: float) -> T:
        while True:
            try:
                return operation(argument)
            except BlockingIOError:
                self._wait(event, deadline)
            except ssl.SSLWantReadError:
                self._wait(select.POLLIN, deadline)
            except ssl.SSLWantWriteError:
                self._wait(select.POLLOUT, deadline)

    def _wait(self, event: int, deadline: float) -> None:
        pool.release()
        self._poll.modify(self._socket, event)
        while not self._poll.poll(
            seconds_to_wait(min(network.seconds_until(deadline), _MAX_POLL_SECONDS)) * 1000
        ):
            pass

    # Between exchanges

    @property
    def is_persistent(self) -> bool:
        """Whether both sides mean to keep it open after this exchange."""
        return not self._is_spent and self._http.our_state is h11.DONE

    def reset(self) -> bool:
        """Make ready for another exchange. Return False unless the last one has ended cleanly."""
        if not self.is_persistent or self._http.their_state is not h11.DONE or any(self._http.trailing_data):
            return False
        self._http.start_next_cycle()
        self.has_sent = self.has_received = False
        return True

    def is_usable(self, deadline: float) -> bool:
        """Return whether its address is still the host's and allowed, and the server has kept silent.

        It raises as `network.connect` where the host no longer has any such address.
        """
        allow = list(settings.AGENT_OUTBOUND_ALLOW)
        if allow != self._allowed_by or monotonic() - self._resolved_at >= LOOK_UP_SECONDS:
            host, trusted = self.origin.host, self.origin.trusted
            if self._address not in network.allowed_addresses(host, deadline=deadline, trusted=trusted):
                return False
            self._allowed_by, self._resolved_at = allow, monotonic()
        self._poll.modify(self._socket, select.POLLIN)
        return not self._poll.poll(0)

    def expect_acknowledgement(self, seconds: float) -> None:
        """Have the system end the connection if the other machine doesn't confirm what is sent in time."""
        if option := getattr(socket, "TCP_USER_TIMEOUT", None):
            self._socket.setsockopt(socket.IPPROTO_TCP, option, max(1, int(seconds * 1000)))

    def close(self) -> None:
        self._socket.close()
