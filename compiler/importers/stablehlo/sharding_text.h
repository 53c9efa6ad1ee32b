// Reads Shardy's attributes, which without its dialect are only text.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_SHARDING_TEXT_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_SHARDING_TEXT_H_

#include <optional>

#include "dialects/train/step_ops.h"

namespace stepc::stablehlo {

using Mesh = llvm::SmallVector<train::MeshAxis>;
using AxisNames = llvm::SmallVector<llvm::StringRef, 2>;

struct Sharding {
  llvm::StringRef mesh;
  /// The mesh axes that split each of a tensor's, the major one first.
  llvm::SmallVector<AxisNames> dimensions;
};

// Each gives nothing for any other attribute, and for sub-axes, unreduced axes or device orders.

/// `#sdy.mesh<["data"=2, "model"=4]>`
std::optional<Mesh> readMesh(mlir::Attribute attribute);
/// `#sdy<manual_axes{"data"}>`
std::optional<AxisNames> readManualAxes(mlir::Attribute attribute);
/// `#sdy.sharding_per_value<[<@mesh, [{"data"}, {}]>]>`
std::optional<llvm::SmallVector<Sharding>> readShardings(mlir::Attribute attribute);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_SHARDING_TEXT_H_
