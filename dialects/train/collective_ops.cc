#include "dialects/train/collective_ops.h"

#include <utility>

#include "dialects/train/reference.h"
#include "dialects/train/step_ops.h"
#include "dialects/train/verification.h"

#define GET_OP_CLASSES
#include "dialects/train/collective_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void TrainDialect::registerCollectiveOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/train/collective_ops.cc.inc"
      >();
}

// train.allreduce

LogicalResult AllreduceOp::verify() { return verifyMeshAxis(*this, getAxis()); }

// train.axis_index

LogicalResult AxisIndexOp::verify() { return verifyMeshAxis(*this, getAxis()); }

Tensors AxisIndexOp::evaluate(Operands, const EvaluationContext& context) {
  HostTensor result = zerosLike(getResult());
  result.setInteger(0, context.axisIndex(getAxis()));
  return single(std::move(result));
}

// train.coalesce_tensor

LogicalResult CoalesceTensorOp::verify() {
  int64_t size = elementCount(getBucket());
  if (failed(verifySameElements(*this)) ||
      failed(verifyType(*this, "bucket", getBucket(), size, getType().getElementType()))) {
    return failure();
  }
  if (getOffsets().size() != getInputs().size()) {
    return emitOpError() << "has " << getInputs().size() << " inputs but " << getOffsets().size()
                         << " offsets";
  }
  int64_t end = 0;
  for (auto [i, input, offset] : llvm::enumerate(getInputs(), getOffsets())) {
    if (offset < end || offset > size - elementCount(input)) {
      return emitOpError() << "input " << i << " has " << elementCount(input) << " elements at "
                           << offset << ", which do not lie in [" << end << ", " << size << ")";
    }
    end = offset + elementCount(input);
  }
  return success();
}

Tensors CoalesceTensorOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor bucket = zerosLike(getBucket());
  for (auto [input, offset] : llvm::zip_equal(operands, getOffsets())) {
    bucket.write(Layout::dense(input.shape(), offset), input);
  }
  return single(std::move(bucket));
}

}  // namespace stepc::train
