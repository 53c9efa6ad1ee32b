"""Trains a small byte-level GPT on a text file, on two ranks. Run it as plain Python."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor, nn
from torch.distributed.run import main as torchrun

import stepc

RANKS, ROWS_PER_RANK, CONTEXT = 2, 8, 64
LAYERS, WIDTH, HEADS = 2, 96, 4


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (t.unflatten(2, (HEADS, -1)).transpose(1, 2) for t in self.project(x).chunk(3, 2))
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.merge(mixed.transpose(1, 2).flatten(2))
        return x.add(self.feed_forward(x))


class GPT(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Parameter(torch.randn(256, WIDTH) * 0.05)
        self.positions = nn.Parameter(torch.randn(CONTEXT, WIDTH) * 0.05)
        self.body = nn.Sequential(*(Block() for _ in range(LAYERS)), nn.LayerNorm(WIDTH))

    def forward(self, text: Tensor) -> Tensor:
        x = F.embedding(text, self.tokens) + self.positions[: text.size(1)]
        return F.linear(self.body(x), self.tokens)


def next_byte_loss(model: GPT, text: Tensor) -> Tensor:
    return F.cross_entropy(model(text[:, :-1]).flatten(0, 1), text[:, 1:].flatten())


@torch.no_grad()
def continue_text(model: GPT, text: Tensor, count: int) -> str:
    """Plain PyTorch, on the very parameters that the step trained."""
    for _ in range(count):
        logits = model(text[None, -CONTEXT:])[0, -1]
        text = torch.cat([text, (logits / 0.5).softmax(0).multinomial(1)])
    words = bytes(text.tolist()).decode(errors="replace").split()
    return "".join(filter(str.isprintable, " ".join(words)))


def say(message: str) -> None:
    if dist.get_rank() == 0:
        print(message, flush=True)


def train(text: Tensor, steps: int) -> None:
    torch.manual_seed(dist.get_rank())  # The ranks draw different rows, and start from one model.
    windows = text.unfold(0, CONTEXT + 1, 1)

    def batch() -> Tensor:
        return windows[torch.randint(len(windows), (ROWS_PER_RANK,))].long()

    model = GPT()
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-3, betas=(0.9, 0.95))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda i: min((i + 1) / 20, 1, 3 * (1 - i / steps))
    )
    size = sum(parameter.numel() for parameter in model.parameters())
    say(f"{size:,} parameters, {len(text):,} bytes of text, {dist.get_world_size()} ranks")

    start = time.perf_counter()
    step = stepc.compile(model, optimizer, (batch(),), next_byte_loss, clip_grad_norm=1.0)
    # On a cold cache one rank compiles, and the others then find its result.
    misses = torch.tensor(int(step.report()["cache"] == "miss"))
    dist.all_reduce(misses)
    say(f"compiled in {time.perf_counter() - start:.2f} s (cache {'miss' if misses else 'hit'})")

    start = time.perf_counter()
    for i in range(1, steps + 1):
        loss = step(batch())
        schedule.step()
        if i in (1, steps) or i % max(steps // 10, 1) == 0:
            tokens = i * dist.get_world_size() * ROWS_PER_RANK * CONTEXT
            speed = tokens / (time.perf_counter() - start)
            say(f"step {i:5}  loss {loss:.3f}  {speed:9,.0f} tokens/s")
    say(f"sample: {continue_text(model, text[:16].long(), 200)}")


def launch() -> None:
    """Runs this file once for each rank, on the loopback interface."""
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"  # It would listen on every interface.
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DEMO_STORE"] = f"{folder}/ranks"
        options = [f"--nproc-per-node={RANKS}", "--local-addr=127.0.0.1", "--rdzv-backend=c10d"]
        options += ["--rdzv-conf=store_type=file", f"--rdzv-endpoint={folder}/launcher"]
        torchrun([*options, *sys.argv])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, default=Path(__file__).with_name("ferry.txt"))
    parser.add_argument("--steps", type=int, default=500)
    arguments = parser.parse_args()
    try:
        data = bytearray(arguments.text.read_bytes())
    except OSError as error:
        sys.exit(f"demo: cannot read {arguments.text}: {error.strerror}")
    if len(data) <= CONTEXT or arguments.steps < 1:
        sys.exit(f"demo: training needs more than {CONTEXT} bytes of text, and at least one step")

    if "DEMO_STORE" not in os.environ:
        launch()
        return
    store, rank = os.environ["DEMO_STORE"], int(os.environ["RANK"])
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=RANKS)
    train(torch.frombuffer(data, dtype=torch.uint8), arguments.steps)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
