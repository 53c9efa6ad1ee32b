// The positions in the user's source that an artifact refers to.

#ifndef STEPC_COMPILER_SOURCE_POSITIONS_H_
#define STEPC_COMPILER_SOURCE_POSITIONS_H_

#include <string>
#include <vector>

#include "llvm/ADT/DenseMap.h"
#include "mlir/IR/BuiltinOps.h"

namespace stepc {

/// "file:line:column", or nothing if the location holds no position.
std::string formatPosition(mlir::Location location);

/// Numbers positions by the order of a module's ops as it was read. Equal programs at other lines
/// get the same numbers, so a cached artifact needs only a new table.
class SourcePositions {
 public:
  /// Gives each op a location of its own, which still shows the same position.
  explicit SourcePositions(mlir::ModuleOp module);

  /// -1 if the location is not from the source.
  int numberOf(mlir::Location location) const;
  /// The source's op at that location, without its dialect; or nothing.
  llvm::StringRef opNameAt(mlir::Location location) const { return opNames_.lookup(location); }
  const std::vector<std::string>& table() const { return table_; }

 private:
  llvm::DenseMap<mlir::Location, int> numbers_;
  llvm::DenseMap<mlir::Location, llvm::StringRef> opNames_;
  std::vector<std::string> table_;
};

}  // namespace stepc

#endif  // STEPC_COMPILER_SOURCE_POSITIONS_H_
