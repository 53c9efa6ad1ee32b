#include "runtime/device/faults.h"

#include <iterator>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "runtime/artifact/tensors.h"

namespace stepc {

absl::Status decodeFault(int64_t code, const artifact::ReportFaultT& report,
                         const artifact::ArtifactT& artifact) {
  if (code == 0) return absl::OkStatus();
  constexpr int kValueBits = 48;
  constexpr int64_t kValues = int64_t{1} << kValueBits;
  int64_t index = INT16_MAX - (code >> kValueBits);
  int64_t value = (code & (kValues - 1)) - kValues / 2;
  if (index >= std::ssize(report.checks)) {
    return absl::InternalError(absl::StrCat("the step left the unknown fault code ", code));
  }
  const artifact::CheckT& check = *report.checks[index];
  return absl::OutOfRangeError(artifact::locationPrefix(artifact, check.location) +
                               absl::StrReplaceAll(check.message, {{"{}", absl::StrCat(value)}}));
}

}  // namespace stepc
