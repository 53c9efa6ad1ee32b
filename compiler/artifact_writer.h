// Generates the code of a planned step, and puts it in an artifact.

#ifndef STEPC_COMPILER_ARTIFACT_WRITER_H_
#define STEPC_COMPILER_ARTIFACT_WRITER_H_

#include "compiler/command_writer.h"
#include "compiler/source_positions.h"
#include "dialects/exec/ops.h"
#include "passes/pipeline_options.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc {

/// Takes the one program, or those of a pipeline by stage. Fills in everything but the digest, the
/// warnings and the report.
llvm::FailureOr<CommandOps> writeArtifact(llvm::ArrayRef<exec::ProgramOp> stages,
                                          const PipelineOptions& options,
                                          const SourcePositions& positions,
                                          artifact::ArtifactT& artifact);

}  // namespace stepc

#endif  // STEPC_COMPILER_ARTIFACT_WRITER_H_
