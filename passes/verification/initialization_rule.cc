#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Sequence.h"
#include "passes/verification/rules.h"
#include "passes/verification/stretches.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

/// Bounds the work for one access.
constexpr int64_t kMaxRuns = 1024;

/// A layout's positions, as runs of `length` consecutive ones.
struct Runs {
  SmallVector<int64_t> starts;
  int64_t length = 1;
};

std::optional<Runs> runsOf(const Layout& layout) {
  SmallVector<std::pair<int64_t, int64_t>> axes;
  for (auto [stride, extent] : llvm::zip(layout.strides(), layout.shape())) {
    axes.emplace_back(stride, extent);
  }
  llvm::sort(axes);
  Runs runs{{layout.offset()}};
  for (auto [stride, extent] : axes) {
    if (stride <= runs.length) {
      runs.length += (extent - 1) * stride;
      continue;
    }
    if (extent > kMaxRuns / std::ssize(runs.starts)) return std::nullopt;
    for (int64_t earlier : llvm::seq((extent - 1) * std::ssize(runs.starts))) {
      runs.starts.push_back(runs.starts[earlier] + stride);
    }
  }
  return runs;
}

/// The positions of one buffer that may have been written. It errs towards too many.
class WrittenSet {
 public:
  void add(const Layout& layout) {
    if (contains(layout.offset(), layout.end())) return;
    Runs runs = runsOf(layout).value_or(Runs{{layout.offset()}, layout.end() - layout.offset()});
    for (int64_t start : runs.starts) add(start, start + runs.length);
  }

  /// A position of the layout that is certainly unwritten.
  std::optional<int64_t> findMissing(const Layout& layout) const {
    if (layout.size() == 0 || contains(layout.offset(), layout.end())) return std::nullopt;
    Runs runs = runsOf(layout).value_or(Runs{{layout.offset(), layout.end() - 1}});
    for (int64_t start : runs.starts) {
      if (!contains(start, start + runs.length)) return firstMissingFrom(start);
    }
    return std::nullopt;
  }

 private:
  int64_t firstMissingFrom(int64_t position) const {
    auto found = stretches_.overlapping(position, position + 1);
    return found.empty() ? position : found.front().end;
  }

  bool contains(int64_t begin, int64_t end) const { return firstMissingFrom(begin) >= end; }

  /// Stretches that touch are merged.
  void add(int64_t begin, int64_t end) {
    for (const auto& neighbour : stretches_.overlapping(begin - 1, end + 1)) {
      begin = std::min(begin, neighbour.begin);
      end = std::max(end, neighbour.end);
      stretches_.eraseEndingAt(neighbour.end);
    }
    stretches_.insert({begin, end, {}});
  }

  Stretches<std::monostate> stretches_;
};

bool startsUnwritten(Value buffer) { return isInArena(buffer) || buffer.getDefiningOp<ResultOp>(); }

LogicalResult reportEarlyRead(const Event& read, int64_t position, ArrayRef<Event> later) {
  InFlightDiagnostic error = read.command->emitOpError()
                             << "reads element " << position << " of a buffer before it is written";
  Place element{read.place.buffer, Layout::dense({}, position)};
  auto writer = llvm::find_if(later, [&](const Event& event) {
    return event.writes && event.time > read.time && event.place.mayOverlap(element) &&
           !isa<WaitOp>(event.command);
  });
  if (writer != later.end()) {
    error.attachNote(writer->command->getLoc()) << "it is written here";
  } else {
    error.attachNote(read.place.buffer.getLoc()) << "the buffer is here";
  }
  return error;
}

}  // namespace

LogicalResult verifyInitialization(ProgramOp program, ArrayRef<Event> events) {
  DenseMap<Value, WrittenSet> written;
  for (auto [index, event] : llvm::enumerate(events)) {
    if (!startsUnwritten(event.place.buffer)) continue;
    WrittenSet& set = written[event.place.buffer];
    if (event.writes) {
      set.add(event.place.layout);
    } else if (std::optional<int64_t> missing = set.findMissing(event.place.layout)) {
      return reportEarlyRead(event, *missing, events.drop_front(index));
    }
  }
  for (ResultOp result : program.getOps<ResultOp>()) {
    if (std::optional<int64_t> missing = written[result].findMissing(placeOf(result).layout)) {
      return result.emitOpError() << "never has its element " << *missing << " written";
    }
  }
  return success();
}

}  // namespace stepc
