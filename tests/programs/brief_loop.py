"""An OpenCL loop that is sampled, but ends before its process is in the trace: prof-run is stopped until then."""

import os
import signal
import subprocess
import time

import pyopencl as cl

waker = subprocess.Popen(["sh", "-c", f"cat; kill -CONT {os.getppid()}"], stdin=subprocess.PIPE)
time.sleep(0.5)
os.kill(os.getppid(), signal.SIGSTOP)
commands = cl.CommandQueue(cl.create_some_context(interactive=False))
kernel = cl.Program(commands.context, "__kernel void nothing() {}").build().nothing
for _ in range(30):
    time.sleep(0.002)
    kernel(commands, (1,), None).wait()
