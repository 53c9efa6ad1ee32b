#include <algorithm>
#include <utility>
#include <vector>

#include "dialects/train/step_ops.h"
#include "llvm/ADT/Sequence.h"
#include "passes/execution/commands.h"
#include "passes/execution/fences.h"
#include "passes/execution/memory_profile.h"
#include "passes/execution/passes.h"
#include "passes/support/blocks.h"

namespace stepc {

#define GEN_PASS_DEF_GROUPLAUNCHESPASS
#include "passes/execution/passes.h.inc"

using namespace mlir;

namespace {

/// Starting a kernel of up to this many points costs a good part of running it.
constexpr int64_t kSmallLaunch = 16384;
/// Fewer large launches than this are better off alone, where threads keep their part of a tensor.
constexpr size_t kManyLaunches = 4;
/// What may be added to the peak, for scalars and partial sums: a fraction of it, or some bytes.
constexpr int64_t kSlackDivisor = 256;
constexpr int64_t kSlackBytes = 4096;

enum class Role {
  /// It ends a stretch of commands that may be reordered.
  Barrier,
  /// It may move, but joins no group.
  Single,
  Large,
  /// It is small, or goes through a whole state, so a deep model has many like it.
  Minor,
};

/// Launches that will be one, or a single command.
using Unit = SmallVector<Operation*, 1>;

class Grouper {
 public:
  Grouper(Block& block, const SymbolTable& symbols) : block_(block), symbols_(symbols) {}

  void run() {
    commands_ = commandsOf(block_);
    MemoryProfile memory(block_, commands_);
    limit_ = memory.peak() + std::max(memory.peak() / kSlackDivisor, kSlackBytes);
    advanceReadyLaunches(memory);

    commands_ = commandsOf(block_);
    memory = MemoryProfile(block_, commands_);
    for (size_t first = 0, end = 0; first < commands_.size(); first = end) {
      while (end < commands_.size() && roleOf(end) != Role::Barrier) ++end;
      end = std::max(end, first + 1);
      groupStretch(first, end, memory);
    }
    buildGroups();
  }

 private:
  bool isNamed(size_t number) const {
    auto launch = dyn_cast<exec::LaunchOp>(commands_[number].op);
    return launch && !launch.getGroup().empty();
  }

  Role roleOf(size_t number) const {
    const Command& command = commands_[number];
    auto launch = dyn_cast<exec::LaunchOp>(command.op);
    if (!launch) return isa<exec::CopyOp, exec::ShardOp>(command.op) ? Role::Single : Role::Barrier;
    if (isNamed(number)) return Role::Minor;
    int64_t points = elementCount(symbols_.lookup<exec::KernelOp>(launch.getKernel()).getSpace());
    bool isMinor = points <= kSmallLaunch;
    for (const exec::Access& access : command.accesses) {
      auto state = access.place.buffer.getDefiningOp<exec::StateOp>();
      if (!state) continue;
      auto kind = symbols_.lookup<train::StateOp>(state.getState()).getKind();
      if (access.writes && kind == train::StateKind::Buffer) return Role::Single;
      isMinor |= elementCount(state) == points && access.place.layout.isInjective();
    }
    return isMinor ? Role::Minor : Role::Large;
  }

  /// Moves each minor launch that needs nothing since the last fence up to there, with
  /// any fill that it needs. That brings the casts of the weights together.
  void advanceReadyLaunches(MemoryProfile& memory) {
    // The command that each will stand before, which may be itself.
    std::vector<size_t> anchors;
    std::vector<bool> advanced(commands_.size());
    size_t start = 0;
    auto isBehind = [&](size_t other) { return other >= start && !advanced[other]; };
    auto isFill = [&](size_t other) {
      return isa<exec::CopyOp>(commands_[other].op) && commands_[other].earlier.empty();
    };
    for (auto [number, command] : llvm::enumerate(commands_)) {
      anchors.push_back(number);
      if (isFence(command.op)) start = number + 1;
      auto moving = llvm::filter_to_vector<4>(command.earlier, isBehind);
      if (roleOf(number) != Role::Minor || isNamed(number) || !llvm::all_of(moving, isFill))
        continue;
      moving.push_back(number);
      for (size_t next : moving) {
        if (!memory.tryToAdvance(next, start, limit_)) break;
        anchors[next] = start;
        advanced[next] = true;
      }
    }
    auto order = llvm::to_vector(llvm::seq(commands_.size()));
    llvm::stable_sort(order, [&](size_t a, size_t b) {
      return std::pair(anchors[a], !advanced[a]) < std::pair(anchors[b], !advanced[b]);
    });
    reorderCommands(block_,
                    llvm::map_to_vector(order, [&](size_t at) { return commands_[at].op; }));
  }

  /// Each command's turn is the latest that those after it allow, so that the ends of all chains,
  /// such as the updates of the parameters, meet in one.
  std::vector<size_t> assignTurns(size_t first, size_t end) const {
    std::vector<size_t> turns(end - first);
    for (size_t number : llvm::reverse(llvm::seq(first, end))) {
      for (size_t later : commands_[number].later) {
        if (later >= end) break;
        turns[number - first] = std::max(turns[number - first], turns[later - first] + 1);
      }
    }
    size_t last = *llvm::max_element(turns);
    for (size_t& turn : turns) turn = last - turn;
    return turns;
  }

  void addUnitsOfTurn(ArrayRef<size_t> turn, std::vector<Unit>& units) const {
    size_t large = llvm::count_if(turn, [&](size_t at) { return roleOf(at) == Role::Large; });
    llvm::SmallDenseMap<StringRef, size_t> named;
    for (size_t number : turn) {
      Operation* op = commands_[number].op;
      Role role = roleOf(number);
      size_t unit = units.size();
      if (role == Role::Minor || (role == Role::Large && large >= kManyLaunches)) {
        unit = named.try_emplace(cast<exec::LaunchOp>(op).getGroup(), unit).first->second;
      }
      if (unit == units.size()) units.emplace_back();
      units[unit].push_back(op);
    }
  }

  /// Near the middle, but not between launches that name a group, if that can be helped.
  size_t chooseCut(size_t first, size_t end) const {
    auto cost = [&](size_t cut) {
      return std::pair(isNamed(cut - 1) && isNamed(cut), std::max(cut - first, end - cut));
    };
    size_t best = first + 1;
    for (size_t cut : llvm::seq(best, end)) {
      if (cost(cut) < cost(best)) best = cut;
    }
    return best;
  }

  /// A stretch that would need too much memory is cut in two.
  void groupStretch(size_t first, size_t end, const MemoryProfile& memory) {
    std::vector<size_t> turns = assignTurns(first, end);
    std::vector<SmallVector<size_t>> byTurn(*llvm::max_element(turns) + 1);
    for (auto [number, turn] : llvm::enumerate(turns)) byTurn[turn].push_back(first + number);
    std::vector<Unit> units;
    for (ArrayRef<size_t> turn : byTurn) addUnitsOfTurn(turn, units);

    if (units.size() == end - first) {
      for (size_t number : llvm::seq(first, end)) units_.push_back({commands_[number].op});
    } else if (memory.peakInTurns(first, turns) <= limit_) {
      llvm::append_range(units_, units);
    } else {
      size_t cut = chooseCut(first, end);
      groupStretch(first, cut, memory);
      groupStretch(cut, end, memory);
    }
  }

  void buildGroups() {
    std::vector<Operation*> order;
    for (const Unit& unit : units_) {
      order.push_back(unit.front());
      if (unit.size() == 1) continue;
      auto group = OpBuilder(unit.front()).create<exec::GroupOp>(unit.front()->getLoc());
      Block& body = group.getRegion().emplaceBlock();
      for (Operation* launch : unit) launch->moveBefore(&body, body.end());
      order.back() = group;
    }
    reorderCommands(block_, order);
  }

  Block& block_;
  const SymbolTable& symbols_;
  std::vector<Command> commands_;
  /// The bytes that may be live at once.
  int64_t limit_ = 0;
  std::vector<Unit> units_;
};

struct GroupLaunchesPass : impl::GroupLaunchesPassBase<GroupLaunchesPass> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) {
      if (program.getArenaBytes()) continue;
      for (Block* block : withLoopBodies<exec::MicroBatchesOp>(*program.getBody())) {
        Grouper(*block, symbols).run();
      }
    }
  }
};

}  // namespace
}  // namespace stepc
