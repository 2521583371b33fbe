"""Trains a small model in JAX. With a folder as its argument, JAX's own profiler writes the last steps there."""

import contextlib
import sys

import jax
import jax.numpy as jnp

STEPS = 8


def loss_of(weights, x):
    for number, weight in enumerate(weights):
        with jax.named_scope(f"layer_{number}"):
            x = jax.nn.softmax(jax.nn.gelu(x @ weight))
    return jnp.mean(x.astype(jnp.float32) ** 2)


@jax.jit
def update(weights, x):
    loss, gradients = jax.value_and_grad(loss_of)(weights, x)
    return [weight - 0.1 * gradient for weight, gradient in zip(weights, gradients, strict=True)], loss


def train(weights, steps):
    for number in range(steps):
        with jax.profiler.StepTraceAnnotation("train", step_num=number):
            weights, loss = update(weights, jax.device_put(batch))
            float(loss)
    return weights


batch = jax.device_get(jnp.ones((4096, 2048), jnp.bfloat16))
trained = train([jnp.full((2048, 2048), 0.01, jnp.bfloat16) for _ in range(3)], 3)
with jax.profiler.trace(sys.argv[1], create_perfetto_trace=True) if sys.argv[1:] else contextlib.nullcontext():
    train(trained, STEPS)
