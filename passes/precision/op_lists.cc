#include "passes/precision/op_lists.h"

#include <utility>

#include "dialects/train/dialect.h"
#include "dialects/train/reduction_ops.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "passes/precision/op_names.h"

namespace stepc {

using namespace mlir;

namespace {

// Paddle's default lists, in canonical names.
constexpr StringLiteral kWhite =
    "attention convolution einsum linear matmul transposed_convolution";
constexpr StringLiteral kBlack =
    "exp expm1 log log10 log1p log2 log_sigmoid logsumexp pow reciprocal rsqrt softplus square "
    "xlogy cumsum reduce_mean reduce_prod reduce_sum cosine_similarity batch_norm group_norm "
    "instance_norm layer_norm norm rms_norm std var log_softmax softmax binary_cross_entropy "
    "binary_cross_entropy_with_logits cross_entropy huber_loss kl_div l1_loss mse_loss nll_loss "
    "smooth_l1_loss multi_margin_loss multilabel_margin_loss soft_margin_loss";
/// Black at O2 too.
constexpr StringLiteral kExtra = "embedding scatter";

/// The names that may put an op in a list, the most specific first.
SmallVector<StringRef, 3> namesOf(Operation* op) {
  SmallVector<StringRef, 3> names = {sourceName(op)};
  if (!isInnerArithmetic(op)) names.push_back(op->getName().stripDialect());
  // Paddle has no other name for a linear layer.
  if (llvm::is_contained(names, "linear")) names.push_back("matmul");
  return names;
}

}  // namespace

bool isInnerArithmetic(Operation* op) {
  return isa<train::Pointwise, train::Reducing, train::ReduceMeanOp>(op) &&
         sourceName(op) != op->getName().stripDialect();
}

llvm::Expected<OpLists> OpLists::create(ModuleOp module, AmpLevel level,
                                        ArrayRef<std::string> white, ArrayRef<std::string> black) {
  OpLists lists;
  auto addDefaults = [&](StringRef names, Listing listing) {
    for (StringRef name : llvm::split(names, ' ')) lists.defaults_[name] = listing;
  };
  addDefaults(kWhite, Listing::White);
  if (level == AmpLevel::O1) addDefaults(kBlack, Listing::Black);
  if (level != AmpLevel::OD) addDefaults(kExtra, Listing::Black);

  OpNames names(module);
  for (auto [listing, entries] : {std::pair(Listing::White, white), {Listing::Black, black}}) {
    for (StringRef written : entries) {
      llvm::Expected<StringRef> name = names.resolve(written);
      if (!name) {
        return llvm::createStringError(llvm::formatv("the {0} list has {1}",
                                                     listing == Listing::White ? "white" : "black",
                                                     toString(name.takeError())));
      }
      if (lists.custom_.try_emplace(*name, listing).first->second == listing) continue;
      return llvm::createStringError(
          llvm::formatv("the op '{0}' is in both the white and the black list", written));
    }
  }
  return lists;
}

Listing OpLists::listingOf(Operation* op) const {
  SmallVector<StringRef, 3> names = namesOf(op);
  for (const llvm::StringMap<Listing>* list : {&custom_, &defaults_}) {
    for (StringRef name : names) {
      if (auto entry = list->find(name); entry != list->end()) return entry->second;
    }
  }
  return Listing::Neither;
}

}  // namespace stepc
