#include "compiler/source_positions.h"

#include "dialects/train/dialect.h"
#include "llvm/Support/FormatVariadic.h"

namespace stepc {

using namespace mlir;

std::string formatPosition(Location location) {
  auto position = location->findInstanceOf<FileLineColLoc>();
  if (!position) return "";
  if (position.getLine() == 0) return position.getFilename().str();
  return llvm::formatv("{0}:{1}:{2}", position.getFilename().getValue(), position.getLine(),
                       position.getColumn());
}

SourcePositions::SourcePositions(ModuleOp module) {
  auto add = [&](Location location) {
    numbers_.try_emplace(location, static_cast<int>(table_.size()));
    table_.push_back(formatPosition(location));
  };
  module.walk([&](Operation* op) {
    // Ops that share a position here may not in the source that next hits the cache.
    op->setLoc(OpaqueLoc::get(table_.size(), TypeID::get<Operation>(), op->getLoc()));
    add(op->getLoc());
    opNames_[op->getLoc()] = op->getName().stripDialect();
    if (auto checks = op->getAttrOfType<ArrayAttr>("checks")) {
      checks.walk([&](train::CheckAttr check) { add(check.getLocation()); });
    }
  });
}

int SourcePositions::numberOf(Location location) const {
  auto found = numbers_.find(location);
  return found == numbers_.end() ? -1 : found->second;
}

}  // namespace stepc
