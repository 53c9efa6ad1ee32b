// What one rank of a stage does and holds in a step.

#ifndef STEPC_COMPILER_REPORT_STAGE_REPORT_H_
#define STEPC_COMPILER_REPORT_STAGE_REPORT_H_

#include "compiler/report/arena_usage.h"
#include "dialects/exec/ops.h"
#include "llvm/Support/JSON.h"
#include "passes/cost/link_profile.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc {

/// A program that is in no pipeline is stage 0. The artifact must have been written from it.
llvm::json::Object describeStage(exec::ProgramOp program, const artifact::ArtifactT& artifact,
                                 const ArenaUsage& arena, const LinkProfile& link);

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_STAGE_REPORT_H_
