// Mutates JSON and MLIR by tokens and by the items of lists, so that most results still parse.

#ifndef STEPC_TESTS_FUZZ_TOKEN_MUTATOR_H_
#define STEPC_TESTS_FUZZ_TOKEN_MUTATOR_H_

#include <string>
#include <string_view>

namespace stepc::fuzz {

/// New tokens and items come from `donor`, and from the dictionary that libFuzzer was given.
std::string mutateTokens(std::string_view text, std::string_view donor, unsigned seed);

}  // namespace stepc::fuzz

#endif  // STEPC_TESTS_FUZZ_TOKEN_MUTATOR_H_
