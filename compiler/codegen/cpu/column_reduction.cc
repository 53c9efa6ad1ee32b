#include <algorithm>
#include <utility>

#include "compiler/codegen/cpu/emitters.h"
#include "compiler/codegen/fold.h"
#include "llvm/ADT/bit.h"

namespace stepc::codegen::cpu {
namespace {

/// The columns of a work item, which no vector is wider than.
constexpr int64_t kItemColumns = 64;
/// Wide enough for memory to stream, and narrow enough for the accumulators to stay in the cache.
constexpr int64_t kStripColumns = 2048;
/// Rows that are not dense across the lanes are read again for each point, so must stay cached too.
constexpr int64_t kShortRowStripColumns = 64;
/// The hardware does not foresee the jump from the end of a narrow strip to its next row.
constexpr int64_t kRowsAhead = 4;

/// The widest strip whose accumulators and row values fit in scratch.
int64_t stripWidth(const Function& function) {
  const Kernel& kernel = function.kernel();
  int64_t slots = 1;
  for (const Phase& phase : function.analysis().phases()) {
    slots += std::ssize(phase.folds) + std::ssize(phase.rowValues);
  }
  int64_t fitting = llvm::bit_floor<uint64_t>(kScratchBytes / (slots * sizeof(double)));
  bool isDense = kernel.keptAxes.back() == kernel.lastAxis();
  return std::min(fitting, isDense ? kStripColumns : kShortRowStripColumns);
}

/// Goes down neighbouring columns together, a phase at a time. A column is what the body calls a
/// row, and its points are combined in order, however wide the strip is.
class Strip {
 public:
  Strip(const Function& function, Scope& scope, Range columns)
      : function_(function),
        scope_(scope),
        columns_(columns),
        axis_(function.kernel().keptAxes.back()) {}

  void emit() {
    for (const Phase& phase : function_.analysis().phases()) {
      prepare(phase);
      accumulate(phase);
    }
    forColumns([](Scope& columns) { columns.storeRowResults(); });
  }

 private:
  struct Fold {
    train::FoldOp op;
    Accumulator accumulator;
    Memory partials;
  };

  Memory allocate(mlir::Type type) {
    Memory memory{scope_.allocate(type, stripWidth(function_)), type,
                  Shape(function_.kernel().space.size(), 0)};
    memory.strides[axis_] = 1;
    return scope_.shifted(memory, scope_.builder().times(columns_.begin, -1));
  }

  /// Outside the phases, where the folds so far are finished.
  void forColumns(Iteration body) {
    forVectors(scope_, axis_, columns_, function_.registerLanes(), [&](Scope& columns) {
      for (Fold& fold : folds_) {
        mlir::Value partial = columns.load(fold.partials);
        columns.define(fold.op, fold.accumulator.finish(columns.builder(), partial));
      }
      body(columns);
    });
  }

  /// Starts the phase's folds, and computes once what all the points of a column share.
  void prepare(const Phase& phase) {
    llvm::SmallVector<std::pair<mlir::Value, Memory>> shared;
    for (mlir::Value value : phase.rowValues) {
      if (!function_.analysis().variesAlong(value, axis_)) continue;
      shared.emplace_back(value, allocate(arithmeticType(value.getType())));
    }
    llvm::SmallVector<Fold, 2> started;
    for (train::FoldOp fold : phase.folds) {
      Accumulator accumulator(fold, function_.kernel().rowSize());
      started.push_back({fold, accumulator, allocate(accumulator.elementType())});
    }
    forColumns([&](Scope& columns) {
      for (const auto& [value, memory] : shared) columns.store(memory, columns.valueOf(value));
      for (const Fold& fold : started) {
        columns.store(fold.partials, fold.accumulator.start(columns.builder(), columns.lanes()));
      }
    });
    for (const auto& [value, memory] : shared) scope_.reloadFrom(value, memory);
    llvm::append_range(folds_, started);
  }

  void accumulate(const Phase& phase) {
    auto emitPoints = [&](Scope& points) {
      for (Fold& fold : llvm::MutableArrayRef(folds_).take_back(phase.folds.size())) {
        mlir::Value next = points.valueOf(fold.op.getInput());
        points.store(fold.partials,
                     fold.accumulator.add(points.builder(), points.load(fold.partials), next));
      }
      if (phase.storesPoints) points.storePointResults();
      if (function_.outgrowsCache())
        points.prefetch(function_.kernel().reducedAxes.back(), kRowsAhead);
    };
    int64_t lanes = std::min(function_.lanesFor(phase, axis_), kItemColumns);
    forAxes(scope_, function_.kernel().reducedAxes,
            [&](Scope& line) { forVectors(line, axis_, columns_, lanes, emitPoints); });
  }

  const Function& function_;
  Scope& scope_;
  Range columns_;
  int axis_;
  llvm::SmallVector<Fold, 2> folds_;
};

}  // namespace

bool suitsColumnReduction(const Function& function) {
  const Kernel& kernel = function.kernel();
  if (kernel.shiftsRows() || stripWidth(function) < kItemColumns) return false;
  int axis = kernel.keptAxes.back();
  bool rowsAreShort =
      kernel.rowSize() < function.registerLanes() && kernel.space[axis] >= function.registerLanes();
  return axis == kernel.lastAxis() || rowsAreShort;
}

void emitColumnReduction(Function& function) {
  llvm::ArrayRef<int> axes = function.kernel().keptAxes;
  function.forItems(axes.drop_back(), axes.back(), kItemColumns, [&](Scope& scope, Range range) {
    forStrips(scope, range, stripWidth(function),
              [&](Scope& inner, Range columns) { Strip(function, inner, columns).emit(); });
  });
}

}  // namespace stepc::codegen::cpu
