#include "tests/fuzz/target.h"

#include <cstdio>
#include <cstdlib>

namespace stepc::fuzz {
namespace {

std::string_view textOf(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

void mutateBytes(std::string& bytes, size_t growth) {
  size_t size = bytes.size();
  bytes.resize(size + growth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

void require(bool holds, const char* promise, const std::string& details) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n%s\n", promise, details.c_str());
  std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  read(textOf(data, size));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                            size_t otherSize, uint8_t* out, size_t maxSize,
                                            unsigned seed) {
  std::string mutated = mutate(textOf(data, size), textOf(other, otherSize), seed);
  return mutated.copy(reinterpret_cast<char*>(out), maxSize);
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize,
                                          unsigned seed) {
  return LLVMFuzzerCustomCrossOver(data, size, data, size, data, maxSize, seed);
}

}  // namespace stepc::fuzz
