#include "runtime/artifact/tensors.h"

#include <iterator>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace stepc::artifact {
namespace {

struct TypeInfo {
  std::string_view name;
  int64_t bytes;
  bool isFloat;
};

constexpr TypeInfo kTypes[] = {
    {"f32", 4, true},  {"f64", 8, true},      {"f16", 2, true},    {"bf16", 2, true},
    {"i1", 1, false},  {"i8", 1, false},      {"i16", 2, false},   {"i32", 4, false},
    {"i64", 8, false}, {"f8E4M3FN", 1, true}, {"f8E5M2", 1, true},
};
static_assert(std::size(kTypes) == static_cast<size_t>(ElementType::MAX) + 1);

const TypeInfo& infoOf(ElementType type) { return kTypes[static_cast<size_t>(type)]; }

}  // namespace

int64_t elementBytes(ElementType type) { return infoOf(type).bytes; }
bool isFloat(ElementType type) { return infoOf(type).isFloat; }
std::string_view typeName(ElementType type) { return infoOf(type).name; }

std::string typeName(const TensorT& tensor) {
  return absl::StrCat(tensor.is_unsigned ? "u" : "", typeName(tensor.type));
}

std::string typeAndShape(ElementType type, std::span<const int64_t> shape) {
  return absl::StrCat(typeName(type), "[", absl::StrJoin(shape, ", "), "]");
}

std::string typeAndShape(const TensorT& tensor) {
  return (tensor.is_unsigned ? "u" : "") + typeAndShape(tensor.type, tensor.shape);
}

std::optional<int64_t> checkedBytes(int64_t elementBytes, std::span<const int64_t> shape) {
  int64_t bytes = elementBytes;
  for (int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) return std::nullopt;
  }
  return bytes;
}

int64_t byteSize(const TensorT& tensor) { return elementCount(tensor) * elementBytes(tensor.type); }

int64_t elementCount(const TensorT& tensor) { return checkedBytes(1, tensor.shape).value_or(0); }

int worldSize(const ArtifactT& artifact) {
  int size = 1;
  for (const auto& axis : artifact.mesh) size *= axis->size;
  return size;
}

std::string locationPrefix(const ArtifactT& artifact, int location) {
  if (location < 0 || artifact.locations[location].empty()) return "";
  return artifact.locations[location] + ": ";
}

}  // namespace stepc::artifact
