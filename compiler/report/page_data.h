// What the report's page is drawn from.

#ifndef STEPC_COMPILER_REPORT_PAGE_DATA_H_
#define STEPC_COMPILER_REPORT_PAGE_DATA_H_

#include "llvm/Support/JSON.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc {

/// The report, the artifact's states, its commands with their predicted times, and each stage's
/// tasks.
llvm::json::Value pageData(const llvm::json::Object& report, const artifact::ArtifactT& artifact);

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_PAGE_DATA_H_
