#include "compiler/codegen/gpu/emitters.h"

#include "compiler/codegen/analysis.h"
#include "compiler/codegen/fold.h"
#include "compiler/codegen/loops.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace stepc::codegen::gpu {
namespace {

namespace arith = mlir::arith;

constexpr int kWarpSize = 32;

/// A thread's number among all those of the launch, and how many there are.
struct Thread {
  mlir::Value number;
  mlir::Value count;
};

template <typename Op>
mlir::Value alongX(Builder& builder) {
  return builder.create<arith::IndexCastUIOp>(builder.getI64Type(),
                                              builder.create<Op>(mlir::gpu::Dimension::x));
}

Thread thisThread(Builder& builder) {
  mlir::Value blockSize = alongX<mlir::gpu::BlockDimOp>(builder);
  mlir::Value first =
      builder.create<arith::MulIOp>(alongX<mlir::gpu::BlockIdOp>(builder), blockSize);
  mlir::Value count =
      builder.create<arith::MulIOp>(alongX<mlir::gpu::GridDimOp>(builder), blockSize);
  return {builder.plus(first, alongX<mlir::gpu::ThreadIdOp>(builder)), count};
}

/// The value of the lane whose number differs in the bits of `mask`. A shuffle moves 32 bits.
mlir::Value exchange(Builder& builder, mlir::Value value, int mask) {
  mlir::Type type = value.getType();
  mlir::Type i32 = builder.getI32Type();
  mlir::Type i64 = builder.getI64Type();
  auto shuffle = [&](mlir::Value word) {
    return builder.create<mlir::gpu::ShuffleOp>(word, mask, kWarpSize, mlir::gpu::ShuffleMode::XOR)
        .getShuffleResult();
  };
  if (type.isF32()) return shuffle(value);
  if (type.getIntOrFloatBitWidth() <= 32) {
    return builder.resize(shuffle(builder.resize(value, i32)), type);
  }
  mlir::Value bits = builder.bitcast(value, i64);
  mlir::Value result = builder.index(0);
  for (int shift : {0, 32}) {
    mlir::Value word =
        builder.resize(builder.create<arith::ShRUIOp>(bits, builder.index(shift)), i32);
    mlir::Value moved = builder.create<arith::ExtUIOp>(i64, shuffle(word));
    result = builder.plus(result, builder.create<arith::ShLIOp>(moved, builder.index(shift)));
  }
  return builder.bitcast(result, type);
}

/// Neighbouring threads take neighbouring points, which coalesces the largest operand's accesses.
void emitElementwise(Scope& entry, Thread thread) {
  const Kernel& kernel = entry.kernel();
  Range points = {thread.number, entry.builder().index(kernel.rowCount())};
  forRange(entry, points, thread.count, [&](Scope& point, mlir::Value number) {
    point.fixNumbered(kernel.keptAxes, number);
    point.storePointResults();
  });
}

void emitPhase(Scope& row, const Phase& phase, mlir::Value lane) {
  const Kernel& kernel = row.kernel();
  Builder& builder = row.builder();
  RowFolds folds(row, phase, 1, kWarpSize);
  auto emitPoint = [&](Scope& point, mlir::Value number) {
    point.fixNumbered(kernel.reducedAxes, number);
    folds.add(point);
    if (phase.storesPoints) point.storePointResults();
  };
  Range points = {lane, builder.index(kernel.rowSize())};
  forRange(row, points, builder.index(kWarpSize), emitPoint, folds.partials());
  // A butterfly leaves the same bits in every lane.
  folds.finish([&](const Accumulator& accumulator, mlir::Value partial) {
    for (int mask = kWarpSize / 2; mask > 0; mask /= 2) {
      partial = accumulator.add(builder, partial, exchange(builder, partial, mask));
    }
    return partial;
  });
}

/// A warp takes a row, so the order of a fold does not depend on the launch's shape.
void emitRowReduction(Scope& entry, Thread thread) {
  const Kernel& kernel = entry.kernel();
  Builder& builder = entry.builder();
  Analysis analysis(kernel);
  mlir::Value warpSize = builder.index(kWarpSize);
  mlir::Value lane = builder.create<arith::RemUIOp>(thread.number, warpSize);
  mlir::Value isFirst =
      builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, lane, builder.index(0));
  mlir::Value warp = builder.create<arith::DivUIOp>(thread.number, warpSize);
  mlir::Value warps = builder.create<arith::DivUIOp>(thread.count, warpSize);
  forRange(entry, {warp, builder.index(kernel.rowCount())}, warps,
           [&](Scope& row, mlir::Value number) {
             row.fixNumbered(kernel.keptAxes, number);
             for (const Phase& phase : analysis.phases()) emitPhase(row, phase, lane);
             // Every lane must have read an input before the first overwrites it.
             row.builder().create<mlir::NVVM::SyncWarpOp>(
                 row.builder().integer(builder.getI32Type(), -1));
             onlyIf(row, isFirst, [](Scope& first) { first.storeRowResults(); });
           });
}

}  // namespace

llvm::LogicalResult emitKernel(const Kernel& kernel, mlir::gpu::GPUModuleOp module) {
  if (kernel.scatter)
    return mlir::emitError(kernel.location, "a scatter cannot be compiled to PTX");
  Builder builder(kernel.location, module.getContext());
  builder.setInsertionPointToEnd(module.getBody());
  llvm::SmallVector<mlir::Type> parameters(kernel.operands.size(),
                                           builder.getType<mlir::LLVM::LLVMPointerType>());
  auto function =
      builder.create<mlir::gpu::GPUFuncOp>(kernel.symbol, builder.getFunctionType(parameters, {}));
  function->setAttr(mlir::gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());
  builder.setInsertionPointToEnd(&function.front());

  Values pointers(function.getArguments());
  Scope entry(kernel, builder, pointers);
  if (kernel.rowCount() > 0) {
    (kernel.reducedAxes.empty() ? emitElementwise : emitRowReduction)(entry, thisThread(builder));
  }
  builder.create<mlir::gpu::ReturnOp>();
  return llvm::success();
}

}  // namespace stepc::codegen::gpu
