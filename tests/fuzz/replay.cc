// Stands in for libFuzzer: gives a fuzz target each input of the files that are named, once.

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "runtime/support/files.h"
#include "tests/fuzz/target.h"

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize) { return size; }

int main(int argc, char** argv) {
  stepc::fuzz::require(argc > 1, "there are inputs to replay");
  for (int i = 1; i < argc; ++i) {
    std::string file = stepc::readFile(argv[i]).value();
    int number = 0;
    for (std::string_view input : absl::StrSplit(file, "\n// -----\n")) {
      std::fprintf(stderr, "%s, input %d\n", argv[i], number++);
      // In a block of its own, a sanitizer sees a read past its end.
      std::vector<char> bytes(input.begin(), input.end());
      stepc::fuzz::read({bytes.data(), bytes.size()});
    }
  }
  return 0;
}
