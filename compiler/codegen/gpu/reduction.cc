#include <algorithm>
#include <optional>

#include "compiler/codegen/analysis.h"
#include "compiler/codegen/fold.h"
#include "compiler/codegen/gpu/emitters.h"
#include "compiler/codegen/loops.h"
#include "llvm/ADT/bit.h"

namespace stepc::codegen::gpu {
namespace {

using Cut = Pieces::Cut;

int64_t powerOfTwoFor(int64_t count) {
  return static_cast<int64_t>(llvm::bit_ceil<uint64_t>(count));
}

/// A team of threads shares each row. If the densest axis is reduced, the lanes run along the row
/// and a team's members are neighbours. If it is kept, each lane has a row of its own, and the
/// members lie far enough apart for the threads between them to fill a sector.
struct Plan {
  explicit Plan(const Work& work);

  void planRows();
  void planColumns();

  Work work;
  bool byColumns;
  Pieces rows;
  Pieces points;
  Team team;
  int64_t threads = 0;
  /// The most vectors that a thread keeps in registers through all the phases.
  int64_t mostKept = 0;
  /// Of a row that is longer, and is read again in each phase, those that it takes at once.
  int64_t unrolled = 0;
  /// A larger block leaves each thread fewer registers.
  int64_t mostThreads = kUsualThreads;
};

/// The lanes run along the densest axis. A row that is shifted must be stored in rising order,
/// which edges would upset.
Pieces cut(const Work& work, const Axes& axes, Cut widest) {
  bool hasLanes = axes.back() == work.kernel->lastAxis() && !work.kernel->shiftsRows();
  return {work, axes, hasLanes ? widest : Cut::Points};
}

Plan::Plan(const Work& work)
    : work(work),
      byColumns(work.kernel->keptAxes.back() == work.kernel->lastAxis()),
      rows(cut(work, work.kernel->keptAxes, Cut::Vectors)),
      points(cut(work, work.kernel->reducedAxes, Cut::VectorsAndEdges)) {
  constexpr int64_t kRegistersForPoints = 64;
  int64_t inputs = std::max<int64_t>(work.streamedInputs(), 1);
  int64_t lanes = rows.lanes() * points.lanes();
  bool isDear = costOf(*work.kernel) > kDear;
  mostKept = std::clamp<int64_t>(kRegistersForPoints / (lanes * std::max<int64_t>(inputs, 2)), 1,
                                 isDear ? 2 : 8);
  unrolled = std::clamp<int64_t>(kRegistersForPoints / (2 * lanes * inputs), 1, isDear ? 1 : 4);
  // Positions take registers too, as in a loss that looks for its label.
  bool isLean = inputs == 1 && work.kernel->positions.empty();
  if (!work.isGrouped && !isDear && inputs <= 4) mostThreads *= isLean ? 4 : 2;
  byColumns ? planColumns() : planRows();
}

void Plan::planRows() {
  int64_t vectors = points.vectorCount();
  int64_t toKeep = llvm::divideCeilSigned(vectors, mostKept);
  int64_t toFill = llvm::divideCeilSigned(kThreadsToFill, rows.vectorCount());
  team.count = powerOfTwoFor(std::min(std::max({kWarpSize, toKeep, toFill}), vectors));
  // Few large blocks at a time leave a long row in the cache for its next phase.
  team.count = std::min(team.count, toKeep > kUsualThreads ? mostThreads : kUsualThreads);
  if (team.count > kUsualThreads) mostKept = unrolled;
  threads = std::max(team.count, blockSizeFor(work, rows.vectorCount() * team.count));
}

void Plan::planColumns() {
  constexpr int64_t kFewestPoints = 4;
  int64_t vectors = rows.vectorCount();
  int64_t across = std::min(kSectorBytes / rows.vectorBytes(), powerOfTwoFor(vectors));
  int64_t toFill = llvm::divideCeilSigned(kThreadsToFill, vectors);
  int64_t useful = llvm::divideCeilSigned(points.vectorCount(), kFewestPoints);
  team.count = std::min(powerOfTwoFor(std::min(toFill, useful)), mostThreads / across);
  threads = std::max(team.count * across, blockSizeFor(work, vectors * team.count));
  team.stride = threads / team.count;
  if (threads > kUsualThreads) mostKept = unrolled;
}

/// Whether a result by row may overwrite an input.
bool mayOverwriteRow(const Kernel& kernel) {
  auto inputs = llvm::ArrayRef(kernel.operands).take_front(kernel.body->getNumArguments());
  return llvm::any_of(kernel.operands, [&](const Operand& result) {
    return result.byRow && llvm::any_of(inputs, [&](const Operand& input) {
             return input.tableStride == 0 && input.strides == result.strides;
           });
  });
}

/// One thread's share of a row.
class Share {
 public:
  Share(const Plan& plan, Block& block, Scope& row)
      : plan_(plan),
        block_(block),
        row_(row),
        builder_(row.builder()),
        member_(block.memberOf(builder_, plan.team)) {
    int64_t steps = llvm::divideCeilSigned(plan.points.vectorCount(), plan.team.count);
    if (steps <= plan.mostKept) addRest(kept_.emplace(row), 0);
  }

  void emit() {
    Analysis analysis(row_.kernel());
    for (const Phase& phase : analysis.phases()) emitPhase(phase);
    row_.computeResults(/*byRow=*/true);
    if (mayOverwriteRow(row_.kernel())) Block::synchronize(builder_);
    onlyIf(row_, builder_.isBelow(member_, 1), [](Scope& first) { first.storeRowResults(); });
  }

 private:
  void emitPhase(const Phase& phase) {
    RowFolds folds(row_, phase, row_.lanes(), plan_.team.count);
    if (kept_) {
      take(*kept_, phase, folds);
    } else {
      stream(phase, folds);
    }
    folds.finish([&](const Accumulator& accumulator, mlir::Value partial) {
      return block_.merge(row_, plan_.team, partial, [&](mlir::Value lhs, mlir::Value rhs) {
        return accumulator.add(builder_, lhs, rhs);
      });
    });
  }

  void stream(const Phase& phase, RowFolds& folds) {
    int64_t chunk = plan_.unrolled * plan_.team.count;
    int64_t whole = plan_.points.vectorCount() / chunk * chunk;
    auto takeChunk = [&](Scope& inner, mlir::Value first) {
      Builder& builder = inner.builder();
      Steps steps(inner);
      for (int64_t distance = 0; distance < chunk; distance += plan_.team.count) {
        mlir::Value number = builder.plus(builder.plus(first, member_), builder.index(distance));
        steps.addVector(plan_.points, number, whole);
      }
      take(steps, phase, folds);
    };
    forRange(row_, {builder_.index(0), builder_.index(whole)}, builder_.index(chunk), takeChunk,
             folds.partials());
    Steps rest(row_);
    addRest(rest, whole);
    take(rest, phase, folds);
    takeEdges(phase, folds);
  }

  /// Adds the vectors from number `from` on, and the edges of a share that is kept.
  void addRest(Steps& steps, int64_t from) {
    int64_t ways = plan_.team.count;
    for (int64_t first = from; first < plan_.points.vectorCount(); first += ways) {
      steps.addVector(plan_.points, builder_.plus(member_, builder_.index(first)), first + ways);
    }
    if (!kept_) return;
    for (int64_t first = 0; first < plan_.points.edgeCount(); first += ways) {
      steps.addEdge(plan_.points, builder_.plus(member_, builder_.index(first)), first + ways);
    }
  }

  void takeEdges(const Phase& phase, RowFolds& folds) {
    int64_t count = plan_.points.edgeCount();
    auto takeEdge = [&](Scope& inner, mlir::Value first) {
      Steps edge(inner);
      edge.addEdge(plan_.points, inner.builder().plus(first, member_),
                   static_cast<int64_t>(llvm::alignTo(count, plan_.team.count)));
      take(edge, phase, folds);
    };
    forRange(row_, {builder_.index(0), builder_.index(count)}, builder_.index(plan_.team.count),
             takeEdge, folds.partials());
  }

  void take(Steps& steps, const Phase& phase, RowFolds& folds) {
    steps.loadInputs(plan_.work);
    for (Scope& points : steps.scopes()) folds.add(points);
    if (!phase.storesPoints || steps.scopes().empty()) return;
    steps.computePointResults();
    // A thread must have read its next point before that point's thread overwrites it.
    if (row_.kernel().shiftsRows()) Block::synchronize(steps.back().builder());
    steps.storePointResults();
  }

  const Plan& plan_;
  Block& block_;
  Scope& row_;
  Builder& builder_;
  mlir::Value member_;
  /// All of the share, if it fits in registers.
  std::optional<Steps> kept_;
};

}  // namespace

Schedule scheduleReduction(const Work& work) {
  Plan plan(work);
  int64_t teams = plan.threads / plan.team.count;
  int64_t blocks = llvm::divideCeilSigned(plan.rows.vectorCount(), teams);
  auto emit = [=](Block& block, Scope& entry) {
    Builder& builder = entry.builder();
    Steps row(entry);
    mlir::Value first = builder.times(block.number(), teams);
    row.addVector(plan.rows, builder.plus(first, block.numberOf(builder, plan.team)),
                  blocks * teams);
    Share(plan, block, row.back()).emit();
  };
  return {blocks, plan.threads, (plan.byColumns ? plan.rows : plan.points).alignments(), emit};
}

}  // namespace stepc::codegen::gpu
