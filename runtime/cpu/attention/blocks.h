// Attention and its gradients, a block of queries at a time. Backward computes a block's
// probabilities again, so nothing of the size of the scores outlives the block.
// The includer defines STEPC_GEMM_FEATURES, as for vectors.h.

#ifndef STEPC_RUNTIME_CPU_ATTENTION_BLOCKS_H_
#define STEPC_RUNTIME_CPU_ATTENTION_BLOCKS_H_

#include <algorithm>
#include <cstdint>

#include "runtime/cpu/attention/arithmetic.h"
#include "runtime/cpu/attention/copies.h"
#include "runtime/cpu/attention/heads.h"

#pragma clang attribute push(__attribute__((target(STEPC_GEMM_FEATURES))), apply_to = function)

namespace stepc::cpu::attention {
namespace {

/// Up to kBlock queries of one head. What belongs to them is transposed: a row for each key or
/// feature, and a lane for each query.
template <int Lanes>
class Block {
 public:
  Block(const Heads& heads, const Scratch& places, float* scratch, int64_t head, int64_t first)
      : heads_(heads),
        sizes_(heads.sizes),
        places_(places),
        scratch_(scratch),
        head_(head),
        first_(first),
        count_(std::min<int64_t>(kBlock, sizes_.queries - first)),
        end_(heads.causal ? std::min(sizes_.keys, first + count_) : sizes_.keys) {
    findScores();
    findWeights();
  }

  void forward() {
    if (heads_.dropProbability > 0) {
      forEachScore(places_.scores, [&](int64_t key, int part, float* weight) {
        store(weight, load(weight) * keptFactor(key, part));
      });
    }
    sumOverKeys(places_.values, places_.valueStride, sizes_.width, places_.scores);
    window(heads_.output, sizes_.width).transposeFrom(at(places_.columns), normalizers_);
  }

  /// Writes the queries' gradients, and adds to those of the keys and values in the scratch.
  void backward() {
    findScoreGradients();
    float* queries = at(places_.rows);
    float* dOutputs = queries + kBlock * places_.keyStride;
    window(heads_.query, sizes_.depth).copyTo(queries, places_.keyStride, heads_.scale);
    window(heads_.dOutput, sizes_.width).copyTo(dOutputs, places_.valueStride);
    sumOverQueries(places_.dScores, queries, places_.dKeys, places_.keyStride);
    sumOverQueries(places_.scores, dOutputs, places_.dValues, places_.valueStride);

    sumOverKeys(places_.keys, places_.keyStride, sizes_.depth, places_.dScores);
    Values scales[kParts];
    for (Values& scale : scales) scale = heads_.scale;
    window(heads_.dQuery, sizes_.depth).transposeFrom(at(places_.columns), scales);
  }

 private:
  using Values = Floats<Lanes>;
  static constexpr int kParts = kBlock / Lanes;

  static Values load(const float* from) { return gemm::load<Lanes>(from); }
  static void store(float* to, Values values) { gemm::store<Lanes>(to, values); }

  /// Each lane's query, counted from the block's first.
  static Vector<int32_t, Lanes> queriesOf(int part) {
    Vector<int32_t, Lanes> queries;
    for (int lane = 0; lane < Lanes; ++lane) queries[lane] = part * Lanes + lane;
    return queries;
  }

  float* at(int64_t place) const { return scratch_ + place; }
  Window<Lanes> window(const Matrices& matrices, int64_t columns) const {
    return {matrices.from(head_, first_), count_, columns};
  }

  template <typename Body>
  [[gnu::always_inline]] void forEachScore(int64_t place, const Body& body) const {
    float* scores = at(place);
    for (int64_t key = begin_, end = end_; key < end; ++key) {
#pragma unroll
      for (int part = 0; part < kParts; ++part)
        body(key, part, scores + key * kBlock + part * Lanes);
    }
  }

  /// Multiplies each visible key's row of `place` by each query's column in the scratch.
  void sumOverFeatures(int64_t place, int64_t stride, int64_t features, int64_t result,
                       bool accumulates = false) const {
    multiply<Lanes>({end_ - begin_, kBlock, features, at(place) + begin_ * stride, stride, 1,
                     at(places_.columns), kBlock, at(result) + begin_ * kBlock, kBlock,
                     accumulates});
  }

  /// Leaves each query's weighted sum of the rows of `place` as a column in the scratch.
  void sumOverKeys(int64_t place, int64_t stride, int64_t features, int64_t weights) const {
    multiply<Lanes>({features, kBlock, end_ - begin_, at(place) + begin_ * stride, 1, stride,
                     at(weights) + begin_ * kBlock, kBlock, at(places_.columns), kBlock});
  }

  /// Adds each key's weighted sum of the queries' `rows` to its row of `place`.
  void sumOverQueries(int64_t weights, const float* rows, int64_t place, int64_t stride) const {
    multiply<Lanes>({end_ - begin_, stride, count_, at(weights) + begin_ * kBlock, kBlock, 1, rows,
                     stride, at(place) + begin_ * stride, stride, /*accumulates=*/true});
  }

  bool isMasked(int64_t key) const {
    Vector<int32_t, Lanes> isSeen = 0;
    for (int part = 0; part < kParts; ++part) {
      isSeen |= load(at(places_.scores) + key * kBlock + part * Lanes) != kHidden;
    }
    return __builtin_reduce_or(isSeen) == 0;
  }

  void findScores() {
    bool hasMask = heads_.mask.data != nullptr;
    if (hasMask) {
      window(heads_.mask, end_).transposeTo(at(places_.scores), 1, kHidden);
      // So a mask that is causal, pads or has a window saves work, whatever computed it.
      while (begin_ < end_ && isMasked(end_ - 1)) --end_;
      while (begin_ < end_ && isMasked(begin_)) ++begin_;
    }
    window(heads_.query, sizes_.depth).transposeTo(at(places_.columns), heads_.scale);
    sumOverFeatures(places_.keys, places_.keyStride, sizes_.depth, places_.scores, hasMask);
    if (!heads_.causal) return;
    for (int64_t key = std::max(begin_, first_ + 1); key < end_; ++key) {
      for (int part = 0; part < kParts; ++part) {
        float* score = at(places_.scores) + key * kBlock + part * Lanes;
        store(score, queriesOf(part) < static_cast<int32_t>(key - first_) ? kHidden : load(score));
      }
    }
  }

  /// Replaces the scores by weights, which the normalizers make probabilities.
  void findWeights() {
    Values largest[kParts];
    for (Values& value : largest) value = kHidden;
    forEachScore(places_.scores, [&](int64_t, int part, const float* score) {
      largest[part] = load(score) > largest[part] ? load(score) : largest[part];
    });
    for (Values& value : largest) value = value == kHidden ? 0.0F : value;
    Values sums[kParts] = {};
    forEachScore(places_.scores, [&](int64_t, int part, float* score) {
      Values weight = exponential<Lanes>(load(score) - largest[part]);
      store(score, weight);
      sums[part] += weight;
    });
    for (int part = 0; part < kParts; ++part) {
      normalizers_[part] = sums[part] == 0 ? 0.0F : 1 / sums[part];
    }
  }

  /// What dropout multiplies the probabilities by.
  Values keptFactor(int64_t key, int part) const {
    int64_t row = heads_.firstScore + (head_ * sizes_.queries + first_) * sizes_.keys;
    auto offsets = gemm::convert<uint64_t>(queriesOf(part)) * static_cast<uint64_t>(sizes_.keys);
    Values draws = uniform<Lanes>(heads_.randomKey, row + key, offsets);
    return draws >= heads_.dropProbability ? Values(heads_.keptScale) : Values(0);
  }

  /// Also replaces the weights by the probabilities after dropout.
  void findScoreGradients() {
    float* dOutputs = at(places_.columns);
    float* outputs = at(places_.rows);
    window(heads_.dOutput, sizes_.width).transposeTo(dOutputs);
    window(heads_.output, sizes_.width).transposeTo(outputs);
    Values rowTerms[kParts] = {};
    for (int64_t row = 0; row < sizes_.width * kBlock; row += kBlock) {
      for (int part = 0; part < kParts; ++part) {
        rowTerms[part] += load(dOutputs + row + part * Lanes) * load(outputs + row + part * Lanes);
      }
    }
    sumOverFeatures(places_.values, places_.valueStride, sizes_.width, places_.dScores);
    int64_t distance = places_.dScores - places_.scores;
    bool drops = heads_.dropProbability > 0;
    forEachScore(places_.scores, [&](int64_t key, int part, float* weight) {
      Values probability = load(weight) * normalizers_[part];
      Values kept = drops ? keptFactor(key, part) : 1;
      store(weight, probability * kept);
      store(weight + distance, probability * (load(weight + distance) * kept - rowTerms[part]));
    });
  }

  const Heads& heads_;
  const Sizes& sizes_;
  const Scratch& places_;
  float* scratch_;
  int64_t head_, first_, count_;
  /// No query of the block sees a key outside these.
  int64_t begin_ = 0, end_;
  Values normalizers_[kParts];
};

template <int Lanes, bool IsBackward>
void attend(const Heads& heads, float* scratch) {
  const auto& [queries, keys, depth, width, group] = heads.sizes;
  const Scratch places(heads.sizes, IsBackward);
  Window<Lanes>{heads.key, keys, depth}.copyTo(scratch + places.keys, places.keyStride);
  Window<Lanes>{heads.value, keys, width}.copyTo(scratch + places.values, places.valueStride);
  if constexpr (IsBackward) {
    std::fill_n(scratch + places.dKeys, keys * places.keyStride, 0.0F);
    std::fill_n(scratch + places.dValues, keys * places.valueStride, 0.0F);
  }
  for (int64_t head = 0; head < group; ++head) {
    for (int64_t first = 0; first < queries; first += kBlock) {
      Block<Lanes> block(heads, places, scratch, head, first);
      IsBackward ? block.backward() : block.forward();
    }
  }
  if constexpr (IsBackward) {
    Window<Lanes>{heads.dKey, keys, depth}.copyFrom(scratch + places.dKeys, places.keyStride);
    Window<Lanes>{heads.dValue, keys, width}.copyFrom(scratch + places.dValues, places.valueStride);
  }
}

template <int Lanes>
constexpr Engine kEngine = {attend<Lanes, false>, attend<Lanes, true>};

}  // namespace
}  // namespace stepc::cpu::attention

#pragma clang attribute pop

#endif  // STEPC_RUNTIME_CPU_ATTENTION_BLOCKS_H_
