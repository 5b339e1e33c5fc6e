"""Runs one command in the daemon's process, with the client's arguments, environment and terminal."""

import fcntl
import io
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Buffer, Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple

from pumice.daemon import protocol

_STDOUT, _STDERR = 1, 2


class Command(NamedTuple):
    argv: list[str]
    environment: dict[bytes, bytes]
    working_directory: str
    umask: int
    terminal_streams: tuple[int, ...]  # those of the client's descriptors 1 and 2 that are terminals


class CommandResult(NamedTuple):
    exit_code: int
    chunks: list[tuple[int, bytes]]


class _OutputStream(io.RawIOBase):
    """Collects what a command writes to descriptor `stream`, in order with its other stream."""

    def __init__(self, stream: int, chunks: list[tuple[int, bytes]], connection: socket.socket) -> None:
        self._stream = stream
        self._chunks = chunks
        self._connection = connection

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream

    def isatty(self) -> bool:
        return os.isatty(self._stream)

    def write(self, buffer: Buffer, /) -> int:
        data = bytes(buffer)
        if self._stream == _STDERR and not self._chunks and self.isatty():  # progress is shown at once
            protocol.send_message(self._connection, (protocol.OUTPUT, data))
        else:
            self._chunks.append((self._stream, data))
        return len(data)


def execute_command(
    main: Callable[[list[str]], int], command: Command, terminals: list[int], connection: socket.socket
) -> CommandResult:
    """Call `main` as the client's process would. `terminals` has a descriptor for each of its terminal streams.

    When the client closes `connection`, `main` is interrupted as by Ctrl-C.
    """
    chunks: list[tuple[int, bytes]] = []
    stdout, stderr = (
        io.TextIOWrapper(
            io.BufferedWriter(_OutputStream(stream, chunks, connection)),
            encoding="utf-8",
            line_buffering=stream == _STDERR or stream in command.terminal_streams,
        )
        for stream in (_STDOUT, _STDERR)
    )
    with (
        _adopt_process_state(command, terminals),
        stderr,
        stdout,
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        _interrupt_on_disconnect(connection),
    ):
        exit_code = main(command.argv[1:])
    return CommandResult(exit_code, chunks)


@contextmanager
def _adopt_process_state(command: Command, terminals: list[int]) -> Iterator[None]:
    sys.argv = command.argv
    current_environment = dict(os.environb)
    for name in current_environment.keys() - command.environment.keys():
        del os.environb[name]
    os.environb.update(command.environment.items() - current_environment.items())
    time.tzset()
    os.umask(command.umask)
    try:
        os.chdir(command.working_directory)
        for stream, terminal in zip(command.terminal_streams, terminals, strict=True):
            os.dup2(terminal, stream)
        yield
    finally:
        os.chdir("/")  # a working directory prevents unmounting
        for stream in command.terminal_streams:
            os.dup2(0, stream)  # the daemon's stdin is the null device


@contextmanager
def _interrupt_on_disconnect(connection: socket.socket) -> Iterator[None]:
    def check_connection(*_: object) -> None:
        # The client sends nothing after its request, so a readable socket is at EOF.
        if select.select([connection], [], [], 0)[0]:
            signal.signal(signal.SIGIO, signal.SIG_IGN)
            signal.raise_signal(signal.SIGINT)  # deferred where the command blocks it, as around a fork

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGIO, check_connection)
    try:
        fcntl.fcntl(connection, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(connection, fcntl.F_SETFL, fcntl.fcntl(connection, fcntl.F_GETFL) | os.O_ASYNC)
        check_connection()
        yield
    finally:
        signal.signal(signal.SIGIO, signal.SIG_IGN)
