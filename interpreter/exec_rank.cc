#include "interpreter/exec_rank.h"

#include <utility>
#include <vector>

#include "dialects/exec/access.h"
#include "dialects/exec/attention_ops.h"
#include "dialects/exec/halves.h"
#include "dialects/exec/ops.h"
#include "dialects/train/activation_ops.h"
#include "dialects/train/attention.h"
#include "dialects/train/collective_ops.h"
#include "dialects/train/reference.h"
#include "interpreter/arithmetic.h"
#include "interpreter/memory.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stepc::interpreter {
namespace {

using namespace mlir;
using namespace exec;

using Tensors = std::vector<HostTensor>;

/// Has size 1 along each axis that the view only repeats on, so a table is not read at every point.
View withoutRepeats(const View& view) {
  Shape shape(view.layout.shape());
  for (auto [extent, stride] : llvm::zip(shape, view.layout.strides())) {
    if (stride == 0 && extent > 1) extent = 1;
  }
  return view.withLayout({shape, view.layout.strides(), view.layout.offset()});
}

class ExecRank final : public Rank {
 public:
  explicit ExecRank(const RankSetup& setup)
      : Rank(setup),
        memory_(cast<ProgramOp>(setup.body.getParentOp()).getArenaBytes().value_or(0)) {
    for (auto [input, tensor] : llvm::zip_equal(setup.body.getArguments(), setup.data.inputs)) {
      views_[instanceOf(input)] = memory_.allocateHolding(input, tensor);
    }
  }

  FailureOr<RankOutcome> finish() override {
    if (!flights_.empty())
      return flights_.front().second.transfer->op->emitOpError("is never awaited");
    for (auto& [op, view] : callerBuffers_) {
      FailureOr<HostTensor> tensor = memory_.read(op, view);
      if (failed(tensor)) return failure();
      if (auto state = dyn_cast<StateOp>(op)) {
        outcome_.state[state.getState().str()] = std::move(*tensor);
        continue;
      }
      size_t index = cast<ResultOp>(op).getIndex();
      if (index >= outcome_.results.size()) outcome_.results.resize(index + 1);
      outcome_.results[index] = std::move(*tensor);
    }
    return std::move(outcome_);
  }

 private:
  using Kind = Exchange::Kind;
  /// A value of a loop's body exists once for each micro-batch.
  using Instance = std::pair<Value, int64_t>;

  /// A transfer that has started, and the memory that it holds.
  struct Flight {
    std::shared_ptr<Exchange> transfer;
    SmallVector<View> pinned;
    SmallVector<View> lent;
  };

  LogicalResult run(Operation& op) override {
    return TypeSwitch<Operation*, LogicalResult>(&op)
        .Case<StateOp, ResultOp, ConstantOp, AxisIndexOp, AllocOp, CoalesceTensorOp, ViewOp,
              MicroBatchOp, MicroBatchesOp, GroupOp, LaunchOp, MatmulOp, AttentionOp,
              AttentionGradOp, ScatterOp, CopyOp, ShardOp, AllreduceOp, ReduceScatterOp,
              AllGatherOp, SendOp, ReceiveOp, WaitOp, ReportFaultOp>(
            [&](auto known) { return execute(known); })
        .Default([](Operation* other) { return other->emitOpError("cannot be interpreted"); });
  }

  void release(Value value) override { views_.erase(instanceOf(value)); }

  Instance instanceOf(Value value) const {
    return {value, value.getParentBlock() == &setup().body ? 0 : microBatch()};
  }

  View at(Value value) const { return views_.at(instanceOf(value)); }

  SmallVector<View> gather(ValueRange values) const {
    return llvm::map_to_vector(values, [&](Value value) { return at(value); });
  }

  LogicalResult bind(Value value, const View& view) {
    views_[instanceOf(value)] = view;
    return success();
  }

  LogicalResult bindCallerBuffer(Operation* op, const View& view) {
    callerBuffers_.emplace_back(op, view);
    return bind(op->getResult(0), view);
  }

  LogicalResult allocate(Value buffer, std::optional<int64_t> offset) {
    FailureOr<View> view = offset ? memory_.allocateAt(buffer, *offset) : memory_.allocate(buffer);
    return failed(view) ? failure() : bind(buffer, *view);
  }

  LogicalResult execute(StateOp op) {
    return bindCallerBuffer(op, memory_.allocateHolding(op, setup().state(op.getState())));
  }

  LogicalResult execute(ResultOp op) { return bindCallerBuffer(op, memory_.allocate(op)); }

  LogicalResult execute(ConstantOp op) {
    auto elements = cast<DenseElementsAttr>(op.getValue());
    return bind(op, memory_.allocateHolding(op, HostTensor::fromElements(elements)));
  }

  LogicalResult execute(AxisIndexOp op) {
    HostTensor index({}, getElementTypeOrSelf(op.getBuffer()));
    index.setInteger(0, setup().axisIndex(op.getAxis()));
    return bind(op, memory_.allocateHolding(op, index));
  }

  LogicalResult execute(AllocOp op) {
    std::optional<int64_t> offset = op.getOffset();
    if (auto loop = dyn_cast<MicroBatchesOp>(op->getParentOp()); loop && offset) {
      *offset += microBatch() % loop.getSlotCount() * op.getStride().value_or(0);
    }
    return allocate(op, offset);
  }

  LogicalResult execute(CoalesceTensorOp op) {
    if (failed(allocate(op, op.getOffset()))) return failure();
    SmallVector<Place, 4> gaps = gapsOf(op);
    SmallVector<View> outputs;
    for (auto [input, offset] : llvm::zip(op.getInputs(), op.getOffsets())) {
      outputs.push_back(at(op).withLayout(Layout::dense(shapeOf(input), offset)));
    }
    for (const Place& gap : gaps) outputs.push_back(at(op).withLayout(gap.layout));
    return runCommand(op, gather(op.getInputs()), outputs, [&](Tensors slots) {
      for (const Place& gap : gaps) {
        slots.emplace_back(gap.layout.shape(), getElementTypeOrSelf(op.getBuffer()));
      }
      return slots;
    });
  }

  LogicalResult execute(ViewOp op) {
    View source = at(op.getSource());
    int64_t offset = source.layout.offset() + op.getMap().getOffset();
    return bind(op, source.withLayout({shapeOf(op), op.getMap().getStrides(), offset}));
  }

  LogicalResult execute(MicroBatchOp op) {
    View source = at(op.getSource());
    int64_t offset = source.layout.offset() + microBatch() * elementCount(op.getBuffer());
    return bind(op, source.withLayout(Layout::dense(shapeOf(op), offset)));
  }

  LogicalResult execute(MicroBatchesOp loop) {
    std::vector<Task> tasks;
    for (HalfRun half : runsOf(loop)) {
      auto ops = halfOf(loop, half.isBackward);
      tasks.push_back({ops.begin(), ops.end(), half.microBatch});
    }
    runFirst(tasks);
    return success();
  }

  LogicalResult execute(GroupOp group) {
    return success(llvm::all_of(group.getOps<LaunchOp>(),
                                [&](LaunchOp launch) { return succeeded(execute(launch)); }));
  }

  /// A real command may write before it has read everything, so its writes must not land in
  /// another buffer that it reads.
  LogicalResult runCommand(Operation* op, ArrayRef<View> inputs, ArrayRef<View> outputs,
                           function_ref<Tensors(Tensors)> compute) {
    Tensors operands;
    for (const View& input : inputs) {
      FailureOr<HostTensor> tensor = memory_.read(op, input);
      if (failed(tensor)) return failure();
      operands.push_back(std::move(*tensor));
    }
    for (auto [output, tensor] : llvm::zip_equal(outputs, compute(std::move(operands)))) {
      if (failed(memory_.write(op, output, tensor))) return failure();
    }
    return success(llvm::all_of(
        inputs, [&](const View& input) { return succeeded(memory_.checkReadable(op, input)); }));
  }

  LogicalResult execute(LaunchOp op) {
    auto kernel = symbols_.lookupNearestSymbolFrom<KernelOp>(op, op.getKernelAttr());
    auto views = llvm::map_to_vector(gather(op.getInputs()), withoutRepeats);
    auto axisIndex = [&](StringRef axis) { return setup().axisIndex(axis); };
    return runCommand(op, views, gather(op.getOutputs()), [&](const Tensors& inputs) {
      Tensors results = train::evaluateKernel(viewOf(kernel), inputs, {axisIndex});
      // An output by row takes the first point of each row.
      for (auto [result, output] : llvm::zip_equal(results, op.getOutputs())) {
        result = result.read({shapeOf(output), Layout::dense(result.shape()).strides()});
      }
      return results;
    });
  }

  LogicalResult execute(MatmulOp op) {
    SmallVector<Value> inputs = {op.getLhs(), op.getRhs()};
    if (op.getLhsScale()) inputs.append({op.getLhsScale(), op.getRhsScale()});
    size_t firstAddend = inputs.size();
    if (op.getBias()) inputs.push_back(op.getBias());
    if (op.getAccumulate()) inputs.push_back(op.getOut());
    SmallVector<Value> outputs = {op.getOut()};
    if (op.getPreActivation()) outputs.push_back(op.getPreActivation());
    return runCommand(op, gather(inputs), gather(outputs), [&](const Tensors& tensors) {
      ArrayRef operands(tensors);
      std::vector<double> sums =
          multiplyAndAdd(operands[0], operands[1], operands.slice(2, firstAddend - 2),
                         operands.drop_front(firstAddend));
      Tensors results(outputs.size(), train::zerosLike(op.getOut()));
      std::optional<train::Activation> activation = op.getActivation();
      for (int64_t i : llvm::seq(std::ssize(sums))) {
        results.back().setReal(i, sums[i]);
        if (activation) results.front().setReal(i, train::activate(*activation, sums[i]));
      }
      return results;
    });
  }

  LogicalResult execute(AttentionOp op) {
    return runCommand(op, gather(op.getOperands().drop_back()), at(op.getOutput()),
                      [&](const Tensors& operands) {
                        return train::single(train::Attention(op).evaluate(operands));
                      });
  }

  LogicalResult execute(AttentionGradOp op) {
    return runCommand(op, gather(op.getOperands().drop_back(3)),
                      gather(op.getOperands().take_back(3)), [&](const Tensors& operands) {
                        Tensors gradients = train::Attention(op).evaluateBackward(operands);
                        gradients.pop_back();
                        return gradients;
                      });
  }

  LogicalResult execute(ScatterOp op) {
    return runCommand(op, gather(op->getOperands()), at(op.getTarget()), [&](Tensors operands) {
      scatterInto(operands[0], op.getMode(), op.getAxis(), operands[1], operands[2]);
      operands.resize(1);
      return operands;
    });
  }

  LogicalResult execute(CopyOp op) {
    return runCommand(op, at(op.getSource()), at(op.getDestination()),
                      [](Tensors source) { return source; });
  }

  LogicalResult execute(ShardOp op) {
    int64_t ranks = std::ssize(setup().mesh.group(setup().number, op.getAxis()));
    return runCommand(op, at(op.getWhole()), at(op.getPiece()), [&](const Tensors& whole) {
      return train::single(train::pieceOf(whole[0], setup().axisIndex(op.getAxis()), ranks));
    });
  }

  /// A real transfer reads and writes at any time until its wait, so it holds its memory as long.
  LogicalResult start(Exchange description, ValueRange sources, ValueRange destinations) {
    Operation* op = description.op;
    Flight& flight = flights_[instanceOf(op->getResult(0))];
    flight.transfer = std::make_shared<Exchange>(std::move(description));
    for (Value source : sources) {
      FailureOr<HostTensor> tensor = memory_.read(op, at(source));
      if (failed(tensor)) return failure();
      flight.transfer->given.push_back(std::move(*tensor));
      if (flight.transfer->kind == Kind::Allreduce) continue;
      if (failed(memory_.pin(op, flight.pinned.emplace_back(at(source))))) return failure();
    }
    for (Value destination : destinations) {
      flight.transfer->taken.push_back(train::zerosLike(destination));
      if (failed(memory_.lend(op, flight.lent.emplace_back(at(destination))))) return failure();
    }
    return setup().network.start(setup().number, flight.transfer);
  }

  LogicalResult land(Operation* wait, const Flight& flight) {
    for (const View& view : flight.pinned) memory_.unpin(view);
    for (auto [view, tensor] : llvm::zip_equal(flight.lent, flight.transfer->taken)) {
      memory_.reclaim(view);
      if (failed(memory_.write(wait, view, tensor))) return failure();
    }
    return success();
  }

  LogicalResult execute(WaitOp op) {
    auto* found = flights_.find(instanceOf(op.getCompletion()));
    if (found == flights_.end()) return op.emitOpError("awaits a completion a second time");
    await(found->second.transfer, [this, op, flight = found->second] { return land(op, flight); });
    flights_.erase(found);
    return success();
  }

  LogicalResult execute(AllreduceOp op) {
    return start({op, Kind::Allreduce, op.getAxis(), op.getReduction()}, op.getView(),
                 op.getView());
  }

  LogicalResult execute(ReduceScatterOp op) {
    return start({op, Kind::ReduceScatter, op.getAxis(), op.getReduction()}, op.getWholes(),
                 op.getPieces());
  }

  LogicalResult execute(AllGatherOp op) {
    return start({op, Kind::AllGather, op.getAxis()}, op.getPieces(), op.getWholes());
  }

  LogicalResult execute(SendOp op) {
    return start({.op = op, .kind = Kind::Send, .axis = op.getAxis(), .peer = op.getPeer()},
                 op.getView(), {});
  }

  LogicalResult execute(ReceiveOp op) {
    return start({.op = op, .kind = Kind::Receive, .axis = op.getAxis(), .peer = op.getPeer()}, {},
                 op.getView());
  }

  LogicalResult execute(ReportFaultOp op) {
    FailureOr<HostTensor> code = memory_.read(op, at(op.getCode()));
    return failed(code) ? failure() : recordFault(op, code->integer(0), op.getChecks(), outcome_);
  }

  SymbolTableCollection symbols_;
  Memory memory_;
  DenseMap<Instance, View> views_;
  /// By completion.
  llvm::MapVector<Instance, Flight> flights_;
  /// The states and results, by the op that names each.
  std::vector<std::pair<Operation*, View>> callerBuffers_;
  RankOutcome outcome_;
};

}  // namespace

std::unique_ptr<Rank> makeExecRank(const RankSetup& setup) {
  return std::make_unique<ExecRank>(setup);
}

}  // namespace stepc::interpreter
