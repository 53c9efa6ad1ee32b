#include "compiler/importers/stablehlo/sharding.h"

#include <optional>
#include <string>

#include "compiler/importers/stablehlo/collectives.h"
#include "compiler/importers/stablehlo/converter.h"
#include "compiler/importers/stablehlo/sharding_text.h"
#include "llvm/ADT/StringExtras.h"
#include "passes/support/rank_marks.h"

namespace stepc::stablehlo {

using namespace mlir;
using train::MeshAxis;

namespace {

constexpr StringLiteral kManualComputation = "sdy.manual_computation";
constexpr StringLiteral kInShardings = "in_shardings";
constexpr StringLiteral kOutShardings = "out_shardings";

/// The mesh that the results of a manual computation are on.
std::optional<Mesh> sourceMeshOf(Operation* op) {
  std::optional<SmallVector<Sharding>> shardings = readShardings(op->getAttr(kOutShardings));
  if (!shardings || shardings->empty()) return std::nullopt;
  for (Operation& each : *op->getParentOfType<ModuleOp>().getBody()) {
    auto name = each.getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
    if (name && name == shardings->front().mesh) return readMesh(each.getAttr("mesh"));
  }
  return std::nullopt;
}

/// The one mesh of the module's manual computations, which is empty if there are none.
FailureOr<Mesh> manualMeshOf(ModuleOp module) {
  Mesh mesh;
  auto haveSameSize = [](MeshAxis a, MeshAxis b) { return a.size == b.size; };
  WalkResult walked = module.walk([&](Operation* op) -> WalkResult {
    if (op->getName().getStringRef() != kManualComputation || op->getNumResults() == 0) {
      return success();
    }
    auto refuse = [&] {
      return emitError(positionOf(op->getLoc(), module.getLoc())) << kManualComputation;
    };
    std::optional<Mesh> next = sourceMeshOf(op);
    if (!next) return refuse() << " needs shardings by whole axes of a named mesh";
    if (!mesh.empty() && !llvm::equal(mesh, *next, haveSameSize)) {
      return refuse() << " is on a second mesh, and a step can have only one";
    }
    mesh = *next;
    return success();
  });
  if (walked.wasInterrupted()) return failure();
  return mesh;
}

/// The first axis is the data axis, unless another has that name.
SmallVector<std::string> namesOf(const Mesh& mesh) {
  bool namesData = llvm::any_of(mesh, [](MeshAxis axis) { return axis.name == train::kDataAxis; });
  SmallVector<std::string> names;
  for (auto [position, axis] : llvm::enumerate(mesh)) {
    // The stage axis means a pipeline.
    bool isUsable = axis.name != train::kStageAxis && llvm::isASCII(axis.name);
    names.push_back(isUsable ? axis.name.str() : "axis" + std::to_string(position));
  }
  if (!namesData) names.front() = train::kDataAxis;
  return names;
}

/// For each dimension of a tensor, the axes of the module's mesh that split it.
using Splits = SmallVector<Mesh>;

/// Only manual axes count. Along the others every rank holds the whole.
SmallVector<Splits> readSplits(SourceOp& op, StringRef name, TypeRange wholes) {
  std::optional<Mesh> source = sourceMeshOf(op.operator->());
  std::optional<AxisNames> manual = readManualAxes(op->getAttr("manual_axes"));
  std::optional<SmallVector<Sharding>> shardings = readShardings(op->getAttr(name));
  if (!source || !manual || !shardings || shardings->size() != wholes.size()) {
    op.refuse("needs " + name + " for each tensor, by whole axes of a named mesh");
    return {};
  }
  llvm::StringMap<MeshAxis> axes;
  for (auto [from, to] : llvm::zip(*source, train::meshOf(op.operator->()))) {
    if (from.size > 1 && llvm::is_contained(*manual, from.name)) axes[from.name] = to;
  }
  SmallVector<Splits> all;
  for (auto [sharding, type] : llvm::zip(*shardings, wholes)) {
    ArrayRef<int64_t> shape = cast<ShapedType>(type).getShape();
    op.expect(sharding.dimensions.size() == shape.size(), "a sharding must have its tensor's rank");
    Splits& splits = all.emplace_back(shape.size());
    for (auto [names, split, whole] : llvm::zip(sharding.dimensions, splits, shape)) {
      int64_t extent = whole;
      for (StringRef axis : names) {
        if (!axes.contains(axis)) continue;
        split.push_back(axes[axis]);
        op.expect(extent % split.back().size == 0, "the ranks must divide a dimension evenly");
        extent /= split.back().size;
      }
    }
  }
  return all;
}

bool isPartOf(Expr part, RankedTensorType whole, const Splits& splits) {
  Shape shape(whole.getShape());
  for (auto [extent, axes] : llvm::zip(shape, splits)) {
    for (MeshAxis axis : axes) extent /= axis.size;
  }
  return part.shape().equals(shape);
}

Exprs convertManualComputation(SourceOp& op) {
  SmallVector<Splits> in = readSplits(op, kInShardings, op->getOperandTypes());
  SmallVector<Splits> out = readSplits(op, kOutShardings, op->getResultTypes());
  if (!op.expect(op->getNumRegions() == 1, "it must have a body")) return {};
  Exprs arguments(op.operands());
  for (auto [argument, splits] : llvm::zip(arguments, in)) {
    for (auto [dimension, axes] : llvm::enumerate(splits)) {
      argument = ownPart(argument, static_cast<int64_t>(dimension), axes);
    }
  }
  FailureOr<Exprs> results = op.converter().run(op->getRegion(0), arguments);
  if (failed(results)) return op.fail();
  for (auto [position, splits] : llvm::enumerate(out)) {
    if (!op.expect(position < results->size() &&
                       isPartOf((*results)[position], op.resultType(position), splits),
                   "its body must give a part of each result")) {
      return {};
    }
    for (auto [dimension, axes] : llvm::enumerate(splits)) {
      (*results)[position] = joinParts((*results)[position], static_cast<int64_t>(dimension), axes);
    }
  }
  return *results;
}

}  // namespace

LogicalResult declareMesh(ModuleOp module) {
  FailureOr<Mesh> mesh = manualMeshOf(module);
  FailureOr<int64_t> ranks = ranksOfCollectives(module);
  if (failed(mesh) || failed(ranks)) return failure();
  if (mesh->empty()) mesh->push_back({train::kDataAxis, *ranks});
  Shape sizes(llvm::map_range(*mesh, [](MeshAxis axis) { return axis.size; }));
  if (llvm::all_of(sizes, [](int64_t size) { return size == 1; })) return success();
  OpBuilder builder = OpBuilder::atBlockBegin(module.getBody());
  SmallVector<std::string> names = namesOf(*mesh);
  auto declared = builder.create<train::MeshOp>(
      module.getLoc(), builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(names)), sizes);
  declared->setAttr(kManualMesh, builder.getUnitAttr());
  return declared.verify();
}

void addShardingRules(Rules& rules) {
  rules[kManualComputation] = {Rule::kVariadic, convertManualComputation};
}

}  // namespace stepc::stablehlo
