// What a fuzz target defines, and what it may call. target.cc connects it to libFuzzer.

#ifndef STEPC_TESTS_FUZZ_TARGET_H_
#define STEPC_TESTS_FUZZ_TARGET_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);

namespace stepc::fuzz {

// Each target defines these two.

void read(std::string_view input);
/// `donor` is the input itself or another of the corpus.
std::string mutate(std::string_view input, std::string_view donor, unsigned seed);

/// libFuzzer's own mutation, which draws on the dictionary and on the comparisons that it has seen.
void mutateBytes(std::string& bytes, size_t growth);

/// Aborts unless `holds`.
void require(bool holds, const char* promise, const std::string& details = "");

}  // namespace stepc::fuzz

#endif  // STEPC_TESTS_FUZZ_TARGET_H_
