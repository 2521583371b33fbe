"""Stops prof-run for a second, between two functions that take 0.3 s each."""

import os
import signal
import time

import pyopencl as cl


def spin(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def before():
    spin(0.3)
    os.kill(os.getppid(), signal.SIGSTOP)


def after():
    os.kill(os.getppid(), signal.SIGCONT)
    spin(0.3)


cl.CommandQueue(cl.create_some_context(interactive=False)).finish()
before()
spin(1)
after()
