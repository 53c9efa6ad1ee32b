// Runs the stages' transfers against each other. The ranks of one stage run the same program, so
// their own collectives always meet, and one rank stands for them all.

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "dialects/exec/halves.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "passes/verification/rules.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

constexpr int64_t kNoMicroBatch = -1;

/// A transfer or a wait, as it runs once.
struct Step {
  Operation* op;
  int64_t microBatch;
};

struct Position {
  int64_t stage;
  size_t step;
};

std::vector<Step> stepsOf(ProgramOp program) {
  auto communicationIn = [](auto ops) {
    return llvm::filter_to_vector(llvm::make_pointer_range(ops), llvm::IsaPred<Transfer, WaitOp>);
  };
  std::vector<Step> steps;
  for (Operation& op : *program.getBody()) {
    if (isa<Transfer, WaitOp>(op)) steps.push_back({&op, kNoMicroBatch});
    auto loop = dyn_cast<MicroBatchesOp>(op);
    if (!loop) continue;
    std::array halves = {communicationIn(halfOf(loop, /*isBackward=*/false)),
                         communicationIn(halfOf(loop, /*isBackward=*/true))};
    for (const HalfRun& run : runsOf(loop)) {
      for (Operation* step : halves[run.isBackward ? 1 : 0]) {
        steps.push_back({step, run.microBatch});
      }
    }
  }
  return steps;
}

/// Views of the same elements and length may differ in shape.
bool carrySame(Transfer a, Transfer b) {
  return llvm::equal(a.getPayload(), b.getPayload(), [](Value x, Value y) {
    return getElementTypeOrSelf(x) == getElementTypeOrSelf(y) && elementCount(x) == elementCount(y);
  });
}

bool areSameCollective(Transfer a, Transfer b) {
  return a->getName() == b->getName() && a->getAttr("reduction") == b->getAttr("reduction") &&
         carrySame(a, b);
}

class Rendezvous {
 public:
  explicit Rendezvous(ArrayRef<ProgramOp> stages)
      : programs_(stages), collectives_(stages.size()), needs_(stages.size()) {
    for (auto [stage, program] : llvm::enumerate(stages)) {
      steps_.push_back(stepsOf(program));
      for (auto [number, step] : llvm::enumerate(steps_.back())) {
        enlist(step.op, {static_cast<int64_t>(stage), number});
      }
      needs_[stage].resize(steps_.back().size());
    }
  }

  LogicalResult verify() {
    for (const auto& [pair, route] : routes_) {
      if (failed(matchMessages(route, pair.first, pair.second))) return failure();
    }
    for (int64_t stage : llvm::seq(std::ssize(programs_))) {
      if (failed(matchCollectives(stage))) return failure();
      passNeedsToWaits(stage);
    }
    return run();
  }

 private:
  /// The messages that go one way between two stages.
  struct Route {
    std::vector<Position> sends;
    std::vector<Position> receives;
  };
  /// The starts on other stages without which a transfer cannot complete.
  using Needs = SmallVector<Position, 1>;

  const Step& stepAt(Position at) const { return steps_[at.stage][at.step]; }
  Transfer transferAt(Position at) const {
    auto wait = dyn_cast<WaitOp>(stepAt(at).op);
    return wait ? wait.getTransfer() : cast<Transfer>(stepAt(at).op);
  }

  /// Such as "stage 1's receive for micro-batch 2".
  std::string describe(Position at) const {
    std::string text = llvm::formatv("stage {0}'s {1}", at.stage, nounFor(transferAt(at)));
    int64_t microBatch = stepAt(at).microBatch;
    return microBatch == kNoMicroBatch ? text
                                       : text + " for micro-batch " + std::to_string(microBatch);
  }

  void enlist(Operation* op, Position at) {
    if (auto send = dyn_cast<SendOp>(op)) {
      routes_[{at.stage, send.getPeer()}].sends.push_back(at);
    } else if (auto receive = dyn_cast<ReceiveOp>(op)) {
      routes_[{receive.getPeer(), at.stage}].receives.push_back(at);
    } else if (auto collective = dyn_cast<Transfer>(op)) {
      if (collective.getAxis() == train::kStageAxis) collectives_[at.stage].push_back(at);
    }
  }

  LogicalResult reportLonely(Position at, int64_t other, size_t count, StringRef noun) const {
    InFlightDiagnostic error = stepAt(at).op->emitError()
                               << describe(at) << " has no partner in stage " << other;
    error.attachNote(programs_[other]->getLoc())
        << "stage " << other << " starts " << count << " such " << noun << "(s) in a step";
    return error;
  }

  LogicalResult reportMismatch(Position at, Position other) const {
    InFlightDiagnostic error = stepAt(at).op->emitError()
                               << describe(at) << " of " << transferAt(at).getPayload().getTypes()
                               << " does not match its partner";
    error.attachNote(stepAt(other).op->getLoc())
        << "it meets " << describe(other) << " of " << transferAt(other).getPayload().getTypes();
    return error;
  }

  LogicalResult matchMessages(const Route& route, int64_t sender, int64_t receiver) {
    for (auto [send, receive] : llvm::zip(route.sends, route.receives)) {
      if (!carrySame(transferAt(send), transferAt(receive))) return reportMismatch(receive, send);
      needs_[sender][send.step] = {receive};
      needs_[receiver][receive.step] = {send};
    }
    size_t met = std::min(route.sends.size(), route.receives.size());
    if (met < route.sends.size()) return reportLonely(route.sends[met], receiver, met, "receive");
    if (met < route.receives.size()) return reportLonely(route.receives[met], sender, met, "send");
    return success();
  }

  LogicalResult matchCollectives(int64_t stage) {
    for (auto [number, own] : llvm::enumerate(collectives_[stage])) {
      for (auto [other, theirs] : llvm::enumerate(collectives_)) {
        if (number >= theirs.size()) {
          return reportLonely(own, static_cast<int64_t>(other), number, "collective");
        }
        if (!areSameCollective(transferAt(own), transferAt(theirs[number]))) {
          return reportMismatch(theirs[number], own);
        }
        needs_[stage][own.step].push_back(theirs[number]);
      }
    }
    return success();
  }

  /// A rank's collectives may share one stream, so each also needs what the one before it does.
  void passNeedsToWaits(int64_t stage) {
    DenseMap<std::pair<Operation*, int64_t>, Needs> inFlight;
    Needs ofStream;
    for (auto [step, needs] : llvm::zip_equal(steps_[stage], needs_[stage])) {
      if (auto wait = dyn_cast<WaitOp>(step.op)) {
        auto started = inFlight.find({wait.getTransfer(), step.microBatch});
        needs = std::move(started->second);
        inFlight.erase(started);
        continue;
      }
      if (!isa<Message>(step.op)) {
        if (!needs.empty()) ofStream = needs;
        needs = ofStream;
      }
      inFlight[{step.op, step.microBatch}] = std::exchange(needs, {});
    }
  }

  /// What holds up a stage at its next step.
  std::optional<Position> obstacleOf(int64_t stage) const {
    for (Position need : needs_[stage][next_[stage]]) {
      if (next_[need.stage] <= need.step) return need;
    }
    return std::nullopt;
  }

  bool isDone(int64_t stage) const { return next_[stage] == steps_[stage].size(); }

  /// A step once possible stays so, which makes any one order of running as good as all.
  LogicalResult run() {
    next_.resize(programs_.size());
    auto stages = llvm::seq(std::ssize(programs_));
    std::deque<int64_t> awake(stages.begin(), stages.end());
    std::vector<SmallVector<int64_t>> waitingFor(programs_.size());
    for (; !awake.empty(); awake.pop_front()) {
      int64_t stage = awake.front();
      size_t before = next_[stage];
      while (!isDone(stage) && !obstacleOf(stage)) ++next_[stage];
      if (!isDone(stage)) waitingFor[obstacleOf(stage)->stage].push_back(stage);
      if (next_[stage] != before) llvm::append_range(awake, std::exchange(waitingFor[stage], {}));
    }
    auto stuck = llvm::find_if_not(stages, [&](int64_t stage) { return isDone(stage); });
    return stuck == stages.end() ? success() : reportDeadlock(*stuck);
  }

  LogicalResult reportDeadlock(int64_t stage) const {
    // Following the obstacles leads into a cycle.
    for (size_t hops = 0; hops < programs_.size(); ++hops) stage = obstacleOf(stage)->stage;
    Position wait{stage, next_[stage]};
    Position need = *obstacleOf(stage);
    Position otherWait{need.stage, next_[need.stage]};
    InFlightDiagnostic error = stepAt(wait).op->emitError()
                               << "the ranks deadlock: " << describe(wait) << " needs "
                               << describe(need) << " to start";
    error.attachNote(stepAt(need).op->getLoc()) << "it would start here";
    error.attachNote(stepAt(otherWait).op->getLoc())
        << "but first " << describe(otherWait) << " is awaited here";
    return error;
  }

  ArrayRef<ProgramOp> programs_;
  /// These three and `next_` are by stage.
  std::vector<std::vector<Step>> steps_;
  std::vector<std::vector<Position>> collectives_;
  std::vector<std::vector<Needs>> needs_;
  /// How many steps each has taken.
  std::vector<size_t> next_;
  /// By sender and receiver.
  std::map<std::pair<int64_t, int64_t>, Route> routes_;
};

}  // namespace

LogicalResult verifyRendezvous(ArrayRef<ProgramOp> stages) { return Rendezvous(stages).verify(); }

}  // namespace stepc
