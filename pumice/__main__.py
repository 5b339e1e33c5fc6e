"""The entry point of the `pumice` command and of `python -m pumice`."""

import gc
import sys


def main() -> None:
    gc.disable()  # before the imports, since most runs last a tenth of a second; long commands enable it again
    from pumice.daemon.client import run_in_daemon

    run_in_daemon()  # exits the process if the daemon ran the command
    from pumice.cli import app

    app.main()


if __name__ == "__main__":
    # `-m` puts the working directory first on `sys.path`, where a user's `index.py` would shadow our package.
    if not sys.flags.safe_path:
        del sys.path[0]
    main()
