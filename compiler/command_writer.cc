#include "compiler/command_writer.h"

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/address_book.h"
#include "compiler/command_summary.h"
#include "dialects/exec/access.h"
#include "dialects/exec/attention_ops.h"
#include "dialects/exec/halves.h"
#include "dialects/train/attention.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stepc {

using namespace mlir;
using artifact::Address;
using exec::Place;

namespace {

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

/// In a loop that runs ahead, each slot has a completion of its own.
int64_t completionsFor(exec::Transfer transfer) {
  auto loop = transfer->getParentOfType<exec::MicroBatchesOp>();
  return loop ? loop.getSlotCount() : 1;
}

class CommandWriter {
 public:
  CommandWriter(const KernelNumbers& kernels, bool allowTf32, const SourcePositions& positions,
                artifact::ArtifactT& artifact)
      : kernels_(kernels),
        allowTf32_(allowTf32),
        positions_(positions),
        artifact_(artifact),
        addresses_(artifact) {}

  /// Each half of a loop, and each stretch between loops, is one program of the schedule.
  void writeStage(exec::ProgramOp program) {
    stage_ = static_cast<int32_t>(program.getStage().value_or(0));
    completionCount_ = 0;
    for (Operation& op : *program.getBody()) {
      if (auto loop = dyn_cast<exec::MicroBatchesOp>(op)) {
        schedule(endProgram());
        writeLoop(loop);
      } else {
        writeCommand(op);
      }
    }
    schedule(endProgram());
    artifact_.completions = std::max(artifact_.completions, completionCount_);
  }

  const CommandOps& written() const { return written_; }

 private:
  void writeLoop(exec::MicroBatchesOp loop) {
    auto writeHalf = [&](bool isBackward) {
      for (Operation& op : exec::halfOf(loop, isBackward)) writeCommand(op);
      return endProgram();
    };
    std::array halves = {writeHalf(false), writeHalf(true)};
    for (const exec::HalfRun& run : exec::runsOf(loop)) {
      schedule(halves[run.isBackward ? 1 : 0], run.microBatch, run.slot);
    }
  }

  void writeCommand(Operation& op) {
    using namespace exec;
    op_ = &op;
    TypeSwitch<Operation*>(&op)
        .Case<AllGatherOp, AllreduceOp, AttentionGradOp, AttentionOp, CoalesceTensorOp, CopyOp,
              MatmulOp, ReceiveOp, ReduceScatterOp, ReportFaultOp, SendOp, ShardOp, WaitOp>(
            [&](auto command) { write(command); })
        .Case<GroupOp, LaunchOp, ScatterOp>([&](Operation* command) { launch(command); });
  }

  /// Gives the program's number, unless it is empty.
  std::optional<size_t> endProgram() {
    if (current_->commands.empty()) return std::nullopt;
    current_->stage = stage_;
    artifact_.programs.push_back(std::exchange(current_, std::make_unique<artifact::ProgramT>()));
    return artifact_.programs.size() - 1;
  }

  void schedule(std::optional<size_t> program, int64_t microBatch = 0, int64_t slot = 0) {
    if (program) artifact_.schedule.emplace_back(*program, microBatch, slot);
  }

  template <typename Action>
  Action& add() {
    auto& command = current_->commands.emplace_back(std::make_unique<artifact::CommandT>());
    written_.push_back(op_);
    command->location = positions_.numberOf(op_->getLoc());
    auto [label, work] = summarize(op_, positions_, symbols_);
    command->label = std::move(label);
    command->flops = work.flops;
    command->bytes = work.bytes;
    command->action.Set(Action());
    return *static_cast<Action*>(command->action.value);
  }

  std::unique_ptr<Address> addressOf(const Place& place) {
    return std::make_unique<Address>(addresses_.of(place));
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

  template <typename Action>
  Action& start(exec::Transfer op) {
    auto& action = add<Action>();
    action.type = elementTypeOf(op.getPayload().front().getType());
    action.axis = addresses_.axis(op.getAxis());
    action.completion = completions_[op.getCompletion()] = completionCount_;
    completionCount_ += static_cast<int32_t>(completionsFor(op));
    return action;
  }

  void write(exec::AllreduceOp op) {
    auto& action = start<artifact::AllreduceT>(op);
    action.buffer = addressOf(op.getView());
    action.count = elementCount(op.getView());
    action.reduction = reductionOf(op.getReduction());
  }

  std::vector<artifact::Part> partsOf(ValueRange wholes, ValueRange pieces) {
    std::vector<artifact::Part> parts;
    for (auto [whole, piece] : llvm::zip_equal(wholes, pieces)) {
      parts.emplace_back(*addressOf(whole), *addressOf(piece), elementCount(whole));
    }
    return parts;
  }

  void write(exec::ReduceScatterOp op) {
    auto& action = start<artifact::ReduceScatterT>(op);
    action.parts = partsOf(op.getWholes(), op.getPieces());
    action.reduction = reductionOf(op.getReduction());
  }

  void write(exec::AllGatherOp op) {
    start<artifact::AllGatherT>(op).parts = partsOf(op.getWholes(), op.getPieces());
  }

  void write(exec::ShardOp op) {
    auto& action = add<artifact::ShardT>();
    action.whole = addressOf(op.getWhole());
    action.piece = addressOf(op.getPiece());
    action.type = elementTypeOf(op.getWhole().getType());
    action.count = elementCount(op.getWhole());
    action.axis = addresses_.axis(op.getAxis());
  }

  template <typename Action>
  void writeMessage(exec::Message op) {
    auto& action = start<Action>(op);
    action.buffer = addressOf(op.getView());
    action.count = elementCount(op.getView());
    action.peer = static_cast<int32_t>(op.getPeer());
    action.per_slot = completionsFor(op) > 1;
  }

  void write(exec::SendOp op) { writeMessage<artifact::SendT>(op); }
  void write(exec::ReceiveOp op) { writeMessage<artifact::ReceiveT>(op); }

  void write(exec::WaitOp op) {
    auto& action = add<artifact::WaitT>();
    action.completion = completions_.at(op.getCompletion());
    action.per_slot = completionsFor(op.getTransfer()) > 1;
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
  AddressBook addresses_;
  int32_t stage_ = 0;
  int32_t completionCount_ = 0;
  DenseMap<Value, int32_t> completions_;
  std::unique_ptr<artifact::ProgramT> current_ = std::make_unique<artifact::ProgramT>();
  SymbolTableCollection symbols_;
  CommandOps written_;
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

CommandOps writeCommands(ArrayRef<exec::ProgramOp> stages, const KernelNumbers& kernels,
                         bool allowTf32, const SourcePositions& positions,
                         artifact::ArtifactT& artifact) {
  CommandWriter writer(kernels, allowTf32, positions, artifact);
  for (exec::ProgramOp program : stages) writer.writeStage(program);
  return writer.written();
}

}  // namespace stepc
