// Ordering a stage's work so that the others wait for it as little as they can.

#ifndef STEPC_PASSES_STAGES_SEND_ORDER_H_
#define STEPC_PASSES_STAGES_SEND_ORDER_H_

#include "mlir/IR/Block.h"

namespace stepc {

/// Reorders the ops from `begin` up to the terminator. Each send comes after only what it needs,
/// and a last receive that no work needs comes after all work. The messages keep their order.
void sendEarly(mlir::Block& block, mlir::Block::iterator begin);

}  // namespace stepc

#endif  // STEPC_PASSES_STAGES_SEND_ORDER_H_
