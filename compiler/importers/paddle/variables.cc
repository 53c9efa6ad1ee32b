#include "compiler/importers/paddle/variables.h"

#include <utility>

namespace stepc::paddle {

using namespace mlir;

void Variables::define(int64_t id, Operand contents, Access access) {
  byId_[id] = &variables_.emplace_back(std::move(contents), access);
}

void Variables::rename(int64_t id, int64_t original) { byId_[id] = byId_.at(original); }

void Variables::share(int64_t id, Operand contents, int64_t original) {
  Variable& memory = byId_.at(original)->memory();
  // A buffer must be written through itself, for the step to commit it.
  Access access = memory.access == Access::Writable ? Access::Writable : Access::ReadOnly;
  byId_[id] = &variables_.emplace_back(std::move(contents), access, &memory, memory.writes);
}

Expr Variables::tensorOf(int64_t id) const {
  auto found = byId_.find(id);
  if (found == byId_.end() || found->second->contents.isList) return {};
  return found->second->contents.tensors.front();
}

FailureOr<Operand> Variables::read(const Op& op, int64_t id) const {
  if (id == kAbsent) return Operand();
  auto found = byId_.find(id);
  if (found == byId_.end()) {
    return emitError(op.location)
           << op.name << " uses value " << id
           << ", which is undefined or only meant for Paddle's backward pass";
  }
  Variable& variable = *found->second;
  if (variable.writesSeen == variable.memory().writes) return variable.contents;
  return emitError(op.location) << op.name << " uses a tensor whose memory was changed through "
                                << "another that shares it; clone the result of detach()";
}

LogicalResult Variables::write(const Op& op, int64_t id, Expr tensor) {
  Variable& variable = *byId_.at(id);
  if (variable.access == Access::ReadOnly) {
    return emitError(op.location) << op.name << " writes to an input, a trained parameter or a "
                                  << "detached buffer, which is not supported; clone it first";
  }
  if (variable.contents.isList ||
      variable.contents.tensors.front().value().getType() != tensor.value().getType()) {
    return emitError(op.location) << op.name << " changes the shape or the type of a tensor";
  }
  variable.contents.tensors = {tensor};
  variable.writesSeen = ++variable.memory().writes;
  return success();
}

}  // namespace stepc::paddle
