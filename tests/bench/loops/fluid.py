"""Simulate a plume of smoke by stable fluids in OpenCL, with a fixed number of Jacobi sweeps for the pressure."""

import numpy as np
import pyopencl as cl
from own_clock import Clock

STEPS, SWEEPS = 240, 40

SOURCE = """
#define CELL const int x = get_global_id(0), y = get_global_id(1), i = y * N + x
#define AT(field, x, y) field[((y) & (N - 1)) * N + ((x) & (N - 1))]

// A cell's state is (velocity x, velocity y, smoke, unused). The grid wraps round.
__kernel void inject(__global float4* state, float angle) {
  CELL;
  const float dx = (float)x / N - 0.5f, dy = (float)y / N - 0.25f;
  if (dx * dx + dy * dy < 0.002f) state[i] = (float4)(2 * sin(angle), 2 * cos(angle), 1, 0);
}

__kernel void advect(__global const float4* state, __global float4* moved) {
  CELL;
  const float2 from = (float2)(x, y) - state[i].xy, corner = floor(from), t = from - corner;
  const int a = (int)corner.x, b = (int)corner.y;
  moved[i] = mix(mix(AT(state, a, b), AT(state, a + 1, b), t.x),
                 mix(AT(state, a, b + 1), AT(state, a + 1, b + 1), t.x), t.y);
}

__kernel void divergence(__global const float4* state, __global float* div) {
  CELL;
  div[i] = 0.5f * (AT(state, x + 1, y).x - AT(state, x - 1, y).x + AT(state, x, y + 1).y - AT(state, x, y - 1).y);
}

__kernel void jacobi(__global const float* p, __global const float* div, __global float* next) {
  CELL;
  next[i] = 0.25f * (AT(p, x - 1, y) + AT(p, x + 1, y) + AT(p, x, y - 1) + AT(p, x, y + 1) - div[i]);
}

__kernel void project(__global const float4* moved, __global const float* p, __global float4* state) {
  CELL;
  state[i] = moved[i] - 0.5f * (float4)(AT(p, x + 1, y) - AT(p, x - 1, y), AT(p, x, y + 1) - AT(p, x, y - 1), 0, 0);
}
"""


def main():
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    n = 4096 if queue.device.type & cl.device_type.GPU else 512  # A power of two, for AT.
    program = cl.Program(context, SOURCE).build([f"-DN={n}", "-cl-denorms-are-zero"])
    inject, advect, divergence = program.inject, program.advect, program.divergence
    jacobi, project = program.jacobi, program.project

    def zeros(components):
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(context, flags, hostbuf=np.zeros((n, n, components), np.float32))

    state, moved, div, pressure, scratch = zeros(4), zeros(4), zeros(1), zeros(1), zeros(1)
    frame, probe = np.empty((n, n, 4), np.float32), np.empty(4, np.float32)
    probe_offset = (n // 3 * n + n // 2) * probe.nbytes
    grid, clock = (n, n), Clock()
    for step in range(1, STEPS + 1):
        with clock.step():
            inject(queue, grid, None, state, np.float32(0.4 * np.sin(step / 10)))
            advect(queue, grid, None, state, moved)
            divergence(queue, grid, None, moved, div)
            for _ in range(SWEEPS):
                jacobi(queue, grid, None, pressure, div, scratch)
                pressure, scratch = scratch, pressure
            project(queue, grid, None, moved, pressure, state)
            cl.enqueue_copy(queue, probe, state, src_offset=probe_offset)
        if step % 30 == 0:
            cl.enqueue_copy(queue, frame, state)
            print(f"step {step}: mean smoke {frame[..., 2].mean():.4f}, speed at the probe {np.hypot(*probe[:2]):.3f}")
    clock.report()


if __name__ == "__main__":
    main()
