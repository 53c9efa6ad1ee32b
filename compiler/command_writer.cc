#include "compiler/command_writer.h"

#include <memory>
#include <utility>

#include "compiler/command_summary.h"
#include "dialects/exec/access.h"
#include "dialects/exec/attention_ops.h"
#include "dialects/train/attention.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stepc {

using namespace mlir;
using artifact::Address;
using artifact::Space;
using exec::Place;

namespace {

constexpr size_t kConstantAlignment = 64;

artifact::Reduction reductionOf(train::Reduction reduction) {
  switch (reduction) {
    case train::Reduction::Max:
      return artifact::Reduction::Max;
    case train::Reduction::Min:
      return artifact::Reduction::Min;
    case train::Reduction::Product:
      return artifact::Reduction::Product;
    case train::Reduction::Sum:
      break;
  }
  return artifact::Reduction::Sum;
}

artifact::Activation activationOf(std::optional<train::Activation> activation) {
  if (!activation) return artifact::Activation::None;
  return activation == train::Activation::Relu ? artifact::Activation::Relu
                                               : artifact::Activation::Gelu;
}

bool isZeroFill(exec::CopyOp copy) {
  auto constant = exec::placeOf(copy.getSource()).buffer.getDefiningOp<exec::ConstantOp>();
  return constant && exec::placeOf(copy.getDestination()).layout.isDense() &&
         llvm::all_of(cast<DenseElementsAttr>(constant.getValue()).getRawData(),
                      [](char byte) { return byte == 0; });
}

Place transposed(const Place& matrix) {
  auto axes = llvm::to_vector(llvm::seq(matrix.layout.rank()));
  std::swap(axes.end()[-1], axes.end()[-2]);
  return {matrix.buffer, matrix.layout.permuted(axes)};
}

class CommandWriter {
 public:
  CommandWriter(const KernelNumbers& kernels, bool allowTf32, const SourcePositions& positions,
                artifact::ArtifactT& artifact)
      : kernels_(kernels), allowTf32_(allowTf32), positions_(positions), artifact_(artifact) {
    for (auto [index, state] : llvm::enumerate(artifact.states))
      states_[state->tensor->name] = index;
    for (auto [index, axis] : llvm::enumerate(artifact.mesh)) axes_[axis->name] = index;
  }

  /// Each loop's body, and each stretch between loops, is one program of the schedule.
  void writeProgram(Block& block, int64_t microBatches = 1) {
    for (Operation& op : block) {
      if (auto loop = dyn_cast<exec::MicroBatchesOp>(op)) {
        schedule(1);
        writeProgram(*loop.getBody(), loop.getCount());
        continue;
      }
      op_ = &op;
      TypeSwitch<Operation*>(&op)
          .Case<exec::AllreduceOp, exec::AttentionGradOp, exec::AttentionOp, exec::CoalesceTensorOp,
                exec::CopyOp, exec::MatmulOp, exec::ReportFaultOp, exec::WaitOp>(
              [&](auto command) { write(command); })
          .Case<exec::GroupOp, exec::LaunchOp, exec::ScatterOp>(
              [&](Operation* command) { launch(command); });
    }
    schedule(microBatches);
  }

 private:
  void schedule(int64_t microBatches) {
    if (current_->commands.empty()) return;
    for (int microBatch = 0; microBatch < microBatches; ++microBatch) {
      artifact_.schedule.emplace_back(artifact_.programs.size(), microBatch, /*slot=*/0);
    }
    artifact_.programs.push_back(std::exchange(current_, std::make_unique<artifact::ProgramT>()));
  }

  template <typename Action>
  Action& add() {
    auto& command = current_->commands.emplace_back(std::make_unique<artifact::CommandT>());
    command->location = positions_.numberOf(op_->getLoc());
    auto [label, work] = summarize(op_, positions_, symbols_);
    command->label = std::move(label);
    command->flops = work.flops;
    command->bytes = work.bytes;
    command->action.Set(Action());
    return *static_cast<Action*>(command->action.value);
  }

  int64_t constantOffset(exec::ConstantOp constant) {
    auto [known, isNew] = constants_.try_emplace(constant.getValue());
    if (!isNew) return known->second;
    std::vector<uint8_t>& bytes = artifact_.constants;
    bytes.resize(llvm::alignTo(bytes.size(), kConstantAlignment));
    known->second = std::ssize(bytes);
    llvm::append_range(
        bytes, HostTensor::fromElements(cast<DenseElementsAttr>(constant.getValue())).toBytes());
    return known->second;
  }

  Address startOf(Value buffer) {
    auto at = [](Space space, int64_t index, int64_t offset = 0) {
      return Address(space, static_cast<int32_t>(index), offset, 0, 0);
    };
    if (auto input = dyn_cast<BlockArgument>(buffer)) return at(Space::Input, input.getArgNumber());
    return TypeSwitch<Operation*, Address>(buffer.getDefiningOp())
        .Case([&](exec::StateOp op) { return at(Space::State, states_[op.getState()]); })
        .Case([&](exec::ResultOp op) { return at(Space::Result, op.getIndex()); })
        .Case([&](exec::ConstantOp op) { return at(Space::Constants, 0, constantOffset(op)); })
        .Case([&](exec::AxisIndexOp op) { return at(Space::AxisIndex, axes_[op.getAxis()]); })
        .Case([&](exec::MicroBatchOp op) {
          Address whole = *addressOf(op.getSource());
          return Address(whole.space(), whole.index(), whole.offset(), byteCount(op), 0);
        })
        .Default([&](Operation*) { return at(Space::Arena, 0, *exec::arenaOffset(buffer)); });
  }

  std::unique_ptr<Address> addressOf(const Place& place) {
    Address start = startOf(place.buffer);
    int64_t offset = start.offset() + place.layout.offset() * elementBytes(place.buffer.getType());
    return std::make_unique<Address>(start.space(), start.index(), offset,
                                     start.micro_batch_stride(), start.slot_stride());
  }
  std::unique_ptr<Address> addressOf(Value view) { return addressOf(exec::placeOf(view)); }

  void launch(Operation* op) {
    auto& action = add<artifact::LaunchT>();
    action.kernel = kernels_.at(op);
    for (Value operand : exec::launchOperands(op)) action.operands.push_back(*addressOf(operand));
  }

  void zero(const Place& place) {
    auto& action = add<artifact::ZeroT>();
    action.destination = addressOf(place);
    action.bytes = place.layout.size() * elementBytes(place.buffer.getType());
  }

  void copy(Value source, const Place& destination) {
    auto& action = add<artifact::CopyT>();
    action.source = addressOf(source);
    action.destination = addressOf(destination);
    action.bytes = byteCount(source);
  }

  void write(exec::CopyOp op) {
    if (isZeroFill(op)) return zero(exec::placeOf(op.getDestination()));
    if (kernels_.contains(op)) return launch(op);
    copy(op.getSource(), exec::placeOf(op.getDestination()));
  }

  void write(exec::CoalesceTensorOp op) {
    for (const Place& gap : exec::gapsOf(op)) zero(gap);
    for (auto [input, offset] : llvm::zip(op.getInputs(), op.getOffsets())) {
      copy(input, {op, Layout::dense(shapeOf(input), offset)});
    }
  }

  std::unique_ptr<artifact::MatrixT> matrixOf(const Place& place) {
    auto matrix = std::make_unique<artifact::MatrixT>();
    matrix->address = addressOf(place);
    matrix->strides = place.layout.strides();
    return matrix;
  }

  void write(exec::MatmulOp op) {
    Place lhs = exec::placeOf(op.getLhs());
    Place rhs = exec::placeOf(op.getRhs());
    Place out = exec::placeOf(op.getOut());
    if (!exec::isStoredByRows(out.layout)) {
      std::tie(lhs, rhs, out) = std::tuple(transposed(rhs), transposed(lhs), transposed(out));
    }
    auto& action = add<artifact::MatmulT>();
    action.type = elementTypeOf(lhs.buffer.getType());
    action.rhs_type = elementTypeOf(rhs.buffer.getType());
    action.out_type = elementTypeOf(out.buffer.getType());
    action.batch = out.layout.shape().drop_back(2);
    action.m = out.layout.shape().end()[-2];
    action.n = out.layout.shape().back();
    action.k = lhs.layout.shape().back();
    action.lhs = matrixOf(lhs);
    action.rhs = matrixOf(rhs);
    action.out = matrixOf(out);
    if (op.getBias()) action.bias = addressOf(op.getBias());
    if (op.getLhsScale()) action.lhs_scale = addressOf(op.getLhsScale());
    if (op.getRhsScale()) action.rhs_scale = addressOf(op.getRhsScale());
    if (op.getPreActivation()) action.pre_activation = addressOf(op.getPreActivation());
    action.tf32 = allowTf32_ && action.type == artifact::ElementType::F32;
    action.accumulate = op.getAccumulate();
    action.activation = activationOf(op.getActivation());
  }

  /// Gives a place axes for the batch and the group, then its rows and columns.
  std::unique_ptr<artifact::MatrixT> headsOf(const Place& place, int64_t group) {
    Layout layout = place.layout;
    if (layout.rank() == 2) layout = layout.broadcastTo({1, layout.shape()[0], layout.shape()[1]});
    return matrixOf({place.buffer, layout.split({layout.rank() - 3, group})});
  }

  artifact::AttentionT& write(const train::Attention& attention, Value output) {
    auto& action = add<artifact::AttentionT>();
    action.type = elementTypeOf(attention.elementType());
    action.batch = shapeOf(attention.key).drop_back(2);
    if (action.batch.empty()) action.batch = {1};
    action.group = attention.group();
    action.queries = shapeOf(attention.query).drop_back().back();
    action.keys = attention.keyCount();
    action.depth = shapeOf(attention.key).back();
    action.width = shapeOf(attention.value).back();
    action.scale = attention.scale;
    action.causal = attention.causal;
    action.query = headsOf(exec::placeOf(attention.query), action.group);
    action.key = headsOf(exec::placeOf(attention.key), 1);
    action.value = headsOf(exec::placeOf(attention.value), 1);
    action.output = headsOf(exec::placeOf(output), action.group);
    if (attention.mask) {
      action.mask =
          headsOf(exec::placeOf(attention.mask).broadcastTo(attention.scoreShape()), action.group);
      action.mask_type = elementTypeOf(attention.mask.getType());
    }
    action.dropout = attention.dropoutProbability.value_or(0);
    if (attention.randomKey) action.random_key = addressOf(attention.randomKey);
    return action;
  }

  void write(exec::AttentionOp op) { write(train::Attention(op), op.getOutput()); }

  void write(exec::AttentionGradOp op) {
    artifact::AttentionT& action = write(train::Attention(op), op.getOutput());
    action.output_gradient = headsOf(exec::placeOf(op.getOutputGradient()), action.group);
    action.query_gradient = headsOf(exec::placeOf(op.getQueryGradient()), action.group);
    action.key_gradient = headsOf(exec::placeOf(op.getKeyGradient()), 1);
    action.value_gradient = headsOf(exec::placeOf(op.getValueGradient()), 1);
  }

  void write(exec::AllreduceOp op) {
    auto& action = add<artifact::AllreduceT>();
    action.buffer = addressOf(op.getView());
    action.type = elementTypeOf(op.getView().getType());
    action.count = elementCount(op.getView());
    action.reduction = reductionOf(op.getReduction());
    action.axis = static_cast<int32_t>(axes_[op.getAxis()]);
    action.completion = completions_[op.getCompletion()] = artifact_.completions++;
  }

  void write(exec::WaitOp op) {
    add<artifact::WaitT>().completion = completions_.at(op.getCompletion());
  }

  void write(exec::ReportFaultOp op) {
    auto& action = add<artifact::ReportFaultT>();
    action.code = addressOf(op.getCode());
    for (auto check : op.getChecks().getAsRange<train::CheckAttr>()) {
      auto& written = action.checks.emplace_back(std::make_unique<artifact::CheckT>());
      written->message = check.getMessage().str();
      written->location = positions_.numberOf(check.getLocation());
    }
  }

  const KernelNumbers& kernels_;
  bool allowTf32_;
  const SourcePositions& positions_;
  artifact::ArtifactT& artifact_;
  llvm::StringMap<int64_t> states_;
  llvm::StringMap<int64_t> axes_;
  DenseMap<Attribute, int64_t> constants_;
  DenseMap<Value, int32_t> completions_;
  std::unique_ptr<artifact::ProgramT> current_ = std::make_unique<artifact::ProgramT>();
  SymbolTableCollection symbols_;
  /// The op that is being written.
  Operation* op_ = nullptr;
};

}  // namespace

artifact::ElementType elementTypeOf(Type type) {
  using enum artifact::ElementType;
  Type element = getElementTypeOrSelf(type);
  unsigned width = element.getIntOrFloatBitWidth();
  if (element.isBF16()) return BF16;
  if (isa<Float8E4M3FNType>(element)) return F8E4M3;
  if (isa<Float8E5M2Type>(element)) return F8E5M2;
  if (isa<FloatType>(element)) return width == 16 ? F16 : width == 32 ? F32 : F64;
  if (width == 1) return Bool;
  return width == 8 ? I8 : width == 16 ? I16 : width == 32 ? I32 : I64;
}

void writeCommands(exec::ProgramOp program, const KernelNumbers& kernels, bool allowTf32,
                   const SourcePositions& positions, artifact::ArtifactT& artifact) {
  CommandWriter(kernels, allowTf32, positions, artifact).writeProgram(*program.getBody());
}

}  // namespace stepc
