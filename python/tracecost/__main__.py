"""The `tracecost` command of a wheel, and `python -m tracecost`."""

import os
import signal
import sys

from tracecost._program import TracecostError, environment, find_program


def main() -> None:
    try:
        program = find_program()
    except TracecostError as error:
        print(f"tracecost: {error}", file=sys.stderr)
        sys.exit(2)
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execve(program, [program, *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
