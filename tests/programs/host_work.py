"""An OpenCL loop in which the device waits for a function and for another thread."""

import queue
import threading
import time

import pyopencl as cl

context = cl.create_some_context(interactive=False)
commands = cl.CommandQueue(context)
kernel = cl.Program(context, "__kernel void one(__global float* x) { x[get_global_id(0)] = 1; }").build().one
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)
requests, answers = queue.Queue(), queue.Queue()


def tokenise():
    return [sum(str(number).encode()) for number in range(50_000)]  # tokenise


def fetch():
    time.sleep(0.01)  # fetch


def serve():
    while requests.get():
        fetch()
        answers.put(True)


threading.Thread(target=serve, daemon=True).start()
for _ in range(30):
    tokenise()
    requests.put(True)
    answers.get()
    kernel(commands, (1024,), None, buffer)
    commands.finish()
