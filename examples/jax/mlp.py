"""Trains a small network with JAX. Ridgeline follows its instructions to their names and lines."""

import jax
import jax.numpy as jnp

WIDTH, LAYERS, BATCH = 4096, 3, 4096


def loss_of(weights: list[jax.Array], x: jax.Array) -> jax.Array:
    for number, matrix in enumerate(weights):
        with jax.named_scope(f"layer_{number}"):
            x = jax.nn.gelu(x @ matrix)
    return jnp.mean(jnp.square(x.astype(jnp.float32)))


def update(weights: list[jax.Array], x: jax.Array) -> list[jax.Array]:
    gradients = jax.grad(loss_of)(weights, x)
    return [matrix - 0.01 * gradient for matrix, gradient in zip(weights, gradients, strict=True)]


def main() -> None:
    first, *others = jax.random.split(jax.random.key(0), LAYERS + 1)
    weights = [jax.random.normal(key, (WIDTH, WIDTH), jnp.bfloat16) / 64 for key in others]
    x = jax.random.normal(first, (BATCH, WIDTH), jnp.bfloat16)
    step = jax.jit(update)
    for _ in range(5000):
        weights = jax.block_until_ready(step(weights, x))


if __name__ == "__main__":
    main()
