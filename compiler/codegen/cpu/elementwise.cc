#include <optional>

#include "compiler/codegen/cpu/emitters.h"

namespace stepc::codegen::cpu {
namespace {

/// The points of a work item along a long axis: whole cache lines, for any element type.
constexpr int64_t kItemPoints = 64;
/// An innermost axis that is no longer than this is not divided among items.
constexpr int64_t kShortAxis = 512;
/// A transpose reads this many streams at once.
constexpr int64_t kTransposeWidth = 32;

/// An outer axis along which an operand is dense that is not dense along the innermost one.
std::optional<int> findTransposedAxis(const Kernel& kernel) {
  for (const Operand& operand : kernel.operands) {
    const int64_t* dense = llvm::find(operand.strides, 1);
    if (operand.strides.back() > 1 && dense != operand.strides.end()) {
      return dense - operand.strides.begin();
    }
  }
  return std::nullopt;
}

}  // namespace

void emitElementwise(Function& function) {
  const Kernel& kernel = function.kernel();
  int last = kernel.lastAxis();
  int64_t lanes = function.lanesFor(function.analysis().phases().front(), last);
  auto emitPoints = [&](Scope& scope, Range range) {
    forVectors(scope, last, range, lanes, [](Scope& points) { points.storeResults(false); });
  };

  Axes outer(llvm::drop_end(kernel.keptAxes));
  std::optional<int> transposed = findTransposedAxis(kernel);
  if (transposed && kernel.space[last] > kTransposeWidth) {
    llvm::erase(outer, *transposed);
    function.forItems(outer, last, kTransposeWidth, [&](Scope& scope, Range range) {
      forStrips(scope, range, kTransposeWidth, [&](Scope& inStrip, Range strip) {
        forAxes(inStrip, *transposed, [&](Scope& line) { emitPoints(line, strip); });
      });
    });
  } else if (outer.empty() || kernel.space[last] > kShortAxis) {
    function.forItems(outer, last, kItemPoints, emitPoints);
  } else {
    int axis = outer.pop_back_val();
    function.forItems(outer, axis, 1, [&](Scope& scope, Range range) {
      forVectors(scope, axis, range, 1,
                 [&](Scope& line) { emitPoints(line, wholeAxis(line, last)); });
    });
  }
}

}  // namespace stepc::codegen::cpu
