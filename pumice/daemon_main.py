"""The entry point of the daemon's process, which `pumice.daemon.launcher` starts."""

import gc
import os
import sys
import time

# File timestamps come from a clock that lags by up to one tick, and `pumice/__init__.py` is already imported.
_START_TIME_MARGIN_NS = 50_000_000


def main() -> None:
    start_time_ns = time.time_ns() - _START_TIME_MARGIN_NS
    if os.fork():
        os._exit(0)  # the launcher waits for this process, so the daemon is not its child
    gc.disable()
    directory, lock_descriptor = os.path.abspath(sys.argv[1]), int(sys.argv[2])
    os.chdir("/")
    from pumice.cli import app
    from pumice.daemon.installation import InstallationMonitor
    from pumice.daemon.residents import ResidentVaults
    from pumice.daemon.server import Server
    from pumice.workspace.base import vault_listeners

    vault_listeners.append(ResidentVaults().register_vault)
    monitor = InstallationMonitor(start_time_ns)
    Server(directory, lock_descriptor, app.run_command_line, monitor).serve_requests()


if __name__ == "__main__":
    main()
