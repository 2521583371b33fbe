"""Learn to catch a falling ball from pixels by double DQN, with a replay buffer and a target network."""

import copy
import math
import random
from collections import deque

import torch
from own_clock import Clock
from torch import nn
from torch.nn import functional as F

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
BATCH, WIDTH = (256, 64) if DEVICE.type == "cuda" else (64, 16)
SIZE = 12
ACTIONS = 3
GAMMA = 0.95
WARM_UP = 500
STEPS = 400
TARGET_EVERY = 40


class Catch:
    def reset(self):
        self.row, self.column, self.paddle = random.randrange(SIZE // 2), random.randrange(SIZE), SIZE // 2
        return self.screen()

    def screen(self):
        screen = torch.zeros(2, SIZE, SIZE)
        screen[0, self.row, self.column] = 1
        screen[1, -1, self.paddle] = 1
        return screen

    def step(self, action):
        self.paddle = min(max(self.paddle + action - 1, 0), SIZE - 1)
        self.row += 1
        done = self.row == SIZE - 1
        reward = 0.0
        if done:
            reward = 1.0 if abs(self.paddle - self.column) <= 1 else -1.0
        return self.screen(), reward, done


class Agent:
    def __init__(self):
        self.online = nn.Sequential(
            nn.Conv2d(2, WIDTH, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(WIDTH, 2 * WIDTH, 4, 2, 1),
            nn.ReLU(),
            nn.Conv2d(2 * WIDTH, 2 * WIDTH, 3),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(2 * WIDTH * (SIZE // 2 - 2) ** 2, 256),
            nn.ReLU(),
            nn.Linear(256, ACTIONS),
        ).to(DEVICE)
        self.target = copy.deepcopy(self.online)
        self.optimiser = torch.optim.AdamW(self.online.parameters(), lr=1e-3)
        self.memory = deque(maxlen=10_000)

    @torch.no_grad()
    def act(self, state, epsilon):
        if random.random() < epsilon:
            return random.randrange(ACTIONS)
        return self.online(state.unsqueeze(0).to(DEVICE)).argmax().item()

    def learn(self):
        states, actions, rewards, successors, dones = zip(*random.sample(self.memory, BATCH), strict=True)
        states, successors = torch.stack(states).to(DEVICE), torch.stack(successors).to(DEVICE)
        actions, rewards, dones = (torch.tensor(v, device=DEVICE).unsqueeze(1) for v in (actions, rewards, dones))
        with torch.no_grad():
            best = self.online(successors).argmax(1, keepdim=True)
            expected = rewards + GAMMA * self.target(successors).gather(1, best) * ~dones
        loss = F.smooth_l1_loss(self.online(states).gather(1, actions), expected)
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.online.parameters(), 10)
        self.optimiser.step()
        return loss.item()


def main():
    random.seed(0)
    torch.manual_seed(0)
    env, agent, clock = Catch(), Agent(), Clock()
    scores = deque(maxlen=20)

    def play(state, epsilon):
        action = agent.act(state, epsilon)
        successor, reward, done = env.step(action)
        agent.memory.append((state, action, reward, successor, done))
        if done:
            scores.append(reward)
            return env.reset()
        return successor

    state = env.reset()
    for _ in range(WARM_UP):
        state = play(state, epsilon=1)
    for step in range(1, STEPS + 1):
        with clock.step():
            state = play(state, epsilon=0.05 + 0.85 * math.exp(-step / 150))
            loss = agent.learn()
        if step % TARGET_EVERY == 0:
            agent.target.load_state_dict(agent.online.state_dict())
        if step % 100 == 0:
            print(f"step {step}: loss {loss:.4f}, mean score {sum(scores) / len(scores):.2f}")
    clock.report()


if __name__ == "__main__":
    main()
