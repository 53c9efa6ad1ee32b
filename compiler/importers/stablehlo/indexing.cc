// Gathers and scatters.

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/body.h"
#include "compiler/importers/stablehlo/pointwise.h"
#include "compiler/importers/stablehlo/windows.h"

namespace stepc::stablehlo {

using namespace mlir;
using train::ScatterMode;

namespace {

constexpr int64_t kMostComparisons = int64_t{1} << 34;

bool expectNumbersFit(SourceOp& op, const WindowNumbers& numbers, size_t indices) {
  op.expect(sortOf(op.operandType(indices).getElementType()) & kIntegers,
            "its indices must be integers");
  return op.expect(numbers.fit(op.operand(0).shape(), op.operand(indices).shape()),
                   "its dimension numbers do not fit its shapes");
}

/// Nothing, after an error, unless the windows fit in the first operand and make up `shape`.
std::optional<Windows> windowsOf(SourceOp& op, const WindowNumbers& numbers, size_t indices,
                                 ArrayRef<int64_t> shape, Windows::OutOfRange policy) {
  ArrayRef<int64_t> operand = op.operand(0).shape();
  Shape dropped = chain({numbers.collapsedSliceDims, numbers.operandBatchingDims});
  auto fits = [](int64_t size, int64_t extent) { return size >= 1 && size <= extent; };
  if (!op.expect(std::ranges::equal(numbers.sliceSizes, operand, fits) &&
                     elementCount(pick(numbers.sliceSizes, dropped)) == 1,
                 "its windows do not fit its operand")) {
    return std::nullopt;
  }
  Windows windows(numbers, operand,
                  toIndices(op.operand(indices), op.operandType(indices).getElementType()), policy);
  if (!op.expect(windows.shape() == shape, "its windows have another shape")) return std::nullopt;
  return windows;
}

Exprs convertGather(SourceOp& op) {
  WindowNumbers numbers;
  op.fields("dimension_numbers",
            {{"offset_dims", &numbers.offsetDims},
             {"collapsed_slice_dims", &numbers.collapsedSliceDims},
             {"operand_batching_dims", &numbers.operandBatchingDims},
             {"start_indices_batching_dims", &numbers.startIndicesBatchingDims},
             {"start_index_map", &numbers.startIndexMap},
             {"index_vector_dim", &numbers.indexVectorDim}});
  numbers.sliceSizes = op.integers("slice_sizes", op.operand(0).rank());
  if (!expectNumbersFit(op, numbers, 1)) return {};
  std::optional<Windows> windows =
      windowsOf(op, numbers, 1, op.resultType().getShape(), Windows::OutOfRange::kMovesWindow);
  if (!windows) return {};
  Expr table = windows->toTable(op.operand(0));
  return {windows->fromSlots(gather(table, windows->positions().indices, windows->axis()))};
}

/// The ways to bring updates into a table.
struct Scattering {
  /// Adding -0 changes nothing, not even a zero's sign.
  Expr add(Expr table, Expr updates) const {
    return scatter(ScatterMode::Add, table, at.indices, select(at.isInside, updates, -0.0), axis);
  }

  /// What is dropped goes to a spare position at the end.
  Expr set(Expr table, Expr updates) const {
    int64_t extent = table.shape()[axis];
    Expr indices = select(at.isInside, at.indices, bitsLike(at.indices, extent));
    Expr padded = pad(table, scalarLike(table, 0), axis, 0, extent + 1);
    padded = scatter(ScatterMode::Set, padded, clampIndices(indices, extent + 1), updates, axis);
    return slice(padded, axis, 0, extent);
  }

  /// Each position of the table looks through all the updates for its own.
  Expr reduce(const Reducer& reducer, Expr table, Expr updates) const {
    auto spread = [&](Expr slots) {
      return reshape(slots,
                     chain({slots.shape().take_front(axis), 1, slots.shape().drop_front(axis)}));
    };
    Expr own = train::countAlong(table.builder(), table.rank() + 1, axis, table.shape()[axis]);
    Expr isOwn = compare(Comparison::Eq, spread(at.indices), own) & spread(at.isInside);
    Expr terms = select(isOwn, spread(updates), reducer.identity(table.builder()));
    return reducer.combine(table, reshape(reducer.reduce(terms, axis + 1), table.shape()));
  }

  Windows::Positions at;
  int64_t axis;
};

Exprs scatterIntoTables(SourceOp& op, const Body& body, const Scattering& scattering, Exprs tables,
                        Exprs updates) {
  const std::optional<Reducer>& reducer = body.reducer();
  if (reducer && reducer->reduction == train::Reduction::Sum)
    return {scattering.add(tables[0], updates[0])};
  int64_t count = updates[0].shape()[scattering.axis];
  if (!body.overwrites()) {
    if (count > 1 && op->getAttr("unique_indices") != op.builder().getBoolAttr(true)) {
      if (!reducer)
        return op.refuse(
            "needs unique_indices, unless it sets, adds, multiplies or takes extremes");
      if (count > kMostComparisons / std::max<int64_t>(elementCount(tables[0]), 1))
        return op.refuse("is too large without unique_indices, unless it sets or adds");
      return {scattering.reduce(*reducer, tables[0], updates[0])};
    }
    auto old = [&](Expr table) { return gather(table, scattering.at.indices, scattering.axis); };
    updates = body(mapEach(tables, old), updates);
  }
  for (auto [table, update] : llvm::zip_equal(tables, updates))
    table = scattering.set(table, update);
  return tables;
}

/// The operands are the inputs, the indices, and updates for each input.
Exprs convertScatter(SourceOp& op) {
  size_t count = op.operands().size() / 2;
  op.expect(count > 0 && op.operands().size() % 2 == 1 &&
                haveOneShape(op.operands().take_front(count)) &&
                haveOneShape(op.operands().take_back(count)),
            "it needs inputs of one shape, indices, and updates of one shape");
  WindowNumbers numbers;
  op.fields("scatter_dimension_numbers",
            {{"update_window_dims", &numbers.offsetDims},
             {"inserted_window_dims", &numbers.collapsedSliceDims},
             {"input_batching_dims", &numbers.operandBatchingDims},
             {"scatter_indices_batching_dims", &numbers.startIndicesBatchingDims},
             {"scatter_dims_to_operand_dims", &numbers.startIndexMap},
             {"index_vector_dim", &numbers.indexVectorDim}});
  std::optional<Body> body = Body::of(op, count);
  if (!body || !expectNumbersFit(op, numbers, count)) return {};
  Exprs inputs = body->operands(0);
  Exprs updates = body->operands(count + 1);
  ArrayRef<int64_t> shape = updates[0].shape();
  if (elementCount(shape) == 0) return inputs;
  if (!op.expect(areAxes(numbers.offsetDims, std::ssize(shape)), "its updates lack axes"))
    return {};
  numbers.sliceSizes.assign(inputs[0].rank(), 1);
  for (auto [axis, from] :
       llvm::zip_equal(numbers.windowAxes(inputs[0].rank()), numbers.offsetDims))
    numbers.sliceSizes[axis] = shape[from];
  std::optional<Windows> windows =
      windowsOf(op, numbers, count, shape, Windows::OutOfRange::kDropsElement);
  if (!windows) return {};
  Exprs tables = scatterIntoTables(op, *body, {windows->positions(), windows->axis()},
                                   mapEach(inputs, [&](Expr x) { return windows->toTable(x); }),
                                   mapEach(updates, [&](Expr x) { return windows->toSlots(x); }));
  return mapEach(tables, [&](Expr table) { return windows->fromTable(table); });
}

}  // namespace

void addIndexingRules(Rules& rules) {
  rules.insert({
      {"stablehlo.gather", {2, convertGather}},
      {"stablehlo.scatter", {Rule::kVariadic, convertScatter}},
  });
}

}  // namespace stepc::stablehlo
