"""Train an MLP classifier in JAX with jitted train and eval steps, evaluating after each epoch."""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from own_clock import Clock

BATCH, HIDDEN = (256, 512) if jax.default_backend() == "cpu" else (4096, 4096)
FEATURES, CLASSES = 256, 10
EPOCHS, TRAIN_BATCHES, TEST_BATCHES = 6, 30, 8
RATE, MOMENTUM = 0.01, 0.9


def initialise(key):
    sizes = [FEATURES, HIDDEN, HIDDEN, HIDDEN, HIDDEN, CLASSES]
    keys = jax.random.split(key, len(sizes) - 1)
    return [
        (jax.random.normal(k, (inputs, outputs)) * (2 / inputs) ** 0.5, jnp.zeros(outputs))
        for k, (inputs, outputs) in zip(keys, pairwise(sizes), strict=True)
    ]


def predict(params, x):
    for weights, bias in params[:-1]:
        x = jax.nn.relu(x @ weights + bias)
    weights, bias = params[-1]
    return x @ weights + bias


def cross_entropy(logits, labels):
    return -(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, CLASSES)).sum(-1).mean()


@jax.jit
def train_step(params, velocity, x, labels):
    loss, grads = jax.value_and_grad(lambda p: cross_entropy(predict(p, x), labels))(params)
    velocity = jax.tree.map(lambda v, g: MOMENTUM * v + g, velocity, grads)
    return jax.tree.map(lambda p, v: p - RATE * v, params, velocity), velocity, loss


@jax.jit
def eval_step(params, x, labels):
    logits = predict(params, x)
    return cross_entropy(logits, labels), (logits.argmax(-1) == labels).mean()


def main():
    rng = np.random.default_rng(0)
    labels = rng.integers(CLASSES, size=(TRAIN_BATCHES + TEST_BATCHES) * BATCH, dtype=np.int32)
    centres = 0.2 * rng.standard_normal((CLASSES, FEATURES), np.float32)
    data = centres[labels] + rng.standard_normal((len(labels), FEATURES), np.float32)
    train, test = np.split(np.arange(len(labels)), [TRAIN_BATCHES * BATCH])

    params = initialise(jax.random.key(0))
    velocity = jax.tree.map(jnp.zeros_like, params)
    clock = Clock()
    for epoch in range(EPOCHS):
        losses = []
        for rows in rng.permutation(train).reshape(-1, BATCH):
            with clock.step():
                params, velocity, loss = train_step(params, velocity, data[rows], labels[rows])
                losses.append(float(loss))
        metrics = [eval_step(params, data[rows], labels[rows]) for rows in test.reshape(-1, BATCH)]
        test_loss, accuracy = np.mean(jax.device_get(metrics), axis=0)
        print(f"epoch {epoch}: train loss {np.mean(losses):.3f}, test loss {test_loss:.3f}, accuracy {accuracy:.3f}")
    clock.report()


if __name__ == "__main__":
    main()
