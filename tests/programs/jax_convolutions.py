"""Trains a small convolutional model, and prints the FLOPs of one step's products, counted from its shapes."""

import flax.linen as nn
import jax
import jax.numpy as jnp

STEPS, BATCH, SIDE = 12, 64, 64
LAYERS = [(64, 1), (128, 2), (128, 1), (256, 2)]  # channels and stride
FIRST_CHANNELS, HIDDEN, CLASSES = 16, 4096, 1024


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        for channels, stride in LAYERS:
            x = nn.Conv(channels, (3, 3), stride, dtype=jnp.bfloat16)(x)  # convolution
            x = nn.relu(nn.GroupNorm(dtype=jnp.bfloat16)(x))
        x = nn.Dense(HIDDEN, dtype=jnp.bfloat16)(nn.max_pool(x, (4, 4), (4, 4)).reshape(BATCH, -1))  # dense
        return nn.Dense(CLASSES)(nn.relu(x))  # classes


def flops_per_step():
    """Each layer has a forward product and two backward, except that the images need no gradient."""
    flops, side, inputs = 0, SIDE, FIRST_CHANNELS
    for number, (channels, stride) in enumerate(LAYERS):
        side //= stride
        flops += (3 if number else 2) * 2 * BATCH * side**2 * 9 * inputs * channels
        inputs = channels
    return flops + 3 * 2 * BATCH * HIDDEN * ((side // 4) ** 2 * inputs + CLASSES)


@jax.jit
def update(weights, images):
    loss, gradients = jax.value_and_grad(lambda given: jnp.mean(Net().apply(given, images) ** 2))(weights)
    return jax.tree.map(lambda weight, gradient: weight - 1e-3 * gradient, weights, gradients), loss


def main():
    images = jnp.ones((BATCH, SIDE, SIDE, FIRST_CHANNELS), jnp.bfloat16)
    shapes = jax.eval_shape(Net().init, jax.random.key(0), images)
    weights = jax.tree.map(lambda shape: jnp.full(shape.shape, 0.01, shape.dtype), shapes)
    for _ in range(STEPS):
        weights, loss = update(weights, images)
        float(loss)
    print(flops_per_step())


main()
