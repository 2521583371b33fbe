"""What a trace of programs/kernel_faults.cu must show, whether it is fresh or stored."""

import re

from profiler import ROOT

FAULTS = {
    "sum_lines": "uncoalesced",
    "smooth": "bank_conflicts",
    "look_up": "spills",
    "count_large": "atomics",
    "decay": "fp64",
    "refine": "divergence",
    "copy_in_loop": "occupancy",
    "gather": "barrier",
}


def marked_line(program, cause):
    lines = (ROOT / "tests/programs" / program).read_text().splitlines()
    [number] = [n for n, line in enumerate(lines, 1) if re.search(rf"  (//|#) {cause}$", line)]
    return number


def explained(trace, pattern):
    [row] = trace.rows("explain", pattern)
    return row


def check_fault(row, program, cause):
    assert row["cause"] == cause
    marked = marked_line(program, cause)
    assert any(each["file"].endswith(program) and abs(each["line"] - marked) <= 1 for each in row["lines"][:3])


def check_twins(trace, kernel):
    check_fault(explained(trace, f"{kernel}<false>"), "kernel_faults.cu", FAULTS[kernel])
    sound = explained(trace, f"{kernel}<true>")
    assert (sound["inspection"], sound["cause"]) == ("measured", None)
