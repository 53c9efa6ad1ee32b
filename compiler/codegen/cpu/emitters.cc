#include "compiler/codegen/cpu/emitters.h"

#include <algorithm>

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/bit.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace stepc::codegen::cpu {
namespace {

namespace arith = mlir::arith;
namespace LLVM = mlir::LLVM;

int64_t registerLanesOf(const CpuTarget& target) {
  return target.has("avx512f") ? 16 : target.has("avx") ? 8 : 4;
}

int64_t bytesTouched(const Kernel& kernel) {
  int64_t bytes = 0;
  for (const Operand& operand : kernel.operands) {
    bytes += kernel.footprint(operand) * elementBytes(operand.elementType);
  }
  return bytes;
}

int64_t estimateNanoseconds(const Function& function) {
  constexpr double kInstructionsPerNanosecond = 5;
  constexpr double kBytesPerNanosecond = 50;
  const Kernel& kernel = function.kernel();
  double cost = 1;
  for (const Phase& phase : function.analysis().phases()) cost += phase.cost;
  double vectors = static_cast<double>(elementCount(kernel.space)) / function.registerLanes();
  return 1 + static_cast<int64_t>(vectors * cost / kInstructionsPerNanosecond +
                                  bytesTouched(kernel) / kBytesPerNanosecond);
}

void emitLoops(Function& function) {
  const Kernel& kernel = function.kernel();
  if (elementCount(kernel.space) == 0) return;
  if (kernel.scatter) return emitScatter(function);
  if (kernel.results.empty() && kernel.peaks.empty()) return;

  if (kernel.reducedAxes.empty()) return emitElementwise(function);
  if (suitsColumnReduction(function)) return emitColumnReduction(function);
  emitRowReduction(function);
}

}  // namespace

Function::Function(Scope& entry, Range items, int64_t registerLanes)
    : entry_(entry), analysis_(entry.kernel()), items_(items), registerLanes_(registerLanes) {}

bool Function::outgrowsCache() const { return bytesTouched(kernel()) > (1 << 20); }

int64_t Function::lanesFor(const Phase& phase, int axis) const {
  constexpr int64_t kCheap = 24;
  int64_t extent = kernel().space[axis];
  bool isStrided = llvm::any_of(kernel().operands,
                                [&](const Operand& operand) { return operand.strides[axis] > 1; });
  int64_t registers = 2;
  if (phase.cost <= kCheap && !phase.folds.empty()) registers = 4;
  if (phase.cost > kDear || isStrided) registers = 1;
  while (registers > 1 && registers * registerLanes_ > extent) registers /= 2;
  return std::min<int64_t>(registers * registerLanes_, llvm::bit_ceil<uint64_t>(extent));
}

void Function::forItems(llvm::ArrayRef<int> outer, int axis, int64_t tile,
                        llvm::function_ref<void(Scope&, Range)> body) {
  Builder& builder = entry_.builder();
  int64_t extent = kernel().space[axis];
  int64_t tiles = llvm::divideCeilSigned(extent, tile);
  itemCount_ = tiles;
  for (int outerAxis : outer) itemCount_ *= kernel().space[outerAxis];

  // A line is all the items at one point of the outer axes.
  mlir::Value lineItems = builder.index(tiles);
  Range lines = {builder.createOrFold<arith::DivUIOp>(items_.begin, lineItems),
                 builder.createOrFold<arith::DivUIOp>(
                     builder.plus(items_.end, builder.index(tiles - 1)), lineItems)};
  forRange(entry_, lines, builder.index(1), [&](Scope& inner, mlir::Value line) {
    Builder& here = inner.builder();
    inner.fixNumbered(outer, line);
    Range whole = wholeAxis(inner, axis);
    if (tiles == 1) return body(inner, whole);
    auto coordinateOf = [&](mlir::Value item) {
      return here.times(here.create<arith::SubIOp>(item, here.times(line, tiles)), tile);
    };
    body(inner, {here.create<arith::MaxSIOp>(coordinateOf(items_.begin), whole.begin),
                 here.atMost(coordinateOf(items_.end), whole.end)});
  });
}

void forStrips(Scope& scope, Range range, int64_t width,
               llvm::function_ref<void(Scope&, Range)> body) {
  mlir::Value step = scope.builder().index(width);
  forRange(scope, range, step, [&](Scope& inner, mlir::Value first) {
    Builder& builder = inner.builder();
    body(inner, {first, builder.atMost(builder.plus(first, step), range.end)});
  });
}

CpuKernel emitKernel(const Kernel& kernel, const CpuTarget& target, mlir::ModuleOp module) {
  Builder builder(kernel.location, module.getContext());
  builder.setInsertionPointToEnd(module.getBody());
  mlir::Type pointer = builder.getType<LLVM::LLVMPointerType>();
  mlir::Type i64 = builder.getI64Type();
  mlir::Block* entry = builder
                           .create<mlir::func::FuncOp>(
                               kernel.symbol, builder.getFunctionType({pointer, i64, i64}, {}))
                           .addEntryBlock();
  builder.setInsertionPointToEnd(entry);
  Values pointers;
  for (int number : llvm::seq<int>(kernel.operands.size())) {
    mlir::Value slot = builder.create<LLVM::GEPOp>(pointer, pointer, entry->getArgument(0),
                                                   llvm::ArrayRef<LLVM::GEPArg>{number});
    pointers.push_back(builder.create<LLVM::LoadOp>(pointer, slot));
  }

  Scope scope(kernel, builder, pointers);
  Function function(scope, {entry->getArgument(1), entry->getArgument(2)}, registerLanesOf(target));
  emitLoops(function);
  builder.create<mlir::func::ReturnOp>();
  return {kernel.symbol, function.itemCount(), estimateNanoseconds(function)};
}

}  // namespace stepc::codegen::cpu
