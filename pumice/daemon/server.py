"""The daemon's main loop. It runs one command at a time in its own process, so caches and the model stay loaded."""

import gc
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from pumice.daemon import protocol
from pumice.daemon.client import ENABLED_FILE
from pumice.daemon.execution import Command, execute_command
from pumice.daemon.installation import InstallationMonitor

IDLE_TIMEOUT = 30 * 60  # seconds
_POLL_INTERVAL = 5.0
_CLIENT_TIMEOUT = 2.0  # for a suspended client, which then runs the command itself
_MAX_COMMANDS_PER_COLLECTION = 200
_INTERRUPTED_EXIT_CODE = 130


class Server:
    def __init__(
        self,
        directory: str,
        lock_descriptor: int,
        main: Callable[[list[str]], int],
        monitor: InstallationMonitor,
    ) -> None:
        """
        Args:
            lock_descriptor: Holds the lock from `acquire_lock`. It is closed when the server stops.
            main: Runs a command line, without the program name, and returns its exit code.
        """
        self._directory = directory
        self._directory_descriptor = protocol.open_private_directory(directory)
        self._lock_descriptor = lock_descriptor
        self._main = main
        self._monitor = monitor
        self._context = protocol.get_process_context()
        self._is_listening = False
        self._command_count = 0
        self._collected_command_count = 0
        self._last_command_time = time.monotonic()

    def serve_requests(self, idle_timeout: float = IDLE_TIMEOUT) -> None:
        """Serve until the daemon is disabled or outdated, or has run no command for `idle_timeout` seconds."""
        with socket.socket(socket.AF_UNIX) as listener:
            self._remove_socket()
            listener.bind(protocol.get_socket_address(self._directory, self._directory_descriptor))
            listener.listen(socket.SOMAXCONN)
            listener.settimeout(min(_POLL_INTERVAL, idle_timeout))
            self._is_listening = True
            try:
                while (
                    self._is_listening
                    and os.access(ENABLED_FILE, os.F_OK, dir_fd=self._directory_descriptor)
                    and time.monotonic() - self._last_command_time < idle_timeout
                ):
                    self._accept_connection(listener)
            finally:
                self._stop_listening()

    def _accept_connection(self, listener: socket.socket) -> None:
        try:
            connection, _ = listener.accept()
        except TimeoutError:
            self._collect_garbage(min_command_count=1)
            return
        terminals: list[int] = []
        with connection, suppress(OSError):  # a client that gets no result runs the command itself
            protocol.verify_peer(connection)
            connection.settimeout(_CLIENT_TIMEOUT)
            self._handle_request(connection, terminals)
        for descriptor in terminals:
            os.close(descriptor)
        self._collect_garbage(_MAX_COMMANDS_PER_COLLECTION)

    def _handle_request(self, connection: socket.socket, terminals: list[int]) -> None:
        kind, *fields = protocol.receive_message(connection, terminals)
        if kind == protocol.STATUS:
            protocol.send_message(connection, (protocol.STATUS, os.getpid(), self._command_count))
        elif fields[:1] != [protocol.get_installation_id()] or self._monitor.has_changed():
            self._stop_listening()
            protocol.send_message(connection, (protocol.OUTDATED,))
        elif fields[1] != self._context:
            protocol.send_message(connection, (protocol.DECLINED,))
        else:
            protocol.send_message(connection, (protocol.ACCEPTED,))
            self._run_command(connection, Command(*fields[2:]), terminals)

    def _run_command(self, connection: socket.socket, command: Command, terminals: list[int]) -> None:
        gc.disable()  # a command may have enabled it
        result = execute_command(self._main, command, terminals, connection)
        self._command_count += 1
        self._last_command_time = time.monotonic()
        # An interrupt can leave a cache half updated, and a lazy import can have loaded newer code.
        is_interrupted = result.exit_code == _INTERRUPTED_EXIT_CODE
        is_outdated = self._monitor.has_new_modules() and self._monitor.has_changed()
        if is_interrupted or is_outdated:
            self._stop_listening()
        if not is_outdated:
            protocol.send_message(connection, (protocol.RESULT, *result))

    def _collect_garbage(self, min_command_count: int) -> None:
        """Collect reference cycles between commands, since commands run with the collector disabled."""
        if self._command_count - self._collected_command_count >= min_command_count:
            self._collected_command_count = self._command_count
            gc.collect()

    def _stop_listening(self) -> None:
        """Remove the socket and release the lock, so that a new daemon can start before this process exits."""
        if self._is_listening:
            self._is_listening = False
            self._remove_socket()
            os.close(self._lock_descriptor)

    def _remove_socket(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(protocol.SOCKET_FILE, dir_fd=self._directory_descriptor)
