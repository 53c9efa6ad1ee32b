// Says where in an artifact's spaces the views of a planned program are.

#ifndef STEPC_COMPILER_ADDRESS_BOOK_H_
#define STEPC_COMPILER_ADDRESS_BOOK_H_

#include <cstdint>

#include "dialects/exec/place.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc {

class AddressBook {
 public:
  /// The artifact's mesh and states must be there already.
  explicit AddressBook(artifact::ArtifactT& artifact);

  /// A constant is added to the artifact when it is first asked for.
  artifact::Address of(const exec::Place& place);
  int32_t axis(llvm::StringRef name) const { return axes_.at(name); }

 private:
  artifact::Address startOf(mlir::Value buffer);
  int64_t constantOffset(exec::ConstantOp constant);

  artifact::ArtifactT& artifact_;
  llvm::StringMap<int32_t> states_;
  llvm::StringMap<int32_t> axes_;
  llvm::DenseMap<mlir::Attribute, int64_t> constants_;
};

}  // namespace stepc

#endif  // STEPC_COMPILER_ADDRESS_BOOK_H_
