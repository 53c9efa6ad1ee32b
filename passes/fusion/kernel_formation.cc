#include "passes/fusion/kernel_formation.h"

#include <deque>

#include "dialects/train/collective_ops.h"
#include "dialects/train/expr.h"
#include "dialects/train/loop_ops.h"
#include "llvm/ADT/SetVector.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "passes/fusion/drafting.h"
#include "passes/fusion/inlining.h"
#include "passes/fusion/runs.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;

namespace {

/// The bucket that a tensor is gathered into, if any.
Operation* bucketOf(Value tensor) {
  for (Operation* user : tensor.getUsers()) {
    if (isa<train::CoalesceTensorOp>(user)) return user;
    if (!isa<train::Viewing>(user)) continue;
    if (Operation* bucket = bucketOf(user->getResult(0))) return bucket;
  }
  return nullptr;
}

/// A kernel will stand where its last op stood. It stays open to later ops until something outside
/// it uses a result, so open kernels never depend on each other, and no merge makes a cycle.
class KernelFormer {
 public:
  KernelFormer(Block& block, Fusion fusion) : block_(block), fusion_(fusion) {}

  void run() {
    eraseDeadOps(block_);
    if (fusion_ == Fusion::Greedy) deferSmallWork(block_);
    draftKernels();
    for (Operation& op : block_) {
      if (Kernel* kernel = kernelAt_.lookup(&op)) {
        schedule(kernel);
      } else if (!isFusible(&op) && !isa<train::Viewing>(op)) {
        for (Value value : valuesUsedBy(&op)) store(value);
        if (isMilestone(&op)) ++epoch_;
      }
    }
    replaceOps();
  }

 private:
  static constexpr int kClosed = -1;

  struct Kernel {
    KernelDraft draft;
    /// Null once it is part of another kernel.
    Operation* last;
    Operation* bucket;
    /// It is open while this is the current epoch.
    int epoch = 0;
  };

  /// Goes backward, since a value needs a kernel only if a later op or kernel loads it.
  void draftKernels() {
    Recipes inlined;
    if (fusion_ == Fusion::Greedy) inlined = chooseInlinedValues(block_);
    DenseSet<Value> loaded;
    for (Operation& op : llvm::reverse(block_)) {
      if (isa<train::Viewing>(op)) continue;
      if (!isFusible(&op)) {
        for (Value value : valuesUsedBy(&op)) loaded.insert(baseOf(value));
      } else if (loaded.contains(op.getResult(0))) {
        kernels_.push_front({draftKernel(&op, inlined), &op, bucketOf(op.getResult(0))});
        kernelAt_[&op] = &kernels_.front();
        for (const KernelDraft::Input& input : kernels_.front().draft.inputs()) {
          if (input.tensor) loaded.insert(baseOf(input.tensor));
        }
      }
    }
  }

  void schedule(Kernel* kernel) {
    Value root = kernel->last->getResult(0);
    bool staysAlone = fusion_ == Fusion::None || picksFromTemporary(kernel->last);
    if (!staysAlone) {
      for (Kernel* earlier : partnersOf(*kernel)) {
        if (merge(*earlier, *kernel)) kernel = earlier;
      }
    }
    for (const KernelDraft::Input& input : kernel->draft.inputs()) {
      if (!input.tensor) continue;
      store(input.tensor);
      if (!staysAlone && isStreamed(input)) lastReader_[input.tensor] = kernel;
      if (auto read = baseOf(input.tensor).getDefiningOp<train::ReadOp>()) {
        stateReaders_[read.getStateAttr()].push_back(kernel);
      }
    }
    for (const KernelDraft::Output& output : kernel->draft.outputs()) {
      producer_[output.tensor] = kernel;
    }
    closeReadersOfStateSetTo(root);
    kernel->epoch = staysAlone ? kClosed : epoch_;
  }

  /// A reader that moved past the update of its state would keep that from happening in place.
  void closeReadersOfStateSetTo(Value tensor) {
    for (Operation* user : tensor.getUsers()) {
      auto commit = dyn_cast<train::CommitOp>(user);
      if (!commit) continue;
      for (Kernel* reader : stateReaders_.lookup(commit.getStateAttr())) reader->epoch = kClosed;
    }
  }

  /// Whether sharing the load would save any traffic.
  static bool isStreamed(const KernelDraft::Input& input) {
    return input.layout.size() > 1 && input.layout.isInjective();
  }

  /// The kernels that write what this one reads, and then those that read the same.
  llvm::SmallSetVector<Kernel*, 4> partnersOf(const Kernel& kernel) {
    llvm::SmallSetVector<Kernel*, 4> partners;
    for (const KernelDraft::Input& input : kernel.draft.inputs()) {
      if (Kernel* producer = producer_.lookup(input.tensor)) partners.insert(producer);
    }
    for (const KernelDraft::Input& input : kernel.draft.inputs()) {
      Kernel* reader = isStreamed(input) ? lastReader_.lookup(input.tensor) : nullptr;
      if (reader) partners.insert(reader);
    }
    return partners;
  }

  bool merge(Kernel& earlier, Kernel& later) const {
    bool mixesBuckets = earlier.bucket && later.bucket && earlier.bucket != later.bucket;
    if (!earlier.last || earlier.epoch != epoch_ || mixesBuckets ||
        !earlier.draft.absorb(later.draft)) {
      return false;
    }
    earlier.last = std::exchange(later.last, nullptr);
    if (later.bucket) earlier.bucket = later.bucket;
    return true;
  }

  /// Notes a use from outside the tensor's kernel, which closes that kernel.
  void store(Value tensor) {
    Value base = baseOf(tensor);
    stored_.insert(base);
    if (Kernel* producer = producer_.lookup(base)) producer->epoch = kClosed;
  }

  void replaceOps() {
    // Backward, so that each kernel's users exist by the time its results are put in.
    SmallVector<Kernel*> ordered;
    for (Kernel& kernel : kernels_) {
      if (kernel.last) ordered.push_back(&kernel);
    }
    llvm::sort(ordered, [](Kernel* a, Kernel* b) { return b->last->isBeforeInBlock(a->last); });
    for (Kernel* kernel : ordered) {
      OpBuilder builder(kernel->last);
      kernel->draft.replaceTensors(builder, kernel->last->getLoc(), stored_);
    }
    restoreDominance(block_);
    eraseDeadOps(block_);
  }

  Block& block_;
  Fusion fusion_;
  std::deque<Kernel> kernels_;
  DenseMap<Operation*, Kernel*> kernelAt_;
  DenseMap<Value, Kernel*> producer_;
  DenseMap<Value, Kernel*> lastReader_;
  DenseMap<Attribute, SmallVector<Kernel*>> stateReaders_;
  DenseSet<Value> stored_;
  int epoch_ = 0;
};

/// No kernel has an empty space, and any op that would need one folds to a constant.
void foldEmptyOps(Block& block) {
  auto isEmpty = [](Value value) { return elementCount(value) == 0; };
  for (Operation& op : block) {
    if (!isFusible(&op)) continue;
    if (!isEmpty(op.getResult(0)) && llvm::none_of(op.getOperands(), isEmpty)) continue;
    SmallVector<Value> constants;
    if (succeeded(OpBuilder(&op).tryFold(&op, constants))) op.replaceAllUsesWith(constants);
  }
}

/// A peak needs memory to start from.
void startAmaxesFromZero(Block& block) {
  for (train::AmaxOp amax : block.getOps<train::AmaxOp>()) {
    if (amax.getInitial()) continue;
    ImplicitLocOpBuilder builder(amax.getLoc(), amax);
    amax.getInitialMutable().assign(train::full(builder, {}, builder.getF32Type(), 0).value());
  }
}

void formKernels(Block& block, Fusion fusion) {
  startAmaxesFromZero(block);
  foldEmptyOps(block);
  for (auto loop : block.getOps<train::MicroBatchesOp>()) formKernels(*loop.getBody(), fusion);
  KernelFormer(block, fusion).run();
}

}  // namespace

void formKernels(train::StepOp step, Fusion fusion) {
  formKernels(*step.getBody(), fusion);
  // Merged bodies may each have computed the same inlined values.
  IRRewriter rewriter(step.getContext());
  step.walk([&](train::KernelOp kernel) {
    DominanceInfo dominance(kernel);
    eliminateCommonSubExpressions(rewriter, dominance, kernel);
  });
}

}  // namespace stepc
