#include "interpreter/rank.h"

#include <string>
#include <utility>

#include "dialects/train/collective_ops.h"

namespace stepc::interpreter {

using namespace mlir;

HostTensor RankSetup::state(StringRef name) const {
  const HostTensor& whole = data.state.find(name)->second;
  if (!signature.sharded.contains(name)) return whole;
  return train::pieceOf(whole, axisIndex(train::kDataAxis),
                        std::ssize(mesh.group(number, train::kDataAxis)));
}

Rank::Rank(const RankSetup& setup) : setup_(setup) {
  agenda_.push_back({setup.body.begin(), setup.body.end()});
}

LogicalResult Rank::advance() {
  while (canAdvance()) {
    if (std::exchange(awaited_, nullptr) && failed(onComplete_())) return failure();
    Task& task = agenda_.back();
    if (task.running) {
      for (Value value : setup_.lastUses.deadAfter(*task.running)) release(value);
    }
    if (task.next == task.end) {
      agenda_.pop_back();
      continue;
    }
    Operation& op = *task.next++;
    task.running = &op;
    if (failed(run(op))) return failure();
    auto finder = [&](Value value) { return find(value); };
    if (setup_.observer && failed(setup_.observer(op, finder))) return failure();
  }
  return success();
}

void Rank::runFirst(ArrayRef<Task> tasks) { llvm::append_range(agenda_, llvm::reverse(tasks)); }

void Rank::await(std::shared_ptr<Exchange> transfer, std::function<LogicalResult()> then) {
  awaited_ = std::move(transfer);
  onComplete_ = std::move(then);
}

LogicalResult recordFault(Operation* op, int64_t code, ArrayAttr checks, RankOutcome& outcome) {
  constexpr int kValueBits = 48;
  constexpr int64_t kFirstCheck = 32767;
  constexpr int64_t kValues = int64_t{1} << kValueBits;

  if (code == 0 || outcome.fault) return success();
  size_t check = kFirstCheck - (code >> kValueBits);
  if (check >= checks.size()) {
    return op->emitOpError() << "was given the code " << code << ", which names none of its checks";
  }
  std::string message = cast<train::CheckAttr>(checks[check]).getMessage().str();
  if (size_t blank = message.find("{}"); blank != std::string::npos) {
    message.replace(blank, 2, std::to_string(code % kValues - kValues / 2));
  }
  outcome.fault = message;
  return success();
}

}  // namespace stepc::interpreter
