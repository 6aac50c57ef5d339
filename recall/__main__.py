"""The `recall` command."""

import sys


def main() -> None:
    if sys.platform == "win32":
        sys.exit("recall needs Unix sockets and locks: on Windows, run it inside WSL.")
    from recall.cli.app import run

    run()


if __name__ == "__main__":
    main()
