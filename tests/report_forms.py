"""Every report of prof-analyze in each of its forms, as its help lists them. The help is made from the registry."""

import re
from functools import cache

from profiler import PROF_ANALYZE, run

NOT_REPORTS = ("sql", "report", "export", "import")
NOT_FORMS = ("--help", "--force", "--format", "--reverse", "--all-steps")
REQUIRED_ARGUMENTS = {"KERNEL": "1"}


@cache
def report_forms():
    """Lists of words such as ["ops", "{trace}", "--by", "shape"]."""
    commands = run(PROF_ANALYZE, "--help").stdout.lower().partition("subcommands:")[2]
    forms = []
    for name in re.findall(r"^  (\w+) ", commands, re.MULTILINE):
        if name in NOT_REPORTS:
            continue
        usage = run(PROF_ANALYZE, name, "--help").stdout
        positionals = re.findall(r"^  ([A-Z]+)\b", usage, re.MULTILINE)
        plain = [name, *(REQUIRED_ARGUMENTS.get(each, "{trace}") for each in positionals)]
        forms.append(plain)
        for flag, choices in re.findall(r"^ +(--[a-z-]+)(?: +:?\{(.*)\})?(?= {2}| Excludes|$)", usage, re.MULTILINE):
            if flag not in NOT_FORMS:
                forms += [[*plain, flag, each] for each in choices.split(",")] if choices else [[*plain, flag]]
    return forms


def for_trace(form, trace):
    return [word.replace("{trace}", str(trace)) for word in form]
