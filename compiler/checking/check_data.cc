#include "compiler/checking/check_data.h"

#include "interpreter/seeded_data.h"
#include "llvm/ADT/StringSet.h"

namespace stepc {

using namespace mlir;

namespace {

/// Keeps the type of `tensor`.
LogicalResult fill(HostTensor& tensor, const CheckData::Tensor& given, int64_t microBatches,
                   Location location) {
  int64_t bytes = tensor.size() * elementBytes(tensor.elementType());
  if (std::ssize(given.bytes) != bytes && std::ssize(given.bytes) != bytes * microBatches) {
    return emitError(location) << "'" << given.name << "' is "
                               << RankedTensorType::get(tensor.shape(), tensor.elementType())
                               << ", but was given " << given.bytes.size() << " bytes";
  }
  tensor = HostTensor::fromBytes(tensor.shape(), tensor.elementType(), given.bytes);
  return success();
}

}  // namespace

FailureOr<std::vector<RankData>> CheckData::forProgram(const Signature& signature,
                                                       int64_t microBatches) const {
  Location location = signature.entryOf(0)->getLoc();
  std::vector<RankData> data = seededData(signature, seed);
  for (auto [rank, own] : llvm::enumerate(data)) {
    for (const Tensor& given : states) {
      auto state = own.state.find(given.name);
      if (state != own.state.end() && failed(fill(state->second, given, 1, location))) {
        return failure();
      }
    }
    for (auto [input, tensor] : llvm::zip_equal(signature.inputs, own.inputs)) {
      auto shares = llvm::filter_to_vector(
          inputs, [&](const Tensor& given) { return given.name == input.name; });
      if (shares.empty()) continue;
      if (failed(fill(tensor, shares[rank % shares.size()], microBatches, location))) {
        return failure();
      }
    }
  }
  return data;
}

LogicalResult CheckData::verifyAllUsed(const Signature& signature) const {
  auto verify = [&](StringRef kind, ArrayRef<Tensor> given,
                    const llvm::StringSet<>& names) -> LogicalResult {
    for (const Tensor& tensor : given) {
      if (names.contains(tensor.name)) continue;
      return emitError(signature.entryOf(0)->getLoc())
             << "the step has no " << kind << " '" << tensor.name << "'";
    }
    return success();
  };
  llvm::StringSet<> inputNames;
  llvm::StringSet<> stateNames;
  for (const Signature::Input& input : signature.inputs) inputNames.insert(input.name);
  for (train::StateOp state : signature.states) stateNames.insert(state.getSymName());
  return success(succeeded(verify("input", inputs, inputNames)) &&
                 succeeded(verify("state", states, stateNames)));
}

}  // namespace stepc
