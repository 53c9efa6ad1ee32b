// Makes stepc's dialects and passes known to an MLIR tool.

#ifndef STEPC_PASSES_REGISTRATION_H_
#define STEPC_PASSES_REGISTRATION_H_

#include "mlir/IR/DialectRegistry.h"

namespace stepc {

void registerDialects(mlir::DialectRegistry& registry);

/// Registers every pass by its name, and the whole pipeline as `stepc-pipeline`.
void registerPasses();

}  // namespace stepc

#endif  // STEPC_PASSES_REGISTRATION_H_
