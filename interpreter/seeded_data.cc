#include "interpreter/seeded_data.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <utility>

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

namespace stepc {

using namespace mlir;

namespace {

constexpr int64_t kSmallIntegers = 4;

/// The smallest extent that each input or state helps to index.
class IndexExtents {
 public:
  explicit IndexExtents(const Signature& signature) {
    for (Operation* entry : signature.entries) {
      entry->walk(
          [&](train::Indexing op) { limit(op.getIndexUse().indices, op.getIndexUse().extent); });
      for (BlockArgument input : entry->getRegion(0).getArguments()) {
        if (values_.contains(input)) lower(inputs_, input.getArgNumber(), values_.at(input));
      }
    }
  }

  int64_t ofInput(unsigned index) const { return inputs_.lookup_or(index, kSmallIntegers); }
  int64_t of(train::StateOp state) const {
    return states_.lookup_or(state.getSymName(), kSmallIntegers);
  }

 private:
  template <typename Key>
  static bool lower(DenseMap<Key, int64_t>& extents, Key key, int64_t extent) {
    auto [entry, isNew] = extents.try_emplace(key, extent);
    return extent < std::exchange(entry->second, std::min(entry->second, extent)) || isNew;
  }

  void limit(Value indices, int64_t extent) {
    SmallVector<Value> pending = {indices};
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      Type element = getElementTypeOrSelf(value);
      if (!element.isInteger() || element.isInteger(1) || !lower(values_, value, extent)) continue;
      if (auto read = value.getDefiningOp<train::ReadOp>()) lower(states_, read.getState(), extent);
      if (Operation* op = value.getDefiningOp()) llvm::append_range(pending, op->getOperands());
    }
  }

  DenseMap<Value, int64_t> values_;
  DenseMap<unsigned, int64_t> inputs_;
  DenseMap<StringRef, int64_t> states_;
};

/// Draws one tensor.
class Draw {
 public:
  Draw(Type type, const std::string& key)
      : tensor_(cast<ShapedType>(type).getShape(), getElementTypeOrSelf(type)),
        engine_(llvm::xxh3_64bits(key)) {}

  HostTensor normal(double deviation) {
    std::normal_distribution<double> distribution;
    return fill([&] { return deviation * distribution(engine_); });
  }

  HostTensor uniform(double low, double high) {
    std::uniform_real_distribution<double> distribution(low, high);
    return fill([&] { return distribution(engine_); });
  }

  /// Whole numbers in [0, extent) that the type can hold.
  HostTensor below(int64_t extent) {
    unsigned width = tensor_.elementType().getIntOrFloatBitWidth();
    int64_t largest = width == 1 ? 1 : std::clamp<int64_t>(extent - 1, 0, llvm::maxIntN(width));
    std::uniform_int_distribution<int64_t> distribution(0, largest);
    for (int64_t i : llvm::seq(tensor_.size())) tensor_.setInteger(i, distribution(engine_));
    return std::move(tensor_);
  }

 private:
  HostTensor fill(function_ref<double()> next) {
    for (int64_t i : llvm::seq(tensor_.size())) tensor_.setReal(i, next());
    return std::move(tensor_);
  }

  HostTensor tensor_;
  std::mt19937_64 engine_;
};

HostTensor seededState(train::StateOp state, const IndexExtents& extents, uint64_t seed) {
  auto type = cast<ShapedType>(state.getType());
  Draw draw(type, llvm::formatv("state {0} {1}", seed, state.getSymName()));
  Attribute initial = state.getInitialAttr();
  if (auto elements = dyn_cast_if_present<DenseElementsAttr>(initial)) {
    return HostTensor::fromElements(elements);
  }
  if (auto normal = dyn_cast_if_present<train::NormalAttr>(initial)) {
    return draw.normal(normal.getDeviation());
  }
  if (!isa<FloatType>(type.getElementType())) return draw.below(extents.of(state));
  if (state.getKind() != train::StateKind::Parameter) return draw.uniform(0.1, 0.9);
  int64_t fanIn = type.getRank() < 2 ? 1 : elementCount(type.getShape().drop_front());
  return draw.normal(1 / std::sqrt(std::max<int64_t>(fanIn, 1)));
}

}  // namespace

std::vector<RankData> seededData(const Signature& signature, uint64_t seed) {
  IndexExtents extents(signature);
  RankData shared;
  for (train::StateOp state : signature.states) {
    shared.state[state.getSymName().str()] = seededState(state, extents, seed);
  }
  std::vector<RankData> data(signature.ranks, shared);
  for (auto [rank, given] : llvm::enumerate(data)) {
    for (auto [index, input] : llvm::enumerate(signature.inputs)) {
      Draw draw(input.type, llvm::formatv("input {0} {1} {2}", seed, rank, input.name));
      bool isFloat = isa<FloatType>(input.type.getElementType());
      given.inputs.push_back(isFloat ? draw.normal(1) : draw.below(extents.ofInput(index)));
    }
  }
  return data;
}

}  // namespace stepc
