#include "passes/precision/op_names.h"

#include <algorithm>
#include <utility>

#include "dialects/train/dialect.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include "passes/support/precision_marks.h"

namespace stepc {

using namespace mlir;

namespace {

struct Synonyms {
  StringLiteral canonical;
  StringLiteral pytorch;
  StringLiteral paddle;
};

constexpr Synonyms kSynonyms[] = {
    {"abs", "absolute", ""},
    {"add", "", "elementwise_add"},
    {"attention", "scaled_dot_product_attention", "flash_attn"},
    {"binary_cross_entropy", "", "bce_loss"},
    {"binary_cross_entropy_with_logits", "", "sigmoid_cross_entropy_with_logits"},
    {"broadcast", "expand", "expand_v2"},
    {"clamp", "clamp_min clamp_max", "clip"},
    {"concat", "cat stack", ""},
    {"convolution", "conv1d conv2d conv3d", "depthwise_conv2d"},
    {"cosine_similarity", "", "cos_sim"},
    {"cross_entropy", "cross_entropy_loss",
     "c_softmax_with_cross_entropy cross_entropy2 cross_entropy_with_softmax "
     "softmax_with_cross_entropy"},
    {"div", "divide true_divide", "elementwise_div"},
    {"embedding", "", "c_embedding lookup_table lookup_table_v2"},
    {"kl_div", "", "kldiv_loss"},
    {"linear", "", "fc fused_gemm_epilogue"},
    {"log_sigmoid", "", "logsigmoid"},
    {"matmul", "addmm baddbmm bmm dot linalg_matmul mm mv", "matmul_v2"},
    {"max", "maximum", "elementwise_max"},
    {"max_pool",
     "adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d max_pool1d max_pool2d max_pool3d",
     ""},
    {"mean_pool",
     "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d avg_pool1d avg_pool2d avg_pool3d",
     ""},
    {"min", "minimum", "elementwise_min"},
    {"mul", "multiply", "elementwise_mul scale"},
    {"neg", "negative", ""},
    {"nll_loss", "nll_loss_nd", ""},
    {"norm", "_weight_norm linalg_norm linalg_vector_norm", "frobenius_norm p_norm pnorm"},
    {"pad", "constant_pad_nd", ""},
    {"pow", "", "elementwise_pow"},
    {"reduce_max", "amax", ""},
    {"reduce_mean", "mean", ""},
    {"reduce_min", "amin", ""},
    {"reduce_prod", "prod", ""},
    {"reduce_sum", "nansum sum", ""},
    {"rem", "fmod", ""},
    {"remainder", "", "elementwise_mod"},
    {"reshape", "flatten squeeze unsqueeze view", "reshape2"},
    {"reverse", "flip", ""},
    {"select", "where", ""},
    {"silu", "", "swish"},
    {"std", "std_mean", ""},
    {"sub", "rsub subtract", "elementwise_sub"},
    {"topk", "", "top_k top_k_v2"},
    {"transpose", "permute", "transpose2"},
    {"transposed_convolution", "conv_transpose1d conv_transpose2d conv_transpose3d",
     "conv2d_transpose conv3d_transpose"},
    {"var", "var_mean", ""},
};

/// PyTorch's ops that have one name, and become other ops of stepc's.
constexpr StringLiteral kComposites =
    "addcdiv addcmul ceil celu diagonal einsum elu feature_dropout floor_divide glu group_norm "
    "hardshrink hardsigmoid hardswish hardtanh huber_loss index index_add index_put index_select "
    "instance_norm l1_loss leaky_relu lerp log10 log2 logsumexp masked_fill mish mse_loss "
    "multi_margin_loss multilabel_margin_loss nan_to_num prelu reciprocal relu6 repeat roll "
    "scatter_add sign smooth_l1_loss soft_margin_loss softplus softshrink sort square threshold "
    "tril triu trunc xlogy";

/// Ops that stepc does not have. A list that was written for a whole family of models may name
/// them.
constexpr StringLiteral kAbsent =
    "acos asin atanh bicubic_interp_v2 bilinear_interp_v2 cosh cumprod erfinv "
    "fused_rotary_position_embedding interpolate linear_interp_v2 nearest_interp_v2 "
    "sinh tan trilinear_interp_v2";

constexpr StringLiteral kPrefixes[] = {"train.", "aten.", "aten::", "torch."};

auto words(StringRef text) {
  SmallVector<StringRef> parts;
  llvm::SplitString(text, parts);
  return parts;
}

const llvm::StringMap<StringRef>& canonicalNames() {
  static const llvm::StringMap<StringRef> kNames = [] {
    llvm::StringMap<StringRef> names;
    for (const auto& [canonical, pytorch, paddle] : kSynonyms) {
      for (StringRef group : {canonical, pytorch, paddle}) {
        for (StringRef name : words(group)) names[name] = canonical;
      }
    }
    return names;
  }();
  return kNames;
}

}  // namespace

StringRef canonicalName(StringRef name) {
  StringRef canonical = canonicalNames().lookup(name);
  return canonical.empty() ? name : canonical;
}

StringRef sourceName(Operation* op) {
  auto whole = op->getAttrOfType<StringAttr>(kPartOfMark);
  return whole ? canonicalName(whole.getValue()) : op->getName().stripDialect();
}

OpNames::OpNames(ModuleOp module) {
  for (StringRef name : canonicalNames().keys()) known_.insert(name);
  known_.insert_range(words(kComposites));
  known_.insert_range(words(kAbsent));
  for (RegisteredOperationName op : module.getContext()->getRegisteredOperations()) {
    if (op.hasInterface<train::Differentiable>()) known_.insert(op.stripDialect());
  }
  module.walk([&](Operation* op) {
    if (op->hasAttrOfType<StringAttr>(kPartOfMark)) known_.insert(sourceName(op));
  });
}

llvm::Expected<StringRef> OpNames::resolve(StringRef written) const {
  if (written == "mul") {
    return llvm::createStringError(
        "'mul', which is a matrix product in Paddle and elementwise in PyTorch; "
        "write 'matmul' or 'multiply'");
  }
  StringRef name = written;
  for (StringRef prefix : kPrefixes) name.consume_front(prefix);
  if (known_.contains(name)) return canonicalName(name);
  return llvm::createStringError(
      llvm::formatv("the unknown op '{0}'; did you mean '{1}'?", written, closestTo(name)));
}

StringRef OpNames::closestTo(StringRef name) const {
  auto rank = [&](StringRef known) {
    // Swapped letters are the likeliest slip, though they count as two edits.
    bool isShuffled = std::is_permutation(name.begin(), name.end(), known.begin(), known.end());
    return std::pair(isShuffled ? 0 : name.edit_distance_insensitive(known), known);
  };
  StringRef closest = *llvm::min_element(
      known_.keys(), [&](StringRef lhs, StringRef rhs) { return rank(lhs) < rank(rhs); });
  return closest == "mul" ? "multiply" : closest;
}

}  // namespace stepc
