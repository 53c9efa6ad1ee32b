"""Fine-tunes Hugging Face's pretrained distilgpt2, unmodified, on a text file."""

import argparse
import copy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import stepc

MODEL = "distilbert/distilgpt2"
LEARNING_RATE = 5e-5
TOLERANCE = 1e-3

Batches = Callable[[], dict[str, torch.Tensor]]


def random_batches(tokens: torch.Tensor, rows: int, length: int) -> Batches:
    if len(tokens) < length:
        sys.exit(f"the text has {len(tokens)} tokens, and a row needs {length}")
    windows = tokens.unfold(0, length, 1)

    def batch() -> dict[str, torch.Tensor]:
        ids = windows[torch.randint(len(windows), (rows,))]
        return {"input_ids": ids, "attention_mask": torch.ones_like(ids), "labels": ids}

    return batch


def compile_step(model: Any, batch: Batches) -> stepc.Step:
    start = time.perf_counter()
    step = stepc.compile(model, torch.optim.AdamW(model.parameters(), LEARNING_RATE), batch())
    print(f"compiled in {time.perf_counter() - start:.1f} s (cache {step.report()['cache']})")
    return step


def compare_with_eager(model: Any, batch: Batches) -> None:
    """stepc draws other dropout masks than PyTorch does, so dropout is turned off."""
    reference = copy.deepcopy(model.eval())
    optimizer = torch.optim.AdamW(reference.parameters(), LEARNING_RATE, fused=True)
    step = compile_step(model, batch)
    for i in range(1, 11):
        inputs = batch()
        loss, expected = step(**inputs), reference(**inputs).loss
        expected.backward()
        optimizer.step()
        optimizer.zero_grad()
        difference = abs(loss.item() / expected.item() - 1)
        print(f"step {i:2}  stepc {loss:.6f}  eager {expected:.6f}  difference {difference:.1e}")
        if not difference <= TOLERANCE:
            sys.exit(f"the losses differ by more than {TOLERANCE}")


def fine_tune(model: Any, batch: Batches, steps: int) -> None:
    step = compile_step(model.train(), batch)
    for i in range(1, steps + 1):
        start = time.perf_counter()
        loss = step(**batch())
        print(f"step {i:3}  loss {loss:.3f}  {time.perf_counter() - start:.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", type=Path, default=Path(__file__).with_name("ferry.txt"))
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--batch", type=int, default=2, help="rows in a batch")
    parser.add_argument("--length", type=int, default=64, help="tokens in a row")
    parser.add_argument("--compare", action="store_true", help="check 10 steps against PyTorch")
    arguments = parser.parse_args()
    try:
        text = arguments.text.read_text(errors="replace")
    except OSError as error:
        sys.exit(f"cannot read {arguments.text}: {error.strerror}")

    torch.manual_seed(0)
    tokenizer: Any = AutoTokenizer.from_pretrained(MODEL)
    model: Any = AutoModelForCausalLM.from_pretrained(MODEL)
    tokens = torch.tensor(tokenizer(text, verbose=False).input_ids)
    batch = random_batches(tokens, arguments.batch, arguments.length)
    if arguments.compare:
        compare_with_eager(model, batch)
        return
    fine_tune(model, batch, arguments.steps)
    prompt = tokens[None, :8]
    sample = model.eval().generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        max_new_tokens=40,
        do_sample=True,
        pad_token_id=tokenizer.eos_token_id,
    )
    print("sample:", tokenizer.decode(sample[0]))


if __name__ == "__main__":
    main()
