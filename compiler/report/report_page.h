// A report as one web page that needs no network.

#ifndef STEPC_COMPILER_REPORT_REPORT_PAGE_H_
#define STEPC_COMPILER_REPORT_REPORT_PAGE_H_

#include <string>

#include "llvm/Support/JSON.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc {

/// The markup is always the same. All that comes from the program is in one block of JSON, which
/// page/*.js only ever turn into text.
std::string reportPage(const llvm::json::Object& report, const artifact::ArtifactT& artifact);

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_REPORT_PAGE_H_
