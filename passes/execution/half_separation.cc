#include "passes/execution/half_separation.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "dialects/exec/halves.h"
#include "llvm/ADT/DenseSet.h"
#include "passes/execution/commands.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

/// Puts these backward commands at the end of the forward half.
void moveBeforeTurn(MicroBatchesOp loop, const DenseSet<Operation*>& moving) {
  std::vector<Operation*> order = commandOrderOf(*loop.getBody());
  std::stable_partition(llvm::find_if(order, llvm::IsaPred<TurnOp>), order.end(),
                        [&](Operation* op) { return moving.contains(op); });
  reorderCommands(*loop.getBody(), order);
}

void sendFromCopy(SendOp send) {
  ImplicitLocOpBuilder builder(send.getLoc(), send);
  Value copy = builder.create<AllocOp>(send.getView().getType());
  builder.create<CopyOp>(send.getView(), copy);
  send.getViewMutable().set(copy);
}

void receiveIntoCopy(ReceiveOp receive) {
  ImplicitLocOpBuilder builder(receive.getLoc(), receive);
  Value copy = builder.create<AllocOp>(receive.getView().getType());
  for (Operation* wait : receive->getUsers()) {
    builder.setInsertionPointAfter(wait);
    builder.create<CopyOp>(copy, receive.getView());
  }
  receive.getViewMutable().set(copy);
}

void awaitSendsInBackward(MicroBatchesOp loop) {
  Block& body = *loop.getBody();
  DenseMap<Value, Operation*> lastWriters;
  for (Operation& op : body) {
    for (const Access& access : accessesOf(&op)) {
      if (access.writes) lastWriters[access.place.buffer] = &op;
    }
  }
  TurnOp turn = turnOf(loop);
  for (SendOp send : llvm::to_vector(loop.getOps<SendOp>())) {
    if (turn->isBeforeInBlock(send)) break;
    Value buffer = bufferOf(send.getView());
    Operation* writer = lastWriters.lookup(buffer);
    if (writer && (buffer.getParentBlock() != &body || send->isBeforeInBlock(writer))) {
      sendFromCopy(send);
    }
    for (Operation* wait : send->getUsers()) wait->moveBefore(&body, body.end());
  }
}

void startReceivesInForward(MicroBatchesOp loop) {
  llvm::MapVector<Value, Life> lives = livesOf(*loop.getBody());
  TurnOp turn = turnOf(loop);
  DenseSet<Operation*> moving;
  for (ReceiveOp receive : llvm::to_vector(loop.getOps<ReceiveOp>())) {
    if (receive->isBeforeInBlock(turn)) continue;
    if (lives.lookup(bufferOf(receive.getView())).first != receive) receiveIntoCopy(receive);
    moving.insert(receive);
  }
  moveBeforeTurn(loop, moving);
}

SmallVector<Access, 4> sharedWritesOf(Operation* command) {
  SmallVector<Access, 4> accesses = sharedAccessesOf(command);
  llvm::erase_if(accesses, [](const Access& access) { return !access.writes; });
  return accesses;
}

/// Resolves the clashes that a loop has now. What it moves may bring new ones.
class Separator {
 public:
  explicit Separator(MicroBatchesOp loop) : loop_(loop) {}

  LogicalResult run(ArrayRef<Clash> clashes) {
    AccessHistory forward;
    for (Operation& op : halfOf(loop_, /*isBackward=*/false)) {
      forward.add(0, sharedAccessesOf(&op));
      addWriter(&op);
    }
    for (const Clash& clash : clashes) {
      if (!forward.conflictsOf(sharedWritesOf(clash.backward)).empty()) {
        causes_[clash.backward] = clash;
      }
    }
    addProducers();
    for (Operation& op : halfOf(loop_, /*isBackward=*/true)) {
      if (!causes_.contains(&op)) readFromCopies(&op);
      for (const Access& write : sharedWritesOf(&op)) copies_.erase(write.place.buffer);
    }
    if (failed(addPrerequisites())) return failure();
    moveBeforeTurn(loop_, {llvm::from_range, llvm::make_first_range(causes_)});
    return success();
  }

 private:
  void addWriter(Operation* command) {
    changing_.add(writers_.size(), sharedWritesOf(command));
    writers_.push_back(command);
  }

  /// What writes the inputs of a command that moves must move too. This comes before the copies,
  /// which spare the readers of what those overwrite.
  void addProducers() {
    AccessHistory inputs;
    std::vector<Clash> reasons;
    for (Operation& op : llvm::reverse(halfOf(loop_, /*isBackward=*/true))) {
      SmallVector<Access, 4> accesses = accessesOf(&op);
      auto* firstWrite =
          llvm::find_if(accesses, [](const Access& access) { return access.writes; });
      SmallVector<size_t> readers = inputs.conflictsOf({firstWrite, accesses.end()});
      if (!readers.empty()) causes_.try_emplace(&op, reasons[readers.front()]);
      auto cause = causes_.find(&op);
      if (cause == causes_.end()) continue;
      inputs.add(reasons.size(), {accesses.begin(), firstWrite});
      reasons.push_back(cause->second);
      addWriter(&op);
    }
  }

  void readFromCopies(Operation* command) {
    // Views only name memory, and a wait follows its transfer.
    if (isa<WaitOp>(command) || accessesOf(command).empty()) return;
    SmallVector<Access, 4> writes = sharedWritesOf(command);
    command->walk([&](Operation* op) {
      for (OpOperand& operand : op->getOpOperands()) {
        Access read{placeOf(operand.get()), /*writes=*/false};
        SmallVector<size_t> writers = changing_.conflictsOf(read);
        auto updates = [&](const Access& write) { return write.conflictsWith(read); };
        if (writers.empty() || llvm::any_of(writes, updates)) continue;
        operand.set(viewOfCopy(read.place, command, {writers_[writers.back()], command}));
      }
    });
  }

  /// The copy takes the place's whole span, so that its reader keeps its strides.
  Value viewOfCopy(const Place& place, Operation* reader, const Clash& cause) {
    OpBuilder builder(reader);
    Location location = reader->getLoc();
    int64_t begin = place.layout.offset();
    Shape span = {place.layout.end() - begin};
    Value& copy = copies_[place.buffer][{begin, span.front()}];
    if (!copy) {
      Value source = buildView(builder, location, {place.buffer, Layout::dense(span, begin)});
      copy = builder.create<AllocOp>(location, source.getType());
      causes_[builder.create<CopyOp>(location, source, copy)] = cause;
    }
    return buildView(builder, location, {copy, place.layout.shifted(-begin)});
  }

  LogicalResult addPrerequisites() {
    std::vector<Command> commands = commandsOf(*loop_.getBody());
    for (const Command& command : llvm::reverse(commands)) {
      if (isa<TurnOp>(command.op)) break;
      auto found = causes_.find(command.op);
      if (found == causes_.end()) continue;
      Clash cause = found->second;
      if (isa<Transfer, WaitOp>(command.op)) return refuse(cause, command.op);
      for (size_t earlier : command.earlier) {
        if (!isa<TurnOp>(commands[earlier].op)) causes_.try_emplace(commands[earlier].op, cause);
      }
    }
    return success();
  }

  static LogicalResult refuse(const Clash& clash, Operation* message) {
    InFlightDiagnostic error = clash.backward->emitError(
        "cannot pipeline this loop: the next micro-batch's forward half needs this command of the "
        "backward half");
    error.attachNote(clash.forward->getLoc()) << "the forward half uses the same memory here";
    error.attachNote(message->getLoc()) << "it cannot run sooner because of this message";
    return error;
  }

  MicroBatchesOp loop_;
  /// The writes to shared memory that the forward half will have.
  AccessHistory changing_;
  std::vector<Operation*> writers_;
  /// The commands that must run in the forward half, and why.
  DenseMap<Operation*, Clash> causes_;
  /// Those that are still current, by buffer, and by start and length.
  DenseMap<Value, DenseMap<std::pair<int64_t, int64_t>, Value>> copies_;
};

}  // namespace

LogicalResult spanMessagesOverTurn(MicroBatchesOp loop) {
  if (std::optional<Clash> clash = findMessageClash(loop)) {
    InFlightDiagnostic error = clash->backward->emitError(
        "cannot pipeline this loop: both halves have messages on one route, which would change "
        "their order");
    error.attachNote(clash->forward->getLoc()) << "the forward half's is here";
    return error;
  }
  awaitSendsInBackward(loop);
  startReceivesInForward(loop);
  return success();
}

LogicalResult separateSharedMemory(MicroBatchesOp loop) {
  while (true) {
    SmallVector<Clash> clashes = findMemoryClashes(loop);
    if (clashes.empty()) return success();
    if (failed(Separator(loop).run(clashes))) return failure();
  }
}

}  // namespace stepc
