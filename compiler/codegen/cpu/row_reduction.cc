#include <optional>
#include <utility>

#include "compiler/codegen/cpu/emitters.h"
#include "compiler/codegen/cpu/row_shift.h"
#include "compiler/codegen/fold.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::codegen::cpu {
namespace {

using Kept = llvm::SmallVector<std::pair<mlir::Value, Memory>>;

/// Finds room for the values that the phases over one row should keep.
class Keeper {
 public:
  Keeper(const Function& function, Scope& row)
      : function_(function), row_(row), strides_(row.kernel().space.size(), 0) {
    int64_t size = 1;
    for (int axis : llvm::reverse(row.kernel().reducedAxes)) {
      strides_[axis] = std::exchange(size, size * row.kernel().space[axis]);
    }
  }

  Kept keep(const Phase& phase) {
    int64_t size = row_.kernel().rowSize();
    Kept kept;
    mlir::Value tooLarge;
    for (mlir::Value value : phase.worthKeeping) {
      mlir::Type type = arithmeticType(value.getType());
      int64_t bytes = size * elementBytes(type);
      if (bytes <= freeBytes_) {
        freeBytes_ -= bytes;
        values_.push_back(value);
        kept.emplace_back(value, Memory{row_.allocate(type, size), type, strides_});
      } else if (!tooLarge) {
        tooLarge = value;
      }
    }
    if (std::optional<Memory> result = tooLarge ? resultToHold(phase, tooLarge) : std::nullopt) {
      kept.emplace_back(tooLarge, std::move(*result));
    }
    return kept;
  }

 private:
  /// A row that is too long for scratch, as a vocabulary's is, can wait for the last phase in the
  /// memory of a result.
  std::optional<Memory> resultToHold(const Phase& phase, mlir::Value value) const {
    const Kernel& kernel = row_.kernel();
    const Phase& last = function_.analysis().phases().back();
    if (&phase + 1 != &last || kernel.shiftsRows()) return std::nullopt;
    Values atHand = values_;
    atHand.push_back(value);
    for (unsigned result : llvm::seq<unsigned>(kernel.results.size())) {
      Memory memory = row_.operand(kernel.operandOfResult(result));
      if (!kernel.isByRow(result) && memory.elementType == arithmeticType(value.getType()) &&
          !function_.analysis().readsUnder(last, result, atHand)) {
        return memory;
      }
    }
    return std::nullopt;
  }

  const Function& function_;
  Scope& row_;
  Shape strides_;
  int64_t freeBytes_ = kScratchBytes;
  Values values_;
};

void emitPhase(const Function& function, Scope& row, const Phase& phase, const Kept& kept) {
  const Kernel& kernel = function.kernel();
  int axis = kernel.reducedAxes.back();
  int64_t lanes = function.lanesFor(phase, axis);
  RowFolds folds(row, phase, lanes, lanes);
  // Later phases find their row in the cache and leave memory idle, so one fetches the next row.
  llvm::ArrayRef<Phase> phases = function.analysis().phases();
  bool prefetches = function.outgrowsCache() && phases.size() > 1 && &phase == &phases[1];
  auto emitPoints = [&](Scope& points) {
    folds.add(points);
    for (const auto& [value, memory] : kept) points.store(memory, points.valueOf(value));
    if (phase.storesPoints) points.storePointResults();
    if (prefetches) points.prefetch(kernel.keptAxes.back(), 1);
  };
  auto emitLine = [&](Scope& line) {
    if (kernel.shiftsRows()) {
      return forShiftedRow(function, line, phase, lanes, emitPoints, folds.partials());
    }
    forVectors(line, axis, wholeAxis(line, axis), lanes, emitPoints, folds.partials());
  };
  forAxes(row, llvm::ArrayRef(kernel.reducedAxes).drop_back(), emitLine, folds.partials());
  folds.finish([&](const Accumulator& accumulator, mlir::Value partial) {
    return accumulator.mergeLanes(row.builder(), partial);
  });
  for (const auto& [value, memory] : kept) row.reloadFrom(value, memory);
}

}  // namespace

void emitRowReduction(Function& function) {
  llvm::ArrayRef<int> axes = function.kernel().keptAxes;
  function.forItems(axes.drop_back(), axes.back(), 1, [&](Scope& scope, Range range) {
    forVectors(scope, axes.back(), range, 1, [&](Scope& row) {
      Keeper keeper(function, row);
      for (const Phase& phase : function.analysis().phases()) {
        emitPhase(function, row, phase, keeper.keep(phase));
      }
      row.storeRowResults();
    });
  });
}

}  // namespace stepc::codegen::cpu
