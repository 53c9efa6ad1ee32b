#include "compiler/report/op_census.h"

namespace stepc {

using namespace mlir;
namespace json = llvm::json;

OpCensus::OpCensus(ModuleOp module) {
  module.walk([&](Operation* op) {
    ++total_;
    ++counts_[op->getName()];
    Type type = op->getNumResults() > 0 ? op->getResult(0).getType() : Type();
    form_ = llvm::hash_combine(form_, op->getName().getAsOpaquePointer(), type.getAsOpaquePointer(),
                               op->getRawDictionaryAttrs().getAsOpaquePointer(),
                               op->hashProperties(), op->getNumOperands());
  });
}

json::Object OpCensus::surplusOver(const OpCensus& other) const {
  json::Object surplus;
  for (auto [name, count] : counts_) {
    int64_t more = count - other.counts_.lookup(name);
    if (more > 0) surplus[name.getStringRef().str()] = more;
  }
  return surplus;
}

json::Object OpCensus::changesSince(const OpCensus& before) const {
  return json::Object{{"ops", total_},
                      {"added", surplusOver(before)},
                      {"removed", before.surplusOver(*this)},
                      {"changed", form_ != before.form_}};
}

}  // namespace stepc
