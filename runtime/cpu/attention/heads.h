// One thread's share of an attention command, and the engines that compute it.

#ifndef STEPC_RUNTIME_CPU_ATTENTION_HEADS_H_
#define STEPC_RUNTIME_CPU_ATTENTION_HEADS_H_

#include <cstddef>
#include <cstdint>

#include "runtime/artifact/artifact_generated.h"

namespace stepc::cpu::attention {

/// Scores exist for this many queries at a time. Vectors run along them, so a softmax needs no
/// sums across lanes.
constexpr int kBlock = 32;

/// A matrix for each of some heads. Strides count bytes, and a row's elements are consecutive.
struct Matrices {
  /// Null for an operand that the command lacks.
  std::byte* data = nullptr;
  artifact::ElementType type = artifact::ElementType::F32;
  int64_t headStride = 0;
  int64_t rowStride = 0;

  /// The same matrices, from a head and a row on.
  Matrices from(int64_t head, int64_t row) const {
    return {data + head * headStride + row * rowStride, type, headStride, rowStride};
  }
};

struct Sizes {
  int64_t queries, keys;
  /// Of a query or a key, and of a value.
  int64_t depth, width;
  /// The heads of queries that share a head of keys and values.
  int64_t group;
};

/// One head of keys and values, and its group of queries' heads.
struct Heads {
  Sizes sizes;
  float scale;
  bool causal;
  Matrices query, key, value, mask, output;
  Matrices dQuery, dKey, dValue, dOutput;

  /// 0 without dropout.
  float dropProbability;
  float keptScale;
  uint64_t randomKey;
  /// Where the first score is among all those of the command, in row-major order.
  int64_t firstScore;
};

/// Where a thread's f32 copies are in its working memory, in elements.
struct Scratch {
  Scratch(const Sizes& sizes, bool isBackward)
      : keyStride(padded(sizes.depth)), valueStride(padded(sizes.width)) {
    keys = take(sizes.keys * keyStride);
    values = take(sizes.keys * valueStride);
    scores = take(sizes.keys * kBlock);
    columns = take((keyStride + valueStride) * kBlock);
    if (!isBackward) return;
    dKeys = take(sizes.keys * keyStride);
    dValues = take(sizes.keys * valueStride);
    dScores = take(sizes.keys * kBlock);
    rows = take((keyStride + valueStride) * kBlock);
  }

  /// To whole cache lines, and so whole vectors.
  static int64_t padded(int64_t elements) { return (elements + 15) / 16 * 16; }
  int64_t take(int64_t elements) { return (size += elements) - elements; }

  int64_t keyStride, valueStride;
  int64_t size = 0;
  /// A row for each key.
  int64_t keys, values, scores, dKeys = 0, dValues = 0, dScores = 0;
  /// For a block of queries, transposed and as they are.
  int64_t columns, rows = 0;
};

/// blocks.h, compiled for one instruction set.
struct Engine {
  void (*forward)(const Heads& heads, float* scratch);
  void (*backward)(const Heads& heads, float* scratch);
};

extern const Engine kSse2, kAvx2, kAvx512;

}  // namespace stepc::cpu::attention

#endif  // STEPC_RUNTIME_CPU_ATTENTION_HEADS_H_
