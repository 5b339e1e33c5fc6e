"""The socket and its messages. Every client imports this module, so it imports only C extension modules.

A message is a tuple that starts with its kind, marshalled and prefixed with its length. Neither side reads one
before it has verified that the peer is the same user.
"""

import _socket
import marshal
import os
import sys

from pumice import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Requests
RUN = "run"  # installation, process context, argv, environment, working directory, umask, terminal streams
STATUS = "status"
# Replies
ACCEPTED = "accepted"
DECLINED = "declined"  # the client's process context differs
OUTDATED = "outdated"  # the installation differs or has changed; the daemon has released its lock and exits
OUTPUT = "output"  # bytes for the terminal on stderr, sent while the command runs
RESULT = "result"  # exit code, [(stream descriptor, bytes)]

SOCKET_FILE = "socket"
_INT_SIZE = 4
_LENGTH_SIZE = 8
_SOL_LOCAL, _LOCAL_PEERCRED, _XUCRED_SIZE = 0, 1, 76  # macOS: <sys/un.h> and <sys/ucred.h>
_UCRED_SIZE = 12
_PRIVILEGE_FIELDS = (b"CapEff:", b"NoNewPrivs:", b"Seccomp")


def open_private_directory(directory: str) -> int:
    """Return a descriptor of `directory`. Raises PermissionError unless only this user has access to it."""
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    status = os.fstat(descriptor)
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        os.close(descriptor)
        raise PermissionError(f"{directory} must be owned by the current user and have mode 0700.")
    return descriptor


def get_socket_address(directory: str, directory_descriptor: int) -> str:
    """Return the socket's path. On Linux it goes through `directory_descriptor`, to fit the limit of 108 bytes."""
    parent = f"/proc/self/fd/{directory_descriptor}" if sys.platform == "linux" else directory
    return f"{parent}/{SOCKET_FILE}"


def connect_socket(directory: str, timeout: float) -> _socket.socket:
    """Connect to the daemon in `directory`. Raises OSError if none listens, or if it is another user's."""
    descriptor = open_private_directory(directory)
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(timeout)
        connection.connect(get_socket_address(directory, descriptor))
        verify_peer(connection)
    except OSError:
        connection.close()
        raise
    finally:
        os.close(descriptor)
    return connection


def verify_peer(connection: _socket.socket) -> None:
    """Raise PermissionError unless the peer of `connection` has the effective user id of this process."""
    if sys.platform == "linux":
        credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, _UCRED_SIZE)
    else:
        credentials = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, _XUCRED_SIZE)
    peer_uid = memoryview(credentials).cast("I")[1]  # the second field of both `ucred` and `xucred`
    if peer_uid != os.geteuid():
        raise PermissionError(f"The peer of the daemon's socket has the user id {peer_uid}.")


def send_message(
    connection: _socket.socket, message: tuple[Any, ...], descriptors: tuple[int, ...] = ()
) -> None:
    payload = marshal.dumps(message)
    data = len(payload).to_bytes(_LENGTH_SIZE) + payload
    if descriptors:
        rights = b"".join(descriptor.to_bytes(_INT_SIZE, sys.byteorder) for descriptor in descriptors)
        data = data[connection.sendmsg([data], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)]) :]
    if data:
        connection.sendall(data)


def receive_message(connection: _socket.socket, descriptors: list[int] | None = None) -> tuple[Any, ...]:
    """Return the next message, and append the descriptors passed with it to `descriptors`.

    Raises OSError if the connection ends before the message does, or if the message is malformed.
    """
    header = b""
    if descriptors is not None:
        header, ancillary_data, _, _ = connection.recvmsg(_LENGTH_SIZE, _socket.CMSG_SPACE(2 * _INT_SIZE))
        for _, _, rights in ancillary_data:
            descriptors.extend(memoryview(rights).cast("i"))
    header += _receive_bytes(connection, _LENGTH_SIZE - len(header))
    try:
        message = marshal.loads(_receive_bytes(connection, int.from_bytes(header)))
    except EOFError, ValueError, TypeError:
        message = None
    if not message or not isinstance(message, tuple):
        raise ConnectionError("The message is not a marshalled, non-empty tuple.")
    return message


def _receive_bytes(connection: _socket.socket, byte_count: int) -> bytes:
    chunks = []
    while byte_count:
        if not (chunk := connection.recv(min(byte_count, 1 << 18))):
            raise ConnectionResetError("The peer closed the connection.")
        chunks.append(chunk)
        byte_count -= len(chunk)
    return b"".join(chunks)


def get_installation_id() -> tuple[str, ...]:
    return __version__, __file__, sys.prefix, sys.version


def get_process_context() -> list[object]:
    """Return the attributes of this process that affect a command, and that the daemon cannot adopt."""
    context: list[object] = [
        os.getegid(),
        sorted(os.getgroups()),
        sys.getfilesystemencoding(),
        sorted(item for item in os.environb.items() if item[0].startswith(b"PYTHON")),
    ]
    if sys.platform == "linux":  # a container or a sandbox sees other files, or has other permissions
        context += [os.readlink(f"/proc/self/{link}") for link in ("ns/mnt", "ns/user")]
        context.append(os.stat("/").st_ino)
        with open("/proc/self/status", "rb") as stream:
            context += [line for line in stream if line.startswith(_PRIVILEGE_FIELDS)]
    return context
