#include "dialects/exec/ops.h"
#include "dialects/train/step_ops.h"
#include "passes/parallel/passes.h"

namespace stepc {

#define GEN_PASS_DEF_SETRANKSPASS
#include "passes/parallel/passes.h.inc"

using namespace mlir;

namespace {

using Mesh = SmallVector<train::MeshAxis>;

int64_t rankCount(const Mesh& mesh) {
  return elementCount(llvm::map_to_vector(mesh, [](train::MeshAxis axis) { return axis.size; }));
}

train::MeshAxis* findAxis(Mesh& mesh, StringRef name) {
  return llvm::find_if(mesh, [&](train::MeshAxis axis) { return axis.name == name; });
}

LogicalResult sizeStageAxis(Mesh& mesh, int64_t stages, Location location) {
  if (stages == 1) return success();
  train::MeshAxis* axis = findAxis(mesh, train::kStageAxis);
  if (axis == mesh.end()) axis = mesh.insert(mesh.begin(), {train::kStageAxis, 1});
  if (stages < 1 || (axis->size != 1 && axis->size != stages)) {
    return emitError(location) << "the mesh has " << axis->size
                               << " stage(s) and cannot be made to have " << stages;
  }
  axis->size = stages;
  return success();
}

LogicalResult sizeDataAxis(Mesh& mesh, int64_t ranks, Location location) {
  int64_t declared = rankCount(mesh);
  if (ranks == 0 || ranks == declared) return success();
  if (train::MeshAxis* stages = findAxis(mesh, train::kStageAxis);
      stages != mesh.end() && ranks % stages->size != 0) {
    return emitError(location) << ranks << " rank(s) cannot be divided evenly among "
                               << stages->size << " stages";
  }
  int64_t& size = findAxis(mesh, train::kDataAxis)->size;
  if (ranks < 1 || size != 1 || ranks % declared != 0) {
    return emitError(location) << "the mesh has " << declared
                               << " ranks and cannot be made to have " << ranks;
  }
  size = ranks / declared;
  return success();
}

LogicalResult setRanks(ModuleOp module, int64_t ranks, int64_t stages) {
  auto meshes = module.getOps<train::MeshOp>();
  Location location = meshes.empty() ? module.getLoc() : (*meshes.begin()).getLoc();
  Mesh mesh = train::meshOf(module);
  int64_t declared = rankCount(mesh);
  if (failed(sizeStageAxis(mesh, stages, location)) ||
      failed(sizeDataAxis(mesh, ranks, location))) {
    return failure();
  }
  if (rankCount(mesh) == declared) return success();
  for (exec::ProgramOp program : module.getOps<exec::ProgramOp>()) {
    return program.emitOpError() << "already has the collectives of " << declared
                                 << " rank(s), and cannot be given " << rankCount(mesh);
  }
  SmallVector<StringRef> names;
  SmallVector<int64_t> sizes;
  for (train::MeshAxis axis : mesh) {
    names.push_back(axis.name);
    sizes.push_back(axis.size);
  }
  if (!meshes.empty()) (*meshes.begin()).erase();
  OpBuilder builder = OpBuilder::atBlockBegin(module.getBody());
  builder.create<train::MeshOp>(location, builder.getStrArrayAttr(names), sizes);
  return success();
}

struct SetRanksPass : impl::SetRanksPassBase<SetRanksPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(setRanks(getOperation(), ranks, stages))) signalPassFailure();
  }
};

}  // namespace
}  // namespace stepc
