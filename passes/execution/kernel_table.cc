#include "passes/execution/kernel_table.h"

#include <string>

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/OperationSupport.h"

namespace stepc {

using namespace mlir;

namespace {

llvm::hash_code hashOf(train::KernelOp kernel) {
  llvm::hash_code hash = llvm::hash_combine(kernel.getSpaceAttr(), kernel.getReducedAttr());
  for (Operation& op : *kernel.getBody()) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(&op, OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::ignoreHashValue,
                                                OperationEquivalence::IgnoreLocations));
  }
  return hash;
}

bool isEqual(exec::KernelOp known, train::KernelOp kernel) {
  return known.getSpace() == kernel.getSpace() && known.getReduced() == kernel.getReduced() &&
         OperationEquivalence::isRegionEquivalentTo(&known.getRegion(), &kernel.getRegion(),
                                                    OperationEquivalence::IgnoreLocations);
}

}  // namespace

FlatSymbolRefAttr KernelTable::define(train::KernelOp op, Operation* position) {
  SmallVector<exec::KernelOp, 1>& candidates = byHash_[hashOf(op)];
  for (exec::KernelOp known : candidates) {
    if (isEqual(known, op)) return SymbolRefAttr::get(known);
  }
  auto kernel = OpBuilder(op.getContext())
                    .create<exec::KernelOp>(op.getLoc(), "kernel" + std::to_string(count_++),
                                            op.getSpace(), op.getReduced());
  IRMapping mapping;
  op.getRegion().cloneInto(&kernel.getRegion(), mapping);
  symbols_.insert(kernel, position->getIterator());
  candidates.push_back(kernel);
  return SymbolRefAttr::get(kernel);
}

}  // namespace stepc
