// Fuzzes the reader of safetensors files.

#include "tools/run/safetensors.h"

#include <cstring>
#include <string>

#include "runtime/artifact/tensors.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/token_mutator.h"

namespace stepc::fuzz {

void read(std::string_view input) {
  absl::StatusOr<run::StoredTensors> tensors = run::parseSafetensors(input);
  if (!tensors.ok()) return require(!tensors.status().message().empty(), "a refusal has a reason");
  for (const auto& [name, tensor] : *tensors) {
    require(tensor.bytes.begin() >= input.begin() && tensor.bytes.end() <= input.end(),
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

/// Mutates the JSON header, and mends the size that comes before it.
std::string mutate(std::string_view input, std::string_view donor, unsigned seed) {
  std::string file(input);
  uint64_t size = 0;
  if (file.size() < sizeof size || seed % 16 == 0) {
    mutateBytes(file, /*growth=*/64);
    return file;
  }
  std::memcpy(&size, file.data(), sizeof size);
  std::string_view old = input.substr(sizeof size, size);
  std::string header = mutateTokens(old, old, seed);
  size = header.size();
  std::memcpy(file.data(), &size, sizeof size);
  return file.replace(sizeof size, old.size(), header);
}

}  // namespace stepc::fuzz
