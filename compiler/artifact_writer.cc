#include "compiler/artifact_writer.h"

#include <memory>
#include <utility>

#include "compiler/codegen/cpu.h"
#include "compiler/codegen/ptx.h"
#include "compiler/command_writer.h"
#include "dialects/exec/access.h"
#include "dialects/exec/attention_ops.h"
#include "dialects/train/step_ops.h"

namespace stepc {

using namespace mlir;

namespace {

template <typename Table>
Table& append(std::vector<std::unique_ptr<Table>>& tables) {
  return *tables.emplace_back(std::make_unique<Table>());
}

std::unique_ptr<artifact::TensorT> tensorOf(const Twine& name, Type type) {
  auto tensor = std::make_unique<artifact::TensorT>();
  tensor->name = name.str();
  tensor->type = elementTypeOf(type);
  tensor->shape = cast<ShapedType>(type).getShape();
  return tensor;
}

artifact::StateKind kindOf(train::StateOp state) {
  switch (state.getKind()) {
    case train::StateKind::Parameter:
      return artifact::StateKind::Parameter;
    case train::StateKind::Optimizer:
      return artifact::StateKind::Optimizer;
    case train::StateKind::Setting:
      return artifact::StateKind::Setting;
    case train::StateKind::Buffer:
      break;
  }
  return artifact::StateKind::Buffer;
}

void writeInitializer(Attribute initial, artifact::InitializerUnion& initializer) {
  if (auto normal = dyn_cast_if_present<train::NormalAttr>(initial)) {
    initializer.Set(artifact::NormalInitializerT{.deviation = normal.getDeviation()});
  } else if (auto elements = dyn_cast_if_present<DenseElementsAttr>(initial)) {
    if (elements.isSplat())
      elements = elements.resizeSplat(elements.getType().clone(ArrayRef<int64_t>()));
    artifact::ValuesInitializerT values;
    llvm::append_range(values.bytes, HostTensor::fromElements(elements).toBytes());
    initializer.Set(std::move(values));
  }
}

void writeStates(exec::ProgramOp program, artifact::ArtifactT& artifact) {
  DenseSet<StringRef> written;
  for (Operation& op : *program.getBody()) {
    for (const exec::Access& access : exec::accessesOf(&op)) {
      auto state = access.place.buffer.getDefiningOp<exec::StateOp>();
      if (state && access.writes) written.insert(state.getState());
    }
  }
  for (train::StateOp op : program->getParentOfType<ModuleOp>().getOps<train::StateOp>()) {
    artifact::StateT& state = append(artifact.states);
    state.tensor = tensorOf(op.getSymName(), op.getType());
    state.kind = kindOf(op);
    state.written = written.contains(op.getSymName());
    writeInitializer(op.getInitialAttr(), state.initializer);
  }
}

void writeSignature(exec::ProgramOp program, artifact::ArtifactT& artifact) {
  for (train::MeshAxis declared : train::meshOf(program)) {
    artifact::MeshAxisT& axis = append(artifact.mesh);
    axis.name = declared.name;
    axis.size = static_cast<int32_t>(declared.size);
  }
  writeStates(program, artifact);
  for (auto [name, type] : llvm::zip(program.getInputNames().getAsValueRange<StringAttr>(),
                                     program.getBody()->getArgumentTypes())) {
    artifact.inputs.push_back(tensorOf(name, type));
  }
  artifact.results.resize(llvm::range_size(program.getOps<exec::ResultOp>()));
  for (exec::ResultOp result : program.getOps<exec::ResultOp>()) {
    artifact.results[result.getIndex()] = tensorOf(Twine(result.getIndex()), result.getType());
  }
}

/// A FlatBuffer holds at most 2 GiB.
LogicalResult verifyConstantsFit(exec::ProgramOp program) {
  int64_t room = int64_t{1} << 30;
  WalkResult walked = program->getParentOp()->walk([&](Operation* op) -> WalkResult {
    if (auto constant = dyn_cast<exec::ConstantOp>(op)) room -= byteCount(constant);
    auto state = dyn_cast<train::StateOp>(op);
    auto initial = state ? dyn_cast_if_present<DenseElementsAttr>(state.getInitialAttr()) : nullptr;
    if (initial) room -= std::ssize(initial.getRawData());
    if (room >= 0) return success();
    return op->emitError("an artifact holds at most 1 GiB of constants; pass this in as state");
  });
  return failure(walked.wasInterrupted());
}

FailureOr<KernelNumbers> writeCpuCode(ModuleOp module, artifact::ArtifactT& artifact) {
  codegen::CpuTarget target = codegen::CpuTarget::host();
  FailureOr<codegen::CpuCode> code = codegen::generateCpuCode(module, target);
  if (failed(code)) return failure();
  artifact.target->name = "cpu";
  artifact.target->features = target.features;
  artifact.code.assign(code->object.begin(), code->object.end());
  for (const codegen::CpuKernel& generated : code->kernels) {
    artifact::KernelT& kernel = append(artifact.kernels);
    kernel.symbol = generated.symbol;
    kernel.items = generated.items;
    kernel.nanoseconds = generated.nanoseconds;
  }
  return std::move(code->kernelOf);
}

FailureOr<KernelNumbers> writePtx(ModuleOp module, int64_t sm, artifact::ArtifactT& artifact) {
  WalkResult walked = module.walk([](Operation* op) -> WalkResult {
    if (!isa<exec::AttentionOp, exec::AttentionGradOp>(op)) return success();
    return op->emitError("only a CPU can run blocked attention");
  });
  if (walked.wasInterrupted()) return failure();
  FailureOr<codegen::PtxCode> code = codegen::generatePtx(module, sm);
  if (failed(code)) return failure();
  artifact.target->name = "sm_" + std::to_string(sm);
  artifact.code.assign(code->text.begin(), code->text.end());
  for (const codegen::PtxKernel& generated : code->kernels) {
    artifact::KernelT& kernel = append(artifact.kernels);
    kernel.symbol = generated.symbol;
    kernel.items = generated.blocks;
    kernel.threads = static_cast<int32_t>(generated.threads);
    kernel.operands_in_table = generated.operandsInTable;
  }
  return std::move(code->kernelOf);
}

}  // namespace

LogicalResult writeArtifact(exec::ProgramOp program, const PipelineOptions& options,
                            const SourcePositions& positions, artifact::ArtifactT& artifact) {
  if (failed(verifyConstantsFit(program))) return failure();
  auto module = program->getParentOfType<ModuleOp>();
  bool isCuda = options.sm != 0;
  artifact.target = std::make_unique<artifact::TargetT>();
  FailureOr<KernelNumbers> kernels =
      isCuda ? writePtx(module, options.sm, artifact) : writeCpuCode(module, artifact);
  if (failed(kernels)) return failure();
  writeSignature(program, artifact);
  writeCommands(program, *kernels, isCuda && options.tf32, positions, artifact);
  artifact.arena_bytes = *program.getArenaBytes();
  artifact.locations = positions.table();
  return success();
}

}  // namespace stepc
