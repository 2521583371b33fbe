"""Python runs this at start-up, because prof-run puts its folder first on PYTHONPATH.

Every Python that the program starts reads it, so it keeps to syntax that all of them know.
"""

import os
import sys

try:
    if sys.version_info[:2] >= (3, 8):  # noqa: UP036
        __import__("_ridgeline_hooks").install()
finally:
    # The sitecustomize that this one hides takes its place.
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
    this_module = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    finally:
        sys.modules.setdefault("sitecustomize", this_module)
