"""The `recall` command."""

import os
import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("recall needs Unix sockets and locks: on Windows, run it inside WSL.")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy's other threads would only spin
    from recall.cli.app import run

    run()


if __name__ == "__main__":
    main()
