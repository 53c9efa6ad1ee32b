"""Small models, written in the ways that Paddle's users write them."""

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

VOCABULARY, LENGTH, WIDTH, HEADS, PADDING = 19, 6, 16, 2, 0


class Block(nn.Layer):
    def __init__(self, fused, dropout):
        super().__init__()
        self.fused = fused
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.Linear(WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH), nn.Dropout(dropout)
        )
        self.register_buffer("mask", paddle.triu(paddle.full([LENGTH, LENGTH], -1e4), 1))

    def attend(self, q, k, v):
        if self.fused:
            return F.scaled_dot_product_attention(q, k, v, is_causal=True)
        q, k, v = (each.transpose([0, 2, 1, 3]) for each in (q, k, v))
        scores = paddle.matmul(q, k, transpose_y=True) / q.shape[-1] ** 0.5
        return (F.softmax(scores + self.mask) @ v).transpose([0, 2, 1, 3])

    def forward(self, x):
        parts = self.qkv(self.norm1(x)).reshape([0, 0, 3 * HEADS, -1]).split(3, axis=2)
        x = x + self.out(self.attend(*parts).flatten(2))
        return x + self.mlp(self.norm2(x))


class Encoder(nn.Layer):
    def __init__(self, dropout):
        super().__init__()
        layer = nn.TransformerEncoderLayer(
            WIDTH, HEADS, 2 * WIDTH, dropout, "gelu", normalize_before=True
        )
        self.encoder = nn.TransformerEncoder(layer, 2)

    def forward(self, x):
        length = paddle.shape(x)[1]
        return self.encoder(x, paddle.tril(paddle.ones([length, length], "bool")))


class GPT(nn.Layer):
    """Its head is its embedding, and it ignores the labels that are padding."""

    def __init__(self, attention="written", dropout=0.0):
        super().__init__()
        self.tokens, self.places = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(LENGTH, WIDTH)
        if attention == "encoder":
            self.blocks = Encoder(dropout)
        else:
            self.blocks = nn.Sequential(*(Block(attention == "fused", dropout) for _ in range(2)))
        self.norm = nn.LayerNorm(WIDTH)

    def logits(self, tokens):
        x = self.tokens(tokens) + self.places(paddle.arange(tokens.shape[1]))
        return paddle.matmul(self.norm(self.blocks(x)), self.tokens.weight, transpose_y=True)

    def forward(self, tokens, labels):
        return F.cross_entropy(self.logits(tokens), labels, ignore_index=PADDING)


class MLP(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(5, 8), nn.Linear(8, 3)

    def predict(self, x):
        return self.last(paddle.tanh(self.first(x)))

    def forward(self, x, y):
        return F.mse_loss(self.predict(x), y)


def text_batches(count, rows=4):
    random = np.random.default_rng(0)
    tokens = random.integers(VOCABULARY, size=(count, 2, rows, LENGTH))
    tokens[:, 1, 0, 2:] = PADDING  # So the halves of a batch count different numbers of labels.
    return [tuple(map(paddle.to_tensor, batch)) for batch in tokens]


def point_batches(count, rows=4):
    points = np.random.default_rng(0).normal(size=(count, rows, 8)).astype("float32")
    return [(paddle.to_tensor(batch[:, :5]), paddle.to_tensor(batch[:, 5:])) for batch in points]
