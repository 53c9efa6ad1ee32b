// Turns the commands of planned programs into those of an artifact.

#ifndef STEPC_COMPILER_COMMAND_WRITER_H_
#define STEPC_COMPILER_COMMAND_WRITER_H_

#include <vector>

#include "compiler/source_positions.h"
#include "dialects/exec/ops.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc {

artifact::ElementType elementTypeOf(mlir::Type type);

/// The number of each command's kernel.
using KernelNumbers = llvm::DenseMap<mlir::Operation*, int>;

/// The op that each command was written from, for one program of the artifact after another.
using CommandOps = std::vector<mlir::Operation*>;

/// Fills in the programs, the schedule, the constants and the number of completions. The
/// artifact's mesh and states must be there already.
CommandOps writeCommands(llvm::ArrayRef<exec::ProgramOp> stages, const KernelNumbers& kernels,
                         bool allowTf32, const SourcePositions& positions,
                         artifact::ArtifactT& artifact);

}  // namespace stepc

#endif  // STEPC_COMPILER_COMMAND_WRITER_H_
