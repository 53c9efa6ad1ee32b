"""A small Hugging Face GPT-2, and batches with padding and ignored labels."""

import torch
import transformers


def padded_batch(i):
    tokens = torch.randint(1, 50, (4, 12), generator=torch.Generator().manual_seed(i))
    mask = torch.arange(12) < torch.tensor([[12], [7], [3 + i % 5], [10]])
    labels = tokens.masked_fill(~mask, -100)
    return {"input_ids": tokens * mask, "attention_mask": mask.long(), "labels": labels}


def gpt2(dropout, layers=2, **options):
    rates = dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), dropout)
    sizes = {"n_layer": layers, "n_embd": 32, "n_head": 4, "vocab_size": 50, "n_positions": 16}
    config = transformers.GPT2Config(bos_token_id=0, eos_token_id=0, **sizes, **rates, **options)
    return transformers.GPT2LMHeadModel(config)
