"""Only the daemon's owner can use it."""

import os
import socket
import sys
from contextlib import contextmanager

import pytest

from pumice.daemon import protocol
from pumice.daemon.client import get_daemon_directory
from pumice.daemon.control import get_daemon_status
from tests.pumice.daemon.daemon_helpers import run_client, run_cold, run_served

OTHER_UID = 65534
requires_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="changing the user id needs root"
)


@contextmanager
def switch_user(uid):
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)


@contextmanager
def open_socket_address(directory):
    descriptor = os.open(directory, os.O_RDONLY)
    yield protocol.get_socket_address(str(directory), descriptor)
    os.close(descriptor)


@requires_root
def test_other_user_is_refused_by_directory_mode_and_by_peer_credentials(daemon):
    directory = get_daemon_directory()
    with open_socket_address(directory) as address, socket.socket(socket.AF_UNIX) as connection:
        with switch_user(OTHER_UID), pytest.raises(PermissionError):
            connection.connect(address)
        os.chmod(directory, 0o777)
        os.chmod(address, 0o777)
        with switch_user(OTHER_UID):
            connection.connect(address)
        os.chmod(directory, 0o700)
        with pytest.raises(ConnectionError):
            protocol.send_message(connection, (protocol.STATUS,))
            protocol.receive_message(connection)
    assert get_daemon_status().pid == daemon.pid


@requires_root
def test_client_refuses_the_socket_of_another_user(tmp_path):
    directory = tmp_path / "daemon"
    directory.mkdir(mode=0o700)
    with open_socket_address(directory) as address, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        with switch_user(OTHER_UID):
            listener.listen()
        with pytest.raises(PermissionError, match=str(OTHER_UID)):
            protocol.connect_socket(str(directory), timeout=5)


def test_client_ignores_a_directory_that_others_can_access(daemon):
    os.chmod(get_daemon_directory(), 0o755)
    result = run_client("list")
    os.chmod(get_daemon_directory(), 0o700)
    assert result == run_cold("list")
    assert get_daemon_status().command_count == 0


@requires_root
def test_client_with_fewer_privileges_is_not_served(daemon, notes):
    (notes.root / "Basalt.md").chmod(0)
    assert run_client("show", "Basalt", unprivileged=True)[0] != 0
    assert get_daemon_status().command_count == 0


@pytest.mark.parametrize("data", [b"", b"GET / HTTP/1.0\r\n\r\n", bytes(8), bytes(7) + b"\x01N"])
def test_malformed_request_does_not_stop_the_daemon(daemon, data):
    connection = protocol.connect_socket(get_daemon_directory(), timeout=5)
    connection.send(data)
    connection.close()
    assert run_served("list")[0] == 0
