// The table of the ops that the importer knows. Each family adds its own.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_RULES_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_RULES_H_

#include <functional>

#include "compiler/importers/stablehlo/source_op.h"
#include "llvm/ADT/StringMap.h"

namespace stepc::stablehlo {

struct Rule {
  static constexpr int kVariadic = -1;
  enum Reach { kTensors, kPointwise };

  /// The converter checks this number before the rule runs, and the results' types afterwards. The
  /// op has at least one result that is not empty.
  int operands;
  std::function<Exprs(SourceOp&)> convert;
  /// A pointwise rule also serves in a scalar body that is applied to whole tensors. There its
  /// operands only broadcast against each other.
  Reach reach = kTensors;
};

/// By `nameOf`.
using Rules = llvm::StringMap<Rule>;

void addBitRules(Rules& rules);
void addControlFlowRules(Rules& rules);
void addConvolutionRules(Rules& rules);
void addElementwiseRules(Rules& rules);
void addFunctionRules(Rules& rules);
void addIndexingRules(Rules& rules);
void addProductRules(Rules& rules);
void addReductionRules(Rules& rules);
void addShapeRules(Rules& rules);
void addSliceRules(Rules& rules);
void addSortingRules(Rules& rules);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_RULES_H_
