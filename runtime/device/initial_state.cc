#include "runtime/device/initial_state.h"

#include <xxhash.h>

#include <algorithm>
#include <random>
#include <vector>

#include "runtime/artifact/elements.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

void fillWithValues(const artifact::TensorT& tensor, const std::vector<uint8_t>& values,
                    const artifact::Piece& piece, uint8_t* data) {
  int64_t width = artifact::elementBytes(tensor.type), bytes = piece.count * width;
  if (std::ssize(values) > width) {
    std::copy_n(values.begin() + piece.begin * width, bytes, data);
  } else if (bytes > 0) {
    std::ranges::copy(values, data);
    for (int64_t filled = width; filled < bytes; filled *= 2) {
      std::copy_n(data, std::min(filled, bytes - filled), data + filled);
    }
  }
}

void fillWithNormal(const artifact::TensorT& tensor, double deviation, uint64_t seed,
                    const artifact::Piece& piece, void* data) {
  std::mt19937_64 generator(XXH3_64bits_withSeed(tensor.name.data(), tensor.name.size(), seed));
  std::normal_distribution<double> standard;
  for (int64_t i = 0; i < piece.begin; ++i) standard(generator);
  artifact::visitElementType(tensor.type, [&]<typename T>() {
    std::generate_n(static_cast<T*>(data), piece.count,
                    [&] { return T(deviation * standard(generator)); });
  });
}

}  // namespace

absl::Status initializeState(const artifact::StateT& state, uint64_t seed, const Buffer& buffer) {
  const artifact::TensorT& tensor = *state.tensor;
  auto bytes = static_cast<size_t>(artifact::byteSize(tensor));
  if (buffer.bytes != bytes) {
    return invalidArgument("state '", tensor.name, "' has ", bytes, " bytes, but was given ",
                           buffer.bytes);
  }
  if (bytes > 0 && !buffer.data) return invalidArgument("state '", tensor.name, "' is null");
  return initializePiece(state, seed, artifact::pieceOf(artifact::elementCount(tensor), 1, 0),
                         buffer.data);
}

absl::Status initializePiece(const artifact::StateT& state, uint64_t seed,
                             const artifact::Piece& piece, void* data) {
  const artifact::TensorT& tensor = *state.tensor;
  if (const auto* values = state.initializer.AsValuesInitializer()) {
    fillWithValues(tensor, values->bytes, piece, static_cast<uint8_t*>(data));
  } else if (const auto* normal = state.initializer.AsNormalInitializer()) {
    fillWithNormal(tensor, normal->deviation, seed, piece, data);
  } else {
    return invalidArgument("state '", tensor.name, "' has no first value");
  }
  return absl::OkStatus();
}

}  // namespace stepc
