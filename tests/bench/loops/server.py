"""Serve a text classifier over HTTP to a client thread that sends batches of varying size at irregular times."""

import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
from own_clock import Clock
from torch import nn

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
WIDTH, LAYERS = (768, 12) if DEVICE.type == "cuda" else (128, 4)
VOCABULARY, LONGEST = 5000, 96
REQUESTS = 120


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH, padding_idx=0)
        self.positions = nn.Parameter(0.02 * torch.randn(LONGEST, WIDTH))
        layer = nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
        self.head = nn.Linear(WIDTH, 5)

    def forward(self, ids):
        x = self.tokens(ids) + self.positions[: ids.shape[1]]
        return self.head(self.encoder(x, src_key_padding_mask=ids == 0)[:, 0])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with self.server.clock.step(), torch.inference_mode():
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
            ids = nn.utils.rnn.pad_sequence([torch.tensor(text) for text in texts], batch_first=True)
            scores, labels = self.server.model(ids.to(DEVICE)).softmax(-1).max(-1)
            body = json.dumps({"labels": labels.tolist(), "scores": scores.tolist()}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


def client(host, port):
    rng = random.Random(0)
    answers = 0
    for _ in range(REQUESTS):
        time.sleep(rng.expovariate(50))
        count = rng.choice([1, 1, 2, 3, 4, 8])
        texts = [rng.choices(range(1, VOCABULARY), k=rng.randint(12, LONGEST)) for _ in range(count)]
        connection = HTTPConnection(host, port, timeout=60)
        connection.request("POST", "/predict", json.dumps({"inputs": texts}), {"Content-Type": "application/json"})
        answers += len(json.load(connection.getresponse())["labels"])
        connection.close()
    return answers


def main():
    torch.manual_seed(0)
    with HTTPServer(("127.0.0.1", 0), Handler) as server, ThreadPoolExecutor(1) as pool:
        server.model, server.clock = Classifier().to(DEVICE).eval(), Clock()
        answers = pool.submit(client, *server.server_address)
        # shutdown() waits for serve_forever(), so it must never run on the serving thread.
        answers.add_done_callback(lambda _: threading.Thread(target=server.shutdown).start())
        server.serve_forever(poll_interval=0.1)
    print(f"classified {answers.result()} texts")
    server.clock.report()


if __name__ == "__main__":
    main()
