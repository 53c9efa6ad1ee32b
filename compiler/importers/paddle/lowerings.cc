#include "compiler/importers/paddle/lowerings.h"

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/shape_ops.h"
#include "llvm/ADT/StringMap.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

const Lowering* findLowering(StringRef name) {
  static const llvm::StringMap<const Lowering*> kByName = [] {
    llvm::StringMap<const Lowering*> byName;
    for (ArrayRef<Lowering> family :
         {activationLowerings(), arithmeticLowerings(), indexingLowerings(), layerLowerings(),
          lossLowerings(), makingLowerings(), reductionLowerings(), sliceLowerings(),
          viewLowerings()}) {
      for (const Lowering& lowering : family) byName[lowering.name] = &lowering;
    }
    return byName;
  }();
  return kByName.lookup(name);
}

Expr detach(Expr input) { return apply<StopGradientOp>(input); }

Expr clampOpen(Expr input, Expr low, Expr high) {
  Expr belowHigh = select(compare(Comparison::Ge, input, high), high, input);
  return select(compare(Comparison::Le, input, low), low, belowHigh);
}

Expr logSigmoid(Expr input) {
  return min(input, scalarLike(input, 0)) - apply<Log1pOp>(exp(-apply<AbsOp>(input)));
}

Expr permute(Expr input, ArrayRef<int64_t> order) {
  return make<TransposeOp>(input.builder(), applyPermutation(input.shape(), order),
                           input.elementType(), input, order);
}

Expr moveAxisLast(Expr input, int64_t axis) {
  Shape order = withoutAxes(llvm::to_vector(llvm::seq(input.rank())), axis);
  order.push_back(axis);
  return permute(input, order);
}

Shape withAxis(ArrayRef<int64_t> shape, int64_t axis, int64_t extent) {
  Shape result(shape);
  result.insert(result.begin() + axis, extent);
  return result;
}

Shape withoutAxes(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes) {
  Shape result;
  for (int64_t axis : llvm::seq(std::ssize(shape))) {
    if (!llvm::is_contained(axes, axis)) result.push_back(shape[axis]);
  }
  return result;
}

Expr lookUp(Expr vector, Expr indices) {
  Shape row = withAxis(Shape(indices.rank(), 1), indices.rank(), vector.shape().front());
  Expr column = reshape(indices, withAxis(indices.shape(), indices.rank()));
  return reshape(gather(reshape(vector, row), column, indices.rank()), indices.shape());
}

}  // namespace stepc::paddle
