"""Steer point masses to the origin by PPO: collect a rollout, then make epochs of minibatch updates."""

import numpy as np
import torch
from own_clock import Clock
from torch import nn
from torch.distributions import Normal

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ENVS, HORIZON = 16, 128
ITERATIONS, EPOCHS, MINIBATCHES = 10, 4, 8
GAMMA, LAMBDA, CLIP = 0.99, 0.95, 0.2
HIDDEN = 256


class PointMasses:
    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.state = self.rng.uniform(-1, 1, (ENVS, 4)).astype(np.float32)
        self.age = np.zeros(ENVS, dtype=int)

    def step(self, force):
        self.state[:, 2:] += 0.1 * force.clip(-1, 1)
        self.state[:, :2] += 0.1 * self.state[:, 2:]
        self.age += 1
        distance = np.linalg.norm(self.state[:, :2], axis=1)
        done = (distance > 3) | (self.age >= 100)
        self.state[done] = self.rng.uniform(-1, 1, (done.sum(), 4))
        self.age[done] = 0
        return self.state, 0.1 * (3 - distance), done


def mlp(outputs):
    return nn.Sequential(
        nn.Linear(4, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, outputs)
    )


class ActorCritic(nn.Module):
    def __init__(self):
        super().__init__()
        self.actor, self.critic = mlp(2), mlp(1)
        self.log_std = nn.Parameter(torch.zeros(2))

    def forward(self, observation):
        return Normal(self.actor(observation), self.log_std.exp()), self.critic(observation).squeeze(-1)


def tensor(array):
    return torch.tensor(array, dtype=torch.float32, device=DEVICE)


@torch.no_grad()
def rollout(agent, envs):
    rows = []
    observation = tensor(envs.state)
    for _ in range(HORIZON):
        policy, value = agent(observation)
        action = policy.sample()
        state, reward, done = envs.step(action.cpu().numpy())
        rows.append((observation, action, policy.log_prob(action).sum(-1), value, tensor(reward), tensor(done)))
        observation = tensor(state)
    observations, actions, log_probs, values, rewards, dones = map(torch.stack, zip(*rows, strict=True))

    advantages = torch.zeros_like(rewards)
    running, next_value = 0, agent(observation)[1]
    for t in reversed(range(HORIZON)):
        discount = GAMMA * (1 - dones[t])
        running = rewards[t] + discount * next_value - values[t] + discount * LAMBDA * running
        advantages[t], next_value = running, values[t]
    batch = [v.flatten(0, 1) for v in (observations, actions, log_probs, advantages, advantages + values)]
    return batch, rewards.mean().item()


def update(agent, optimiser, observations, actions, old_log_probs, advantages, returns):
    policy, values = agent(observations)
    ratio = (policy.log_prob(actions).sum(-1) - old_log_probs).exp()
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
    loss = -gain + 0.5 * (values - returns).square().mean() - 0.01 * policy.entropy().sum(-1).mean()
    optimiser.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
    optimiser.step()
    return loss.item()


def main():
    torch.manual_seed(0)
    envs, agent, clock = PointMasses(), ActorCritic().to(DEVICE), Clock()
    optimiser = torch.optim.Adam(agent.parameters(), lr=3e-4, eps=1e-5)
    for iteration in range(ITERATIONS):
        batch, reward = rollout(agent, envs)
        for _ in range(EPOCHS):
            for indices in torch.randperm(ENVS * HORIZON, device=DEVICE).chunk(MINIBATCHES):
                with clock.step():
                    loss = update(agent, optimiser, *(v[indices] for v in batch))
        print(f"iteration {iteration}: mean reward {reward:.3f}, loss {loss:.3f}")
    clock.report(phase="training")


if __name__ == "__main__":
    main()
