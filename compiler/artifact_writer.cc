#include "compiler/artifact_writer.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "compiler/codegen/cpu.h"
#include "compiler/codegen/ptx.h"
#include "compiler/command_writer.h"
#include "dialects/exec/access.h"
#include "dialects/exec/attention_ops.h"
#include "dialects/train/step_ops.h"
#include "dialects/train/unsigned_marks.h"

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

struct StateUse {
  std::vector<int32_t> stages;
  bool isWritten = false;
};

DenseMap<StringRef, StateUse> findStateUses(ArrayRef<exec::ProgramOp> stages) {
  DenseMap<StringRef, StateUse> uses;
  for (exec::ProgramOp program : stages) {
    for (exec::StateOp state : program.getOps<exec::StateOp>()) {
      uses[state.getState()].stages.push_back(static_cast<int32_t>(program.getStage().value_or(0)));
    }
    for (Operation& op : *program.getBody()) {
      for (const exec::Access& access : exec::accessesOf(&op)) {
        auto state = access.place.buffer.getDefiningOp<exec::StateOp>();
        if (state && access.writes) uses[state.getState()].isWritten = true;
      }
    }
  }
  return uses;
}

void writeStates(ArrayRef<exec::ProgramOp> stages, artifact::ArtifactT& artifact) {
  DenseMap<StringRef, StateUse> uses = findStateUses(stages);
  for (train::StateOp op : stages.front()->getParentOfType<ModuleOp>().getOps<train::StateOp>()) {
    const StateUse& use = uses[op.getSymName()];
    artifact::StateT& state = append(artifact.states);
    state.tensor = tensorOf(op.getSymName(), op.getType());
    state.kind = kindOf(op);
    state.written = use.isWritten;
    // No stages means all, which also serves a state that none uses.
    if (use.stages.size() < stages.size()) state.stages = use.stages;
    state.sharded = op.getSharded();
    writeInitializer(op.getInitialAttr(), state.initializer);
  }
}

void writeSignature(exec::ProgramOp program, artifact::ArtifactT& artifact) {
  for (train::MeshAxis declared : train::meshOf(program)) {
    artifact::MeshAxisT& axis = append(artifact.mesh);
    axis.name = declared.name;
    axis.size = static_cast<int32_t>(declared.size);
  }
  for (auto [name, type] : llvm::zip(program.getInputNames().getAsValueRange<StringAttr>(),
                                     program.getBody()->getArgumentTypes())) {
    artifact.inputs.push_back(tensorOf(name, type));
  }
  artifact.results.resize(llvm::range_size(program.getOps<exec::ResultOp>()));
  for (exec::ResultOp result : program.getOps<exec::ResultOp>()) {
    artifact.results[result.getIndex()] = tensorOf(Twine(result.getIndex()), result.getType());
  }
}

void markUnsigned(ModuleOp module, artifact::ArtifactT& artifact) {
  auto list = module->getAttrOfType<ArrayAttr>(train::kUnsignedAttribute);
  if (!list) return;
  DenseSet<Attribute> listed(list.begin(), list.end());
  auto mark = [&](artifact::TensorT& tensor, Attribute name) {
    using enum artifact::ElementType;
    tensor.is_unsigned =
        listed.contains(name) && llvm::is_contained({I8, I16, I32, I64}, tensor.type);
  };
  MLIRContext* context = module.getContext();
  for (auto& input : artifact.inputs) mark(*input, StringAttr::get(context, input->name));
  for (auto& result : artifact.results) mark(*result, StringAttr::get(context, result->name));
  for (auto& state : artifact.states)
    mark(*state->tensor, FlatSymbolRefAttr::get(context, state->tensor->name));
}

/// A FlatBuffer holds at most 2 GiB.
LogicalResult verifyConstantsFit(ModuleOp module) {
  int64_t room = int64_t{1} << 30;
  WalkResult walked = module.walk([&](Operation* op) -> WalkResult {
    if (auto constant = dyn_cast<exec::ConstantOp>(op)) room -= byteCount(constant);
    auto state = dyn_cast<train::StateOp>(op);
    auto initial = state ? dyn_cast_if_present<DenseElementsAttr>(state.getInitialAttr()) : nullptr;
    if (initial) room -= std::ssize(initial.getRawData());
    if (room >= 0) return success();
    return op->emitError("an artifact holds at most 1 GiB of constants; pass this in as state");
  });
  return failure(walked.wasInterrupted());
}

FailureOr<KernelNumbers> writeCpuCode(ModuleOp module, StringRef level,
                                      artifact::ArtifactT& artifact) {
  codegen::CpuTarget target = codegen::CpuTarget::ofLevel(level);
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

FailureOr<CommandOps> writeArtifact(ArrayRef<exec::ProgramOp> stages,
                                    const PipelineOptions& options,
                                    const SourcePositions& positions,
                                    artifact::ArtifactT& artifact) {
  auto module = stages.front()->getParentOfType<ModuleOp>();
  if (failed(verifyConstantsFit(module))) return failure();
  bool isCuda = options.sm != 0;
  artifact.target = std::make_unique<artifact::TargetT>();
  FailureOr<KernelNumbers> kernels = isCuda ? writePtx(module, options.sm, artifact)
                                            : writeCpuCode(module, options.cpuLevel, artifact);
  if (failed(kernels)) return failure();
  writeSignature(stages.front(), artifact);
  writeStates(stages, artifact);
  markUnsigned(module, artifact);
  CommandOps commands =
      writeCommands(stages, *kernels, isCuda && options.tf32, positions, artifact);
  for (exec::ProgramOp program : stages) {
    artifact.arena_bytes = std::max(artifact.arena_bytes, *program.getArenaBytes());
    if (program.getStage()) artifact.stage_arena_bytes.push_back(*program.getArenaBytes());
  }
  artifact.locations = positions.table();
  return commands;
}

}  // namespace stepc
