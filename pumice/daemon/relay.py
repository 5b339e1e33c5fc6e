"""Sends a command to the daemon and writes its output.

The client writes the output, and only once it has all of it. So job control and pipes work as usual, a slow reader
never blocks the daemon, and if the daemon dies the command can run in this process without duplicate results.
"""

import _socket
import os
import sys

from pumice.daemon import protocol

_ACCEPT_TIMEOUT = 0.5  # seconds; a daemon that is busy for longer is slower than running without it
_INTERRUPT_TIMEOUT = 1.0
_INTERRUPTED_EXIT_CODE = 130
_STDOUT, _STDERR = 1, 2


def relay_command(directory: str) -> int | None:
    """Run `sys.argv` in the daemon and return its exit code, or None if no result was written.

    If no daemon is running, this starts one for later commands.
    """
    if sys.stdout is None or sys.stderr is None:
        return None
    try:
        try:
            result = _request_result(directory)
        except Exception:  # no failure of the daemon may fail the command
            return None
        return None if result is None else _write_result(*result)
    except KeyboardInterrupt:
        return _INTERRUPTED_EXIT_CODE


def _request_result(directory: str) -> tuple[int, list[tuple[int, bytes]]] | None:
    try:
        connection = protocol.connect_socket(directory, _ACCEPT_TIMEOUT)
    except FileNotFoundError, ConnectionRefusedError:
        reply_kind = protocol.OUTDATED
    else:
        try:
            _send_request(connection)
            reply_kind = protocol.receive_message(connection)[0]
            if reply_kind == protocol.ACCEPTED:
                return _wait_for_result(connection)
        finally:
            connection.close()
    if reply_kind == protocol.OUTDATED:
        from pumice.daemon.launcher import start_daemon

        start_daemon(directory)
    return None


def _send_request(connection: _socket.socket) -> None:
    umask = os.umask(0o077)
    os.umask(umask)
    # A pipe is never passed: its reader would wait for as long as an unresponsive daemon holds it open.
    terminals = tuple(filter(os.isatty, (_STDOUT, _STDERR)))
    identity = protocol.get_installation_id(), protocol.get_process_context()
    command = sys.argv, dict(os.environb), os.getcwd(), umask, terminals
    protocol.send_message(connection, (protocol.RUN, *identity, *command), terminals)


def _wait_for_result(connection: _socket.socket) -> tuple[int, list[tuple[int, bytes]]]:
    connection.settimeout(None)
    try:
        return _receive_result(connection)
    except KeyboardInterrupt:
        try:
            connection.shutdown(_socket.SHUT_WR)  # interrupts the command
            connection.settimeout(_INTERRUPT_TIMEOUT)
            _receive_result(connection)  # lets the command erase its progress bar
        except OSError:
            pass
        raise


def _receive_result(connection: _socket.socket) -> tuple[int, list[tuple[int, bytes]]]:
    while (message := protocol.receive_message(connection))[0] == protocol.OUTPUT:
        _write_bytes(_STDERR, message[1])
    _, exit_code, chunks = message
    return exit_code, chunks


def _write_result(exit_code: int, chunks: list[tuple[int, bytes]]) -> int:
    try:
        for descriptor, data in chunks:
            _write_bytes(descriptor, data)
    except BrokenPipeError:
        return 1
    except OSError as error:
        from vault.errors import OperationError, format_os_error

        sys.stderr.write(f"error: {format_os_error(error) or error}\n")
        return OperationError.exit_code
    return exit_code


def _write_bytes(descriptor: int, data: bytes) -> None:
    remaining = memoryview(data)
    while remaining:
        remaining = remaining[os.write(descriptor, remaining) :]
