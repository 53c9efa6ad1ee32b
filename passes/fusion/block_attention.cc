#include "dialects/train/attention.h"
#include "dialects/train/attention_ops.h"
#include "llvm/ADT/DenseSet.h"
#include "passes/fusion/passes.h"

namespace stepc {

#define GEN_PASS_DEF_BLOCKATTENTIONPASS
#include "passes/fusion/passes.h.inc"

using namespace mlir;

namespace {

struct BlockAttentionPass : impl::BlockAttentionPassBase<BlockAttentionPass> {
  void runOnOperation() override {
    // Where backward needs the scores in memory, forward may as well leave them there.
    DenseSet<Value> keepsScores;
    getOperation().walk([&](train::AttentionGradOp op) {
      if (!op.getScoreGradient().use_empty()) {
        keepsScores.insert(op.getOutput());
      } else if (train::Attention(op).canBeBlocked()) {
        op.setBlocked(true);
      }
    });
    getOperation().walk([&](train::AttentionOp op) {
      if (!keepsScores.contains(op) && train::Attention(op).canBeBlocked()) op.setBlocked(true);
    });
  }
};

}  // namespace
}  // namespace stepc
