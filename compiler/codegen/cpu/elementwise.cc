#include <optional>

#include "compiler/codegen/cpu/emitters.h"

namespace stepc::codegen::cpu {
namespace {

/// The points of a work item along a long axis: whole cache lines, for any element type.
constexpr int64_t kItemPoints = 64;
/// An innermost axis that is no longer than this is not divided among items.
constexpr int64_t kShortAxis = 512;
/// A transpose goes by tiles that use whole cache lines on both sides.
constexpr int64_t kTileColumns = 32;
constexpr int64_t kTileRows = 16;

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

void emitPoints(Scope& line, Range columns, int64_t lanes) {
  forVectors(line, line.kernel().lastAxis(), columns, lanes,
             [](Scope& points) { points.storePointResults(); });
}

/// Within a tile, a vector goes down all the rows before the next starts, since the cache may hold
/// only a few lines that are a large power of two apart.
void emitTransposedStrip(Scope& scope, Range columns, int rowAxis, int64_t lanes) {
  forStrips(scope, wholeAxis(scope, rowAxis), kTileRows, [&](Scope& tile, Range rows) {
    forStrips(tile, columns, lanes, [&](Scope& inner, Range vector) {
      forVectors(inner, rowAxis, rows, 1, [&](Scope& line) { emitPoints(line, vector, lanes); });
    });
  });
}

}  // namespace

void emitElementwise(Function& function) {
  const Kernel& kernel = function.kernel();
  int last = kernel.lastAxis();
  int64_t lanes = function.lanesFor(function.analysis().phases().front(), last);
  Axes outer(llvm::drop_end(kernel.keptAxes));
  std::optional<int> transposed = findTransposedAxis(kernel);
  if (transposed && kernel.space[last] > kTileColumns) {
    llvm::erase(outer, *transposed);
    function.forItems(outer, last, kTileColumns, [&](Scope& scope, Range range) {
      forStrips(scope, range, kTileColumns, [&](Scope& strip, Range columns) {
        emitTransposedStrip(strip, columns, *transposed, lanes);
      });
    });
  } else if (outer.empty() || kernel.space[last] > kShortAxis) {
    function.forItems(outer, last, kItemPoints,
                      [&](Scope& line, Range columns) { emitPoints(line, columns, lanes); });
  } else {
    int axis = outer.pop_back_val();
    function.forItems(outer, axis, 1, [&](Scope& scope, Range range) {
      forVectors(scope, axis, range, 1,
                 [&](Scope& line) { emitPoints(line, wholeAxis(line, last), lanes); });
    });
  }
}

}  // namespace stepc::codegen::cpu
