#include "compiler/importers/stablehlo/screening.h"

#include <string>

#include "compiler/importers/stablehlo/converter.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

constexpr StringLiteral kDynamicShapes = "dynamic shapes such as ";

/// What is unsupported about a type, or nothing.
std::string obstacleIn(Type type) {
  auto print = [](StringRef prefix, Type culprit) {
    std::string text = prefix.str();
    llvm::raw_string_ostream(text) << culprit;
    return text;
  };
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor) return print("values of type ", type);
  if (!tensor.hasStaticShape()) return print(kDynamicShapes, type);
  if (!isWithinLimits(tensor)) return "tensors of over 16 dimensions or 2^40 elements";
  if (llvm::cast<RankedTensorType>(type).getEncoding()) return "tensors with an encoding";
  Type element = tensor.getElementType();
  // StableHLO's FP8 overflows to NaN or infinity, where stepc's saturates.
  if (!train::isElementType(signless(element)) || isFp8(element) || element.isUnsignedInteger(1))
    return print("elements of type ", element);
  return "";
}

/// Each with the place of its first use.
using Obstacles = llvm::MapVector<std::string, Location, llvm::StringMap<unsigned>>;

void noteObstacles(Operation* op, Location position, const Rules& rules, Obstacles& obstacles) {
  if (!isa<func::FuncOp>(op) && !isReturn(op) && !rules.contains(nameOf(op)))
    obstacles.insert({nameOf(op), position});
  SmallVector<Type> types(op->getResultTypes());
  for (Region& region : op->getRegions()) llvm::append_range(types, region.getArgumentTypes());
  for (Type type : types) {
    std::string obstacle = obstacleIn(type);
    auto isDynamic = [](StringRef text) { return text.starts_with(kDynamicShapes); };
    // One dynamic shape leads to many.
    bool isKnown =
        isDynamic(obstacle) && llvm::any_of(llvm::make_first_range(obstacles), isDynamic);
    if (!obstacle.empty() && !isKnown) obstacles.insert({obstacle, position});
  }
}

LogicalResult report(const Obstacles& obstacles) {
  if (obstacles.empty()) return success();
  InFlightDiagnostic error = emitError(obstacles.front().second)
                             << "stepc does not support "
                             << llvm::join(llvm::make_first_range(obstacles), ", ");
  for (const auto& [obstacle, position] : llvm::drop_begin(obstacles))
    error.attachNote(position) << "the first use of " << obstacle;
  return error;
}

}  // namespace

LogicalResult screen(func::FuncOp main, const Rules& rules, SymbolTable& functions) {
  Obstacles obstacles;
  // An op of JAX's library has no position of its own, and takes that of a call.
  llvm::MapVector<Operation*, Location> reached;
  reached.insert({main, positionOf(main)});
  for (size_t next = 0; next < reached.size(); ++next) {
    auto [function, caller] = reached.begin()[next];
    function->walk<WalkOrder::PreOrder>([&](Operation* op) {
      Location position = positionOf(op->getLoc(), caller);
      noteObstacles(op, position, rules, obstacles);
      if (func::FuncOp callee = calleeOf(op, functions)) reached.insert({callee, position});
    });
  }
  return report(obstacles);
}

}  // namespace stepc::stablehlo
