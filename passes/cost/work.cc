#include "passes/cost/work.h"

#include "dialects/exec/access.h"
#include "dialects/exec/attention_ops.h"
#include "dialects/train/attention_ops.h"
#include "dialects/train/fp8_ops.h"
#include "dialects/train/image_ops.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/layer_ops.h"
#include "dialects/train/product_ops.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stepc {

using namespace mlir;

namespace {

double productFlops(Value lhs, Value result) {
  return 2.0 * static_cast<double>(elementCount(result)) * static_cast<double>(shapeOf(lhs).back());
}

/// Each element of the convolved image takes a whole filter.
double convolutionFlops(Value convolved, Value weight) {
  return 2.0 * static_cast<double>(elementCount(convolved)) *
         static_cast<double>(elementCount(shapeOf(weight).drop_front()));
}

/// One of attention's products, of which forward has two and backward four.
template <typename Op>
double attentionProductFlops(Op op) {
  ArrayRef<int64_t> keys = shapeOf(op.getKey());
  double share = op.getCausal() ? 0.5 : 1;
  return 2 * share * static_cast<double>(elementCount(op.getQuery())) *
         static_cast<double>(keys[keys.size() - 2]);
}

double additionsPerPoint(Block& body) {
  double additions = 0;
  for (Operation& op : body) {
    if (auto pointwise = dyn_cast<train::Pointwise>(op)) additions += pointwise.getCost();
  }
  return additions;
}

/// A broadcast element is fetched once.
double distinctBytes(const exec::Place& place) {
  int64_t elements = std::min(place.layout.size(), place.layout.end() - place.layout.offset());
  return static_cast<double>(elements * elementBytes(place.buffer.getType()));
}

}  // namespace

Work estimateTensorWork(Operation* op) {
  if (isa<train::Viewing>(op) || op->getNumOperands() == 0 || op->getNumRegions() != 0) return {};
  // Most pointwise results will never reach memory.
  if (auto pointwise = dyn_cast<train::Pointwise>(op)) {
    return {.flops = kFlopsPerAddition * pointwise.getCost() *
                     static_cast<double>(elementCount(op->getResult(0)))};
  }
  // Of their table these touch only what they pick.
  if (isa<train::EmbeddingOp, train::GatherOp>(op)) {
    return {.bytes = 2 * static_cast<double>(byteCount(op->getResult(0)))};
  }
  Work work;
  for (Value operand : op->getOperands()) work.bytes += static_cast<double>(byteCount(operand));
  for (Value result : op->getResults()) work.bytes += static_cast<double>(byteCount(result));
  work.flops =
      TypeSwitch<Operation*, double>(op)
          .Case<train::MatmulOp, train::LinearOp, train::ScaledMatmulOp, train::ActivatedMatmulOp,
                train::Fp8LinearOp>([](Operation* product) {
            return productFlops(product->getOperand(0), product->getResult(0));
          })
          .Case([](train::ConvolutionOp op) { return convolutionFlops(op, op.getWeight()); })
          .Case([](train::TransposedConvolutionOp op) {
            return convolutionFlops(op.getInput(), op.getWeight());
          })
          .Case([](train::AttentionOp op) { return 2 * attentionProductFlops(op); })
          .Case([](train::AttentionGradOp op) { return 4 * attentionProductFlops(op); })
          .Default(0.0);
  return work;
}

Work estimateCommandWork(Operation* op, SymbolTableCollection& symbols) {
  Work work;
  if (auto loop = dyn_cast<exec::MicroBatchesOp>(op)) {
    for (Operation& command : *loop.getBody()) work += estimateCommandWork(&command, symbols);
    auto count = static_cast<double>(loop.getCount());
    return {work.flops * count, work.bytes * count};
  }
  if (auto group = dyn_cast<exec::GroupOp>(op)) {
    for (Operation& launch : *group.getBody()) work += estimateCommandWork(&launch, symbols);
    return work;
  }
  if (isa<exec::Transfer, exec::WaitOp>(op)) return work;
  if (auto scatter = dyn_cast<exec::ScatterOp>(op)) {
    return {.bytes = 3 * distinctBytes(exec::placeOf(scatter.getUpdates()))};
  }
  for (const exec::Access& access : exec::accessesOf(op)) work.bytes += distinctBytes(access.place);
  if (auto matmul = dyn_cast<exec::MatmulOp>(op)) {
    work.flops = productFlops(matmul.getLhs(), matmul.getOut());
  } else if (auto attention = dyn_cast<exec::AttentionOp>(op)) {
    work.flops = 2 * attentionProductFlops(attention);
  } else if (auto gradient = dyn_cast<exec::AttentionGradOp>(op)) {
    // It also finds the scores again.
    work.flops = 5 * attentionProductFlops(gradient);
  } else if (auto launch = dyn_cast<exec::LaunchOp>(op)) {
    auto kernel = symbols.lookupNearestSymbolFrom<exec::KernelOp>(op, launch.getKernelAttr());
    work.flops = kFlopsPerAddition * additionsPerPoint(*kernel.getBody()) *
                 static_cast<double>(elementCount(kernel.getSpace()));
  }
  return work;
}

}  // namespace stepc
