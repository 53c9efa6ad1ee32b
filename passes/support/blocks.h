// The blocks of a step or a program.

#ifndef STEPC_PASSES_SUPPORT_BLOCKS_H_
#define STEPC_PASSES_SUPPORT_BLOCKS_H_

#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/Block.h"

namespace stepc {

/// The body of each loop in a block, and then the block itself.
template <typename LoopOp>
llvm::SmallVector<mlir::Block*> withLoopBodies(mlir::Block& block) {
  llvm::SmallVector<mlir::Block*> blocks;
  for (LoopOp loop : block.getOps<LoopOp>()) blocks.push_back(loop.getBody());
  blocks.push_back(&block);
  return blocks;
}

}  // namespace stepc

#endif  // STEPC_PASSES_SUPPORT_BLOCKS_H_
