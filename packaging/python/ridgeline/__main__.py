"""python -m ridgeline install-kernel"""

import argparse
import sys

from ridgeline._commands import Error
from ridgeline._notebook import install_kernel


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ridgeline")
    install = parser.add_subparsers(required=True, dest="command").add_parser(
        "install-kernel", help="add a Jupyter kernel in which %%%%ridgeline records a cell"
    )
    install.add_argument("--name", default="ridgeline", help="for a second kernel, of another environment")
    install.add_argument("--prefix", help="install it there, rather than for this user")
    install.add_argument("--memory", action="store_true", help="also record what holds PyTorch's memory")
    options = parser.parse_args()
    try:
        folder = install_kernel(options.name, options.prefix, ["--memory"] if options.memory else [])
    except (Error, OSError, ValueError) as error:
        sys.exit(f"ridgeline: {error}")
    print(f"Installed in {folder}. Choose that kernel in Jupyter, and begin a cell with %%ridgeline.")


main()
