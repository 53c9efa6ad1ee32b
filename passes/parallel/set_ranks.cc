#include "dialects/exec/ops.h"
#include "dialects/train/step_ops.h"
#include "passes/parallel/passes.h"

namespace stepc {

#define GEN_PASS_DEF_SETRANKSPASS
#include "passes/parallel/passes.h.inc"

using namespace mlir;

namespace {

LogicalResult setRanks(ModuleOp module, int64_t ranks) {
  SmallVector<StringRef> names;
  SmallVector<int64_t> sizes;
  for (train::MeshAxis axis : train::meshOf(module)) {
    names.push_back(axis.name);
    sizes.push_back(axis.size);
  }
  int64_t declared = elementCount(sizes);
  if (declared == ranks) return success();

  auto meshes = module.getOps<train::MeshOp>();
  Location location = meshes.empty() ? module.getLoc() : (*meshes.begin()).getLoc();
  int64_t& dataSize = sizes[llvm::find(names, train::kDataAxis) - names.begin()];
  if (ranks < 1 || dataSize != 1 || ranks % declared != 0) {
    return emitError(location) << "the mesh has " << declared
                               << " ranks and cannot be made to have " << ranks;
  }
  for (exec::ProgramOp program : module.getOps<exec::ProgramOp>()) {
    return program.emitOpError() << "already has the collectives of " << declared
                                 << " rank(s), and cannot be given " << ranks;
  }
  dataSize = ranks / declared;
  if (!meshes.empty()) (*meshes.begin()).erase();
  OpBuilder builder = OpBuilder::atBlockBegin(module.getBody());
  builder.create<train::MeshOp>(location, builder.getStrArrayAttr(names), sizes);
  return success();
}

struct SetRanksPass : impl::SetRanksPassBase<SetRanksPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(setRanks(getOperation(), ranks))) signalPassFailure();
  }
};

}  // namespace
}  // namespace stepc
