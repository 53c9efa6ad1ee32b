#include "runtime/json/nesting.h"

#include <cstddef>

#include "absl/strings/str_cat.h"

namespace stepc {

absl::Status checkJsonNesting(std::string_view text) {
  constexpr int kMaxNesting = 64;
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"') {
      inString = !inString;
    } else if (inString) {
      if (c == '\\') ++i;
    } else if (c == ']' || c == '}') {
      if (depth > 0) --depth;
    } else if ((c == '[' || c == '{') && ++depth > kMaxNesting) {
      return absl::InvalidArgumentError(
          absl::StrCat("brackets are nested more than ", kMaxNesting, " deep"));
    }
  }
  return absl::OkStatus();
}

}  // namespace stepc
