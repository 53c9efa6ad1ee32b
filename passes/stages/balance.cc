#include "passes/stages/balance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "dialects/train/stage_ops.h"
#include "llvm/ADT/Sequence.h"
#include "passes/cost/work.h"

namespace stepc {

using namespace mlir;
using Role = ForwardGraph::Role;

namespace {

/// AdamW reads a weight, its gradient and two moments, and writes three of them.
constexpr double kUpdatePasses = 7;

int64_t bytesOf(train::StateOp state) {
  return state.getType().getNumElements() * elementBytes(state.getType().getElementType());
}

/// How many times the op's forward work a micro-batch costs. A product's backward pass has one more
/// for each factor that is trained.
double passesOver(Operation* op, const ForwardGraph& graph) {
  if (!graph.isTrained(op->getResult(0))) return 1;
  int64_t factors = llvm::count_if(op->getOperands(), [&](Value operand) {
    return graph.isTrained(operand) && shapeOf(operand).size() > 1;
  });
  return 1 + static_cast<double>(std::clamp<int64_t>(factors, 1, 2));
}

/// The seconds for each micro-batch of all that comes before each position in the trunk.
std::vector<double> secondsBefore(const ForwardGraph& graph, double microBatches,
                                  const LinkProfile& profile) {
  std::vector<double> seconds(graph.trunk().size() + 1);
  for (Operation* op : graph.ops()) {
    // A common value counts where it is first needed. A weight is made only once a step.
    Span span = graph.spanOf(op);
    if (span.empty() || graph.roleOf(op) == Role::Weight) continue;
    seconds[span.first + 1] +=
        profile.computeSeconds(estimateTensorWork(op)) * passesOver(op, graph);
  }
  for (auto [state, use] : graph.states()) {
    if (!use.isTrained || use.users.empty()) continue;
    double bytes = kUpdatePasses * static_cast<double>(bytesOf(state));
    seconds[use.users.first + 1] += profile.computeSeconds({.bytes = bytes / microBatches});
  }
  std::partial_sum(seconds.begin(), seconds.end(), seconds.begin());
  return seconds;
}

/// The seconds for one of the stages that share all from `start` on. An op that is longer than
/// that, as a language model's head can be, will fill a stage by itself, and leave less for the
/// others.
double evenShare(ArrayRef<double> before, int64_t start, int64_t stages) {
  double left = before.back() - before[start];
  double share = left / static_cast<double>(stages);
  if (stages == 2) return share;
  double longest = 0;
  for (int64_t op : llvm::seq(start, std::ssize(before) - 1)) {
    longest = std::max(longest, before[op + 1] - before[op]);
  }
  return std::min(share, (left - longest) / static_cast<double>(stages - 1));
}

/// Adds amounts to ranges of cuts, each in constant time.
class CutTally {
 public:
  explicit CutTally(size_t ops) : changes_(ops + 1) {}

  /// Counts for every cut that parts the span.
  void add(Span span, int64_t amount) {
    if (span.first >= span.last) return;
    changes_[span.first + 1] += amount;
    changes_[span.last + 1] -= amount;
  }

  std::vector<int64_t> totals() && {
    std::partial_sum(changes_.begin(), changes_.end(), changes_.begin());
    return std::move(changes_);
  }

 private:
  std::vector<int64_t> changes_;
};

/// The bytes for each micro-batch that would cross a cut before each position.
std::vector<int64_t> crossingBytes(const ForwardGraph& graph, int64_t microBatches) {
  CutTally tally(graph.trunk().size());
  for (Operation* op : graph.trunk()) {
    for (Value result : op->getResults()) {
      Span life = graph.spanOf(op);
      for (Operation* user : result.getUsers()) life.add(graph.spanOf(user));
      tally.add(life, byteCount(result));
    }
  }
  for (auto [state, use] : graph.states()) {
    if (use.isTrained) tally.add(use.users, bytesOf(state) / microBatches);
  }
  return std::move(tally).totals();
}

/// How many buffers a cut before each position would part from their updates. The next micro-batch
/// would have to wait for a later stage.
std::vector<int64_t> partedBuffers(const ForwardGraph& graph) {
  CutTally tally(graph.trunk().size());
  for (auto [state, use] : graph.states()) {
    if (state.getKind() == train::StateKind::Buffer)
      tally.add({use.users.first, use.lastSource}, 1);
  }
  return std::move(tally).totals();
}

/// For each stage, where it may start if the states are to have the holders that they ask for.
SmallVector<Span> pinnedStarts(const ForwardGraph& graph, int64_t stages) {
  SmallVector<Span> starts(stages + 1, Span{0, std::ssize(graph.trunk())});
  auto pin = [&](int64_t position, int64_t stage) {
    starts[stage].last = std::min(starts[stage].last, position);
    starts[stage + 1].first = std::max(starts[stage + 1].first, position + 1);
  };
  for (auto [state, use] : graph.states()) {
    ArrayRef<int64_t> holders = train::wantedHolders(state);
    Span span = use.users.empty() ? Span{use.lastSource, use.lastSource} : use.users;
    if (holders.empty() || span.empty()) continue;
    pin(span.first, holders.front());
    pin(span.last, holders.back());
  }
  for (int64_t stage : llvm::seq(stages)) {
    starts[stage + 1].first = std::max(starts[stage + 1].first, starts[stage].first);
  }
  for (int64_t stage : llvm::reverse(llvm::seq(stages))) {
    starts[stage].last = std::min(starts[stage].last, starts[stage + 1].last);
  }
  return starts;
}

}  // namespace

SmallVector<int64_t> layersOf(const ForwardGraph& graph) {
  SmallVector<int64_t> layers;
  auto isWeight = [&](Value value) { return graph.roleOf(value) == Role::Weight; };
  for (Operation* op : graph.trunk()) {
    if (llvm::any_of(op->getOperands(), isWeight)) layers.push_back(graph.spanOf(op).first);
  }
  return layers;
}

Cuts balanceStages(const ForwardGraph& graph, int64_t stages, int64_t microBatches,
                   const LinkProfile& profile) {
  std::vector<double> before = secondsBefore(graph, static_cast<double>(microBatches), profile);
  std::vector<int64_t> bytes = crossingBytes(graph, microBatches);
  std::vector<int64_t> parted = partedBuffers(graph);
  SmallVector<int64_t> layers = layersOf(graph);
  SmallVector<Span> pinned = pinnedStarts(graph, stages);

  Cuts cuts;
  int64_t start = 0;
  for (int64_t stage : llvm::seq<int64_t>(1, stages)) {
    int64_t later = stages - stage;
    double even = before[start] + evenShare(before, start, later + 1);
    // A cut costs the time by which it misses an even share of what is left, and that of sending
    // the values there and their gradients back, which is about an allreduce's.
    auto costOf = [&](int64_t cut) {
      bool breaksPins = cut < pinned[stage].first || cut > pinned[stage].last;
      return std::tuple(microBatches > 1 ? parted[cut] : 0, breaksPins,
                        std::abs(before[cut] - even) + profile.allreduceSeconds(bytes[cut], 2));
    };
    start = *llvm::lower_bound(layers, start) + 1;
    for (int64_t cut : llvm::seq_inclusive(start, layers[std::ssize(layers) - later])) {
      if (costOf(cut) < costOf(start)) start = cut;
    }
    cuts.push_back(start);
  }
  return cuts;
}

}  // namespace stepc
