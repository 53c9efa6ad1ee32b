#include "passes/fp8/update_launches.h"

#include <vector>

#include "dialects/exec/access.h"
#include "dialects/train/kernel_ops.h"
#include "passes/fp8/amax_update.h"

namespace stepc {

using namespace mlir;

namespace {

class PlaceSet {
 public:
  void insert(const exec::Place& place) { layouts_[place.buffer].push_back(place.layout); }

  bool overlaps(const exec::Place& place) const {
    auto found = layouts_.find(place.buffer);
    return found != layouts_.end() && llvm::any_of(found->second, [&](const Layout& layout) {
             return layout.mayOverlap(place.layout);
           });
  }

 private:
  DenseMap<Value, std::vector<Layout>> layouts_;
};

/// With the members of a group in its place. A collective works in place, so it changes nothing
/// about which command serves which.
std::vector<Operation*> commandsOf(exec::ProgramOp program) {
  std::vector<Operation*> commands;
  for (Operation& op : *program.getBody()) {
    auto bucket = dyn_cast<exec::CoalesceTensorOp>(op);
    if (auto group = dyn_cast<exec::GroupOp>(op)) {
      llvm::append_range(commands, llvm::make_pointer_range(*group.getBody()));
    } else if (bucket ? !bucket.getInputs().empty() : !isa<exec::Transfer, exec::WaitOp>(op)) {
      commands.push_back(&op);
    }
  }
  return commands;
}

class UpdateFinder {
 public:
  UpdateFinder(exec::ProgramOp program, const DenseSet<Attribute>& states)
      : states_(states), symbols_(program->getParentOp()), commands_(commandsOf(program)) {
    findHistoryReaders();
  }

  /// Goes backward, so that it knows who reads what a command writes.
  DenseSet<Operation*> findLaunches() {
    DenseSet<Operation*> launches;
    for (Operation* command : llvm::reverse(commands_)) {
      bool updates = isUpdate(command);
      for (const exec::Access& access : exec::accessesOf(command)) {
        if (!access.writes) (updates ? readByUpdates_ : readByOthers_).insert(access.place);
      }
      Operation* parent = command->getParentOp();
      if (updates) launches.insert(isa<exec::GroupOp>(parent) ? parent : command);
    }
    return launches;
  }

 private:
  bool isScalingState(Value buffer) const {
    auto state = buffer.getDefiningOp<exec::StateOp>();
    return state && states_.contains(state.getStateAttr());
  }

  void findHistoryReaders() {
    DenseSet<Value> derived;
    for (Operation* command : commands_) {
      // The reads come first.
      for (const exec::Access& access : exec::accessesOf(command)) {
        Value buffer = access.place.buffer;
        if (access.writes) {
          if (historyReaders_.contains(command)) derived.insert(buffer);
        } else if (derived.contains(buffer) ||
                   (isScalingState(buffer) && elementCount(buffer) > 1)) {
          historyReaders_.insert(command);
        }
      }
    }
  }

  /// Whether it reduces something other than a history.
  bool measures(exec::LaunchOp launch) const {
    Block& body = *symbols_.lookup<exec::KernelOp>(launch.getKernel()).getBody();
    return llvm::any_of(body, llvm::IsaPred<train::FoldOp, train::PeakOp>) &&
           !historyReaders_.contains(launch);
  }

  bool isUpdate(Operation* command) const {
    auto launch = dyn_cast<exec::LaunchOp>(command);
    if (launch && launch.getGroup().starts_with(kAmaxUpdateGroup)) return true;
    bool servesUpdates = false;
    bool servesOthers = false;
    for (const exec::Access& access : exec::accessesOf(command)) {
      if (!access.writes) continue;
      if (isScalingState(access.place.buffer)) return true;
      servesUpdates |= readByUpdates_.overlaps(access.place);
      servesOthers |= !exec::isInArena(access.place.buffer) || readByOthers_.overlaps(access.place);
    }
    return servesUpdates && !servesOthers && !isa<exec::MicroBatchesOp>(command) &&
           !(launch && measures(launch));
  }

  const DenseSet<Attribute>& states_;
  SymbolTable symbols_;
  std::vector<Operation*> commands_;
  /// The commands that read a history, or what is made from one.
  DenseSet<Operation*> historyReaders_;
  PlaceSet readByUpdates_;
  PlaceSet readByOthers_;
};

}  // namespace

int64_t countUpdateLaunches(exec::ProgramOp program, const DenseSet<Attribute>& states) {
  return UpdateFinder(program, states).findLaunches().size();
}

}  // namespace stepc
