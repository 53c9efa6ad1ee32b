// The functions through which libFuzzer and a fuzz target call each other.

#ifndef STEPC_TESTS_FUZZ_TARGET_H_
#define STEPC_TESTS_FUZZ_TARGET_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

extern "C" {
int LLVMFuzzerInitialize(int* argc, char*** argv);
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                 size_t otherSize, uint8_t* out, size_t maxSize, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);
}

namespace stepc::fuzz {

inline std::string_view textOf(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Copies as much as fits, and returns its size.
inline size_t copyOut(std::string_view bytes, uint8_t* out, size_t maxSize) {
  return bytes.copy(reinterpret_cast<char*>(out), maxSize);
}

/// libFuzzer's own mutation, which draws on the dictionary and on the comparisons that it has seen.
inline void mutateBytes(std::string& bytes, size_t growth) {
  size_t size = bytes.size();
  bytes.resize(size + growth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

inline void require(bool holds, const char* promise, const std::string& details = "") {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n%s\n", promise, details.c_str());
  std::abort();
}

}  // namespace stepc::fuzz

#endif  // STEPC_TESTS_FUZZ_TARGET_H_
