"""Whole models match eager PyTorch. Set STEPC_LARGE_TESTS=1 to include the large workloads."""

import itertools
import json
import os
import subprocess

import pytest
import torch
import torch.nn.functional as F
import transformers
from hugging_face import gpt2, padded_batch
from support import adamw, assert_matches_eager
from torch import nn

import models
import stepc

large = pytest.mark.skipif(
    not os.environ.get("STEPC_LARGE_TESTS"), reason="needs STEPC_LARGE_TESTS"
)


@pytest.mark.parametrize(
    "name",
    ["gpt-tiny", "moe-tiny", *(pytest.param(n, marks=large) for n in ("gpt-small", "gpt-wide"))],
)
def test_workload(name):
    assert_matches_eager(*models.build(name))


@pytest.mark.filterwarnings("error::stepc.StepWarning")
def test_experts_with_one_row_in_each_micro_batch():
    assert_matches_eager(*models.build("moe-tiny"), accumulate=4)


@pytest.mark.parametrize("accumulate", [1, 2])
@pytest.mark.parametrize("name", models.SHAPES)
def test_no_gradient_is_copied_on_two_ranks(name, accumulate, tmp_path):
    model, batch = models.build(name)
    text = stepc.compile(model, adamw(model), batch(0)).ir()
    artifact = tmp_path / "step.stepc"
    options = ["--ranks=2", f"--accumulate={accumulate}", "-o", artifact]
    subprocess.run(["stepc", "compile", "-", *options], input=text, text=True, check=True)
    report = json.loads(subprocess.check_output(["stepc", "report", "--json", artifact]))
    assert sum(bucket["bytes"] for bucket in report["buckets"]) >= report["memory"]["parameter"]
    assert report["bucket_copy_bytes"] == 0
    # The experts' outputs are stacked along their last axis, which a product cannot write.
    assert report["copy_bytes"] == 0 or models.SHAPES[name].experts


SIZES = {
    "vocab_size": 50,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
}


def mixtral(**options):
    options = {"experts_implementation": "batched_mm", **SIZES, **options}
    return transformers.MixtralConfig(num_key_value_heads=2, num_local_experts=4, **options)


HUGGING_FACE = {
    "gpt2": lambda: gpt2(0),
    "gpt2 with attention spelled out": lambda: gpt2(0, attn_implementation="eager"),
    "llama": lambda: transformers.LlamaForCausalLM(
        transformers.LlamaConfig(num_key_value_heads=2, **SIZES)
    ),
    "qwen2 with a sliding window": lambda: transformers.Qwen2ForCausalLM(
        transformers.Qwen2Config(
            num_key_value_heads=2,
            use_sliding_window=True,
            sliding_window=4,
            max_window_layers=1,
            **SIZES,
        )
    ),
    "mixtral": lambda: transformers.MixtralForCausalLM(mixtral()),
    "t5": lambda **options: transformers.T5ForConditionalGeneration(
        transformers.T5Config(
            vocab_size=50,
            d_model=32,
            d_kv=8,
            d_ff=48,
            num_layers=2,
            num_heads=4,
            dropout_rate=0,
            decoder_start_token_id=0,
            **options,
        )
    ),
    "opt": lambda **options: transformers.OPTForCausalLM(
        transformers.OPTConfig(
            ffn_dim=48, max_position_embeddings=16, dropout=0.0, **SIZES, **options
        )
    ),
    "bert": lambda: transformers.BertForMaskedLM(
        transformers.BertConfig(hidden_dropout_prob=0, attention_probs_dropout_prob=0, **SIZES)
    ),
}


@pytest.mark.filterwarnings("error::stepc.StepWarning")
@pytest.mark.parametrize(
    ("name", "accumulate"),
    [*itertools.product(HUGGING_FACE, [1, 4]), ("gpt2", 2), ("llama", 2), ("bert", 2)],
)
def test_hugging_face(name, accumulate):
    assert_matches_eager(HUGGING_FACE[name](), padded_batch, accumulate=accumulate)


def test_mixtrals_balancing_loss():
    model = transformers.MixtralForCausalLM(
        mixtral(num_hidden_layers=1, output_router_logits=True, router_aux_loss_coef=1.0)
    )
    assert_matches_eager(model, padded_batch)


def test_mixtrals_default_experts_are_refused_with_the_remedy():
    model = transformers.MixtralForCausalLM(mixtral(experts_implementation="grouped_mm"))
    with pytest.raises(stepc.Error, match=r"moe.py:\d+: .*experts_implementation='batched_mm'"):
        stepc.compile(model, adamw(model), padded_batch(0))


@pytest.mark.filterwarnings("error::stepc.StepWarning")
def test_a_classifier_that_completes_its_config_when_called():
    config = transformers.BertConfig(
        hidden_dropout_prob=0, attention_probs_dropout_prob=0, num_labels=3, **SIZES
    )
    labels = {"labels": torch.tensor([0, 2, -100, 1])}
    model = transformers.BertForSequenceClassification(config)
    assert_matches_eager(model, lambda i: padded_batch(i) | labels)


def test_left_padding_a_row_without_labels_and_checkpointing():
    def batch(i):
        mirrored = {name: tensor.flip(1) for name, tensor in padded_batch(i).items()}
        mirrored["labels"][1] = -100
        return mirrored

    model = HUGGING_FACE["llama"]()
    model.gradient_checkpointing_enable()
    assert_matches_eager(model, batch)


def test_gpt2_learns_with_dropout_and_its_inputs_as_labels():
    model, tokens = gpt2(0.1), padded_batch(0)["input_ids"]
    batch = transformers.BatchEncoding({"input_ids": tokens, "labels": tokens})
    step = stepc.compile(model, adamw(model), batch)
    assert " dropout " in step.ir()
    losses = [step(**batch).item() for _ in range(40)]
    assert losses[-1] < 0.8 * losses[0]
    assert model.eval()(**batch).loss < 0.8 * losses[0]


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_recurrent_layers(kind):
    def loss_fn(model, x):
        return F.mse_loss(model(x)[0], x)

    model = kind(4, 2, batch_first=True, bidirectional=True)
    assert_matches_eager(model, lambda i: (torch.randn(2, 3, 4),), loss_fn)


def test_transformer_encoder():
    def batch(i):
        padding = padded_batch(i)["attention_mask"] == 0
        return torch.randn(4, 12, 16), padding, torch.randn(4, 12, 16)

    def loss_fn(model, x, padding, target):
        return F.mse_loss(model(x, src_key_padding_mask=padding), target)

    layer = nn.TransformerEncoderLayer(16, 2, 24, dropout=0.0, batch_first=True)
    # A third of this is the key bias, which Adam moves by nothing but rounding errors.
    layer.self_attn.in_proj_bias.requires_grad_(False)
    assert_matches_eager(nn.TransformerEncoder(layer, 2), batch, loss_fn)
