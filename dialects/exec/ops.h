// The exec dialect.

#ifndef STEPC_DIALECTS_EXEC_OPS_H_
#define STEPC_DIALECTS_EXEC_OPS_H_

#include "dialects/train/dialect.h"
#include "dialects/train/kernel_ops.h"

// clang-format off
#include "dialects/exec/dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/exec/types.h.inc"
#include "dialects/exec/interfaces.h.inc"
#define GET_OP_CLASSES
#include "dialects/exec/ops.h.inc"
#define GET_OP_CLASSES
#include "dialects/exec/transfer_ops.h.inc"
// clang-format on

namespace stepc::exec {

inline train::KernelView viewOf(KernelOp op) {
  return {op.getSpace(), op.getReduced(), op.getBody()};
}

}  // namespace stepc::exec

#endif  // STEPC_DIALECTS_EXEC_OPS_H_
