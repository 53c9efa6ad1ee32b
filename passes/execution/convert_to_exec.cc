#include "dialects/train/collective_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/layer_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"
#include "passes/execution/attention.h"
#include "passes/execution/kernel_table.h"
#include "passes/execution/passes.h"
#include "passes/execution/products.h"
#include "passes/execution/program_builder.h"
#include "passes/fusion/decompose.h"
#include "passes/fusion/kernel_formation.h"

namespace stepc {

#define GEN_PASS_DEF_CONVERTTOEXECPASS
#include "passes/execution/passes.h.inc"

using namespace mlir;
using exec::Place;

namespace {

bool communicates(Operation& op) {
  using namespace train;
  if (auto loop = dyn_cast<MicroBatchesOp>(op)) return llvm::any_of(*loop.getBody(), communicates);
  return isa<AllGatherOp, AllreduceOp, ReceiveOp, ReduceScatterOp, SendOp>(op);
}

/// Converts the ops of one step, in order, with one overload of `convert` for each primitive.
class StepConverter {
 public:
  StepConverter(train::StepOp step, exec::ProgramOp program, KernelTable& kernels)
      : program_(program), kernels_(kernels), builder_(program) {
    for (BlockArgument input : step.getBody()->getArguments()) {
      builder_.bind(input, program.getBody()->addArgument(
                               ProgramBuilder::viewTypeOf(input.getType()), input.getLoc()));
    }
  }

  /// A `train.send` never blocks, so its wait must not hold back any communication of its block.
  LogicalResult convert(Block& block) {
    auto remaining = llvm::count_if(block, communicates);
    llvm::SaveAndRestore outerSends(sends_, {});
    for (Operation& op : block) {
      builder_.setLoc(op.getLoc());
      if (failed(convertAny(op))) return failure();
      if (!communicates(op) || --remaining > 0) continue;
      for (exec::SendOp send : sends_) builder_.create<exec::WaitOp>(send)->setLoc(send.getLoc());
    }
    return success();
  }

 private:
  LogicalResult convertAny(Operation& op) {
    using namespace train;
    return TypeSwitch<Operation*, LogicalResult>(&op)
        .Case<ActivatedMatmulOp, AllGatherOp, AllreduceOp, AttentionGradOp, AttentionOp,
              AxisIndexOp, CoalesceTensorOp, CommitOp, ConcatOp, ConstantOp, KernelOp, MatmulOp,
              MicroBatchOp, ReadOp, ReceiveOp, ReduceScatterOp, ReportFaultOp, ReturnOp,
              ScaledMatmulOp, ScatterOp, SendOp, ShardOp, TurnOp, Viewing, YieldOp>(
            [&](auto primitive) {
              convert(primitive);
              return success();
            })
        .Case([&](MicroBatchesOp loop) { return convert(loop); })
        .Default([](Operation* other) {
          return other->emitOpError(
              "cannot be executed; `expand-minimize` and `autodiff` must run first");
        });
  }

  Value viewOf(Value tensor) { return builder_.view(builder_.placeOf(tensor)); }
  Value denseViewOf(Value tensor) { return builder_.view(builder_.densePlaceOf(tensor)); }
  static exec::ViewType viewTypeOf(Value tensor) {
    return ProgramBuilder::viewTypeOf(tensor.getType());
  }

  SmallVector<Value> denseViewsOf(ValueRange tensors) {
    return llvm::map_to_vector(tensors, [&](Value tensor) { return denseViewOf(tensor); });
  }

  SmallVector<Value> allocate(ValueRange tensors) {
    return llvm::map_to_vector(tensors,
                               [&](Value tensor) { return builder_.allocate(tensor).buffer; });
  }

  template <typename Op, typename... Arguments>
  Op start(const Arguments&... arguments) {
    return builder_.create<Op>(builder_.getType<exec::CompletionType>(), arguments...);
  }

  /// Starts a transfer, and awaits it at once.
  template <typename Op, typename... Arguments>
  void transfer(const Arguments&... arguments) {
    builder_.create<exec::WaitOp>(start<Op>(arguments...));
  }

  void convert(train::ReadOp op) {
    builder_.bind(op, builder_.state(op.getStateAttr(), op.getType()));
  }

  void convert(train::CommitOp op) { commits_.push_back(op); }

  void convert(train::ReturnOp op) {
    for (auto [index, value] : llvm::enumerate(op.getValues())) {
      builder_.setLoc(value.getLoc());
      Value result = builder_.create<exec::ResultOp>(viewTypeOf(value), index);
      builder_.copy(builder_.placeOf(value), exec::placeOf(result));
    }
    SmallVector<Place> values;
    SmallVector<Place> states;
    for (train::CommitOp commit : commits_) {
      values.push_back(builder_.placeOf(commit.getValue()));
      states.push_back(builder_.state(commit.getStateAttr(), commit.getValue().getType()));
    }
    builder_.setLoc(op.getLoc());
    builder_.copyAll(values, states);
  }

  void convert(train::ReportFaultOp op) {
    builder_.create<exec::ReportFaultOp>(viewOf(op.getCode()), op.getChecks());
  }

  void convert(train::ConstantOp op) {
    auto elements = cast<DenseElementsAttr>(op.getValue());
    if (elements.isSplat() && !elements.empty()) {
      elements = elements.resizeSplat(elements.getType().clone(ArrayRef<int64_t>()));
    }
    Value buffer =
        builder_.create<exec::ConstantOp>(ProgramBuilder::viewTypeOf(elements.getType()), elements);
    builder_.bind(op, exec::placeOf(buffer).broadcastTo(shapeOf(op)));
  }

  void convert(train::AxisIndexOp op) {
    builder_.bind(op, builder_.create<exec::AxisIndexOp>(viewTypeOf(op), op.getAxis()));
  }

  void convert(train::Viewing op) {
    builder_.bind(op->getResult(0), builder_.placeThrough(op.getLayout(), op->getOperand(0)));
    // A product will need this copy, and may be in a loop that the transpose is not in.
    if (isa<train::TransposeOp>(op) && isFp8(op->getResult(0).getType())) {
      builder_.densePlaceOf(op->getResult(0));
    }
  }

  /// A peak is raised in place, so its initial input is replaced by a copy in the peak's buffer.
  Value raiseCopyOf(Value& initial, Value peak) {
    Place source = exec::placeOf(initial);
    Place copy = builder_.allocate(peak);
    builder_.copy({source.buffer, Layout::dense(shapeOf(peak), source.layout.offset())}, copy);
    auto repeatedOver = [&](ArrayRef<int64_t> shape) {
      return builder_.view({copy.buffer, Layout::dense({}).broadcastTo(shape)});
    };
    initial = repeatedOver(source.layout.shape());
    return repeatedOver(Shape(source.layout.rank(), 1));
  }

  void convert(train::KernelOp op) {
    SmallVector<Value> inputs;
    for (auto [input, layout] : llvm::zip(op.getInputs(), train::inputLayouts(op))) {
      inputs.push_back(builder_.view(builder_.placeThrough(layout, input)));
    }
    SmallVector<Value> outputs;
    for (OpResult output : op.getOutputs()) {
      if (std::optional<unsigned> initial = train::viewOf(op).initialOf(output.getResultNumber())) {
        outputs.push_back(raiseCopyOf(inputs[*initial], output));
        continue;
      }
      bool byRow = elementCount(output) != elementCount(op.getSpace());
      Shape shape = byRow ? train::viewOf(op).rowShape() : Shape(op.getSpace());
      outputs.push_back(builder_.view({builder_.allocate(output).buffer, Layout::dense(shape)}));
    }
    builder_.create<exec::LaunchOp>(kernels_.define(op, program_), inputs, outputs,
                                    op.getGroupAttr());
  }

  void convert(train::AttentionOp op) { convertAttention(builder_, op); }
  void convert(train::AttentionGradOp op) { convertAttention(builder_, op); }
  void convert(train::MatmulOp op) { convertProduct(builder_, op); }
  void convert(train::ScaledMatmulOp op) { convertProduct(builder_, op); }
  void convert(train::ActivatedMatmulOp op) { convertProduct(builder_, op); }

  void convert(train::ScatterOp op) {
    Place target = builder_.duplicate(builder_.placeOf(op.getInput()));
    builder_.bind(op, target);
    Value indices =
        builder_.view(builder_.placeOf(op.getIndices()).broadcastTo(shapeOf(op.getUpdates())));
    builder_.create<exec::ScatterOp>(op.getMode(), target.buffer, indices, viewOf(op.getUpdates()),
                                     op.getAxis());
  }

  void convert(train::ConcatOp op) {
    Place whole = builder_.allocate(op);
    int64_t start = 0;
    for (Value input : op.getInputs()) {
      int64_t extent = shapeOf(input)[op.getAxis()];
      builder_.copy(builder_.placeOf(input),
                    {whole.buffer, whole.layout.sliced(op.getAxis(), start, extent)});
      start += extent;
    }
  }

  void convert(train::CoalesceTensorOp op) {
    SmallVector<int64_t> sizes;
    SmallVector<Value> inputs;
    for (Value input : op.getInputs()) {
      sizes.push_back(elementCount(input));
      inputs.push_back(denseViewOf(input));
    }
    builder_.bind(op, builder_.create<exec::CoalesceTensorOp>(viewTypeOf(op), op.getOffsets(),
                                                              sizes, inputs, /*offset=*/nullptr));
  }

  void convert(train::AllreduceOp op) {
    Value input = op.getInput();
    Place place = builder_.placeOf(input);
    bool isOwnBucket = input.hasOneUse() && input.getDefiningOp<train::CoalesceTensorOp>();
    if (!isOwnBucket) place = builder_.duplicate(place);
    builder_.bind(op, place);
    transfer<exec::AllreduceOp>(op.getReduction(), place.buffer, op.getAxis());
  }

  void convert(train::ReduceScatterOp op) {
    SmallVector<Value> wholes = denseViewsOf(op.getWholes());
    transfer<exec::ReduceScatterOp>(op.getReduction(), wholes, allocate(op.getPieces()),
                                    op.getAxis());
  }

  void convert(train::AllGatherOp op) {
    SmallVector<Value> pieces = denseViewsOf(op.getPieces());
    transfer<exec::AllGatherOp>(pieces, allocate(op.getWholes()), op.getAxis());
  }

  void convert(train::ShardOp op) {
    Value whole = denseViewOf(op.getWhole());
    builder_.create<exec::ShardOp>(whole, builder_.allocate(op).buffer, op.getAxis());
  }

  void convert(train::SendOp op) {
    sends_.push_back(start<exec::SendOp>(denseViewOf(op.getInput()), op.getPeer(), op.getAxis()));
  }

  void convert(train::ReceiveOp op) {
    transfer<exec::ReceiveOp>(builder_.allocate(op).buffer, op.getPeer(), op.getAxis());
  }

  void convert(train::TurnOp) { builder_.create<exec::TurnOp>(); }

  /// The loop's results are in the buffers that carry its values and collect its pieces.
  LogicalResult convert(train::MicroBatchesOp op) {
    for (Value result : op.getResults()) builder_.allocate(result);
    for (auto [initial, carried, result] :
         llvm::zip(op.getInitial(), op.getBody()->getArguments(), op.getResults())) {
      builder_.copy(builder_.placeOf(initial), builder_.placeOf(result));
      builder_.bind(carried, builder_.placeOf(result));
    }
    for (auto piece : op.getOps<train::MicroBatchOp>()) builder_.densePlaceOf(piece.getInput());
    auto loop = builder_.create<exec::MicroBatchesOp>(op.getCount(), /*ahead=*/nullptr);
    OpBuilder::InsertionGuard guard(builder_);
    builder_.createBlock(&loop.getRegion());
    return convert(*op.getBody());
  }

  Value pieceOf(Value whole, Value likePiece) {
    return builder_.create<exec::MicroBatchOp>(viewTypeOf(likePiece), denseViewOf(whole));
  }

  void convert(train::MicroBatchOp op) { builder_.bind(op, pieceOf(op.getInput(), op)); }

  void convert(train::YieldOp op) {
    Operation* loop = op->getParentOp();
    SmallVector<Place> values;
    SmallVector<Place> destinations;
    for (auto [value, result] : llvm::zip(op.getValues(), loop->getResults())) {
      bool isCarried = result.getResultNumber() < loop->getNumOperands();
      values.push_back(builder_.placeOf(value));
      destinations.push_back(isCarried ? builder_.placeOf(result)
                                       : exec::placeOf(pieceOf(result, value)));
    }
    builder_.copyAll(values, destinations);
  }

  exec::ProgramOp program_;
  KernelTable& kernels_;
  ProgramBuilder builder_;
  SmallVector<train::CommitOp> commits_;
  /// Those of the block that is being converted.
  SmallVector<exec::SendOp> sends_;
};

struct ConvertToExecPass : impl::ConvertToExecPassBase<ConvertToExecPass> {
  void runOnOperation() override {
    KernelTable kernels(getOperation());
    for (auto step : llvm::make_early_inc_range(getOperation().getOps<train::StepOp>())) {
      decompose(step);
      formKernels(step, Fusion::None);
      auto program = OpBuilder(step).create<exec::ProgramOp>(
          step.getLoc(), step.getSymNameAttr(), step.getInputNames(), step.getStageAttr(),
          /*arena_bytes=*/nullptr);
      program.getRegion().emplaceBlock();
      if (failed(StepConverter(step, program, kernels).convert(*step.getBody()))) {
        program.erase();
        return signalPassFailure();
      }
      step.erase();
    }
  }
};

}  // namespace
}  // namespace stepc
