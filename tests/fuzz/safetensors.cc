// Fuzzes the reader of safetensors files.

#include "tools/run/safetensors.h"

#include <string>

#include "runtime/artifact/tensors.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/token_mutator.h"

namespace stepc::fuzz {
namespace {

void read(std::string_view bytes) {
  absl::StatusOr<run::StoredTensors> tensors = run::parseSafetensors(bytes);
  if (!tensors.ok()) return require(!tensors.status().message().empty(), "a refusal has a reason");
  for (const auto& [name, tensor] : *tensors) {
    require(tensor.bytes.begin() >= bytes.begin() && tensor.bytes.end() <= bytes.end(),
            "a tensor lies within the file");
    require(tensor.typeAndShape().ends_with("]"), "a tensor has a description");
    for (artifact::ElementType type : artifact::EnumValuesElementType()) {
      artifact::TensorT wanted;
      wanted.type = type;
      if (tensor.dtype != run::dtypeOf(wanted)) continue;
      require(artifact::checkedBytes(artifact::elementBytes(type), tensor.shape) ==
                  std::ssize(tensor.bytes),
              "a tensor has the bytes of its type and shape");
    }
  }
}

}  // namespace
}  // namespace stepc::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  stepc::fuzz::read(stepc::fuzz::textOf(data, size));
  return 0;
}

/// Mutates the JSON header, and mends the size that comes before it.
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed) {
  using namespace stepc::fuzz;
  uint64_t headerSize = 0;
  if (size < sizeof headerSize || seed % 16 == 0) return LLVMFuzzerMutate(data, size, maxSize);
  std::memcpy(&headerSize, data, sizeof headerSize);
  std::string_view rest = textOf(data, size).substr(sizeof headerSize);
  std::string_view old = rest.substr(0, headerSize);
  std::string header = mutateTokens(old, old, seed);
  headerSize = header.size();
  std::string file(reinterpret_cast<const char*>(&headerSize), sizeof headerSize);
  return copyOut(file.append(header).append(rest.substr(old.size())), data, maxSize);
}
