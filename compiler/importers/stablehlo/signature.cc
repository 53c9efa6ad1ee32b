#include "compiler/importers/stablehlo/signature.h"

#include "compiler/importers/stablehlo/converter.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

/// JAX names an argument by its path, such as `state[0]['w']`, which becomes `state.0.w`.
std::string suggestedName(BlockArgument argument) {
  std::string name;
  auto path = dyn_cast<NameLoc>(argument.getLoc());
  for (char letter : path ? path.getName().getValue() : "") {
    if (llvm::isAlnum(letter) || letter == '_') {
      name += letter;
    } else if (!name.empty() && name.back() != '.') {
      name += '.';
    }
  }
  if (name.empty() || llvm::isDigit(name.front()))
    return "arg" + std::to_string(argument.getArgNumber());
  return StringRef(name).rtrim('.').str();
}

LogicalResult pairAliases(func::FuncOp main, MutableArrayRef<Argument> arguments,
                          llvm::BitVector& isFree) {
  for (auto [position, argument, type] : llvm::enumerate(arguments, main.getArgumentTypes())) {
    Attribute alias = main.getArgAttr(position, "tf.aliasing_output");
    if (!alias) continue;
    auto number = dyn_cast<IntegerAttr>(alias);
    uint64_t result = number ? number.getValue().getLimitedValue() : isFree.size();
    if (result >= isFree.size() || !isFree[result] || main.getResultTypes()[result] != type) {
      return emitError(positionOf(main))
             << "tf.aliasing_output of argument " << position
             << " must name a result of its type that no other argument names";
    }
    argument.next = result;
    isFree.reset(result);
  }
  return success();
}

/// A donor names no result. As in JAX, it takes the first one of its type.
void pairDonors(func::FuncOp main, MutableArrayRef<Argument> arguments, llvm::BitVector& isFree) {
  for (auto [position, argument, type] : llvm::enumerate(arguments, main.getArgumentTypes())) {
    auto isDonor = main.getArgAttrOfType<BoolAttr>(position, "jax.buffer_donor");
    if (argument.next || !isDonor || !isDonor.getValue()) continue;
    for (unsigned result : isFree.set_bits()) {
      if (main.getResultTypes()[result] != type) continue;
      argument.next = result;
      isFree.reset(result);
      break;
    }
  }
}

}  // namespace

FailureOr<SmallVector<Argument>> readArguments(func::FuncOp main) {
  SmallVector<Argument> arguments;
  // The states share the module's symbols with the step.
  llvm::StringSet<> taken = {main.getName()};
  for (BlockArgument argument : main.getArguments()) {
    std::string name = suggestedName(argument);
    while (!taken.insert(name).second) name += "_" + std::to_string(argument.getArgNumber());
    arguments.push_back({name, std::nullopt});
  }
  llvm::BitVector isFree(main.getNumResults(), true);
  if (failed(pairAliases(main, arguments, isFree))) return failure();
  pairDonors(main, arguments, isFree);
  return arguments;
}

}  // namespace stepc::stablehlo
