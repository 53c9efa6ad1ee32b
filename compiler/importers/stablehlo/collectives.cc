#include "compiler/importers/stablehlo/collectives.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/importers/stablehlo/reducer.h"
#include "compiler/importers/stablehlo/sharding_text.h"
#include "dialects/train/collective_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stepc::stablehlo {

using namespace mlir;
using train::MeshAxis;

namespace {

constexpr StringLiteral kGroups = "replica_groups";
constexpr StringLiteral kReplicas = "mhlo.num_replicas";
constexpr StringLiteral kPartitions = "mhlo.num_partitions";
constexpr StringLiteral kReplicaId = "stablehlo.replica_id";
constexpr StringLiteral kPartitionId = "stablehlo.partition_id";

/// 0 if the module does not say.
int64_t declaredCount(ModuleOp module, StringRef name) {
  auto count = module->getAttrOfType<IntegerAttr>(name);
  return count ? static_cast<int64_t>(count.getValue().getLimitedValue(INT32_MAX)) : 0;
}

/// StableHLO's processes are replicas by partitions, and stepc's ranks are one or the other.
bool ranksAreReplicas(Operation* op) {
  auto module = op->getParentOfType<ModuleOp>();
  auto isMesh = [](Operation& each) { return each.getName().getStringRef() == "sdy.mesh"; };
  return declaredCount(module, kReplicas) > 1 ||
         (declaredCount(module, kPartitions) <= 1 && llvm::none_of(*module.getBody(), isMesh));
}

Shape sizesOf(ArrayRef<MeshAxis> axes) {
  return Shape(llvm::map_range(axes, [](MeshAxis axis) { return axis.size; }));
}

/// The mesh axes that each group runs along, the major one first, if there are such.
std::optional<Mesh> axesAlong(ArrayRef<int64_t> groups, int64_t groupSize, const Mesh& mesh) {
  SmallVector<int64_t> ranks(groups);
  llvm::sort(ranks);
  if (!llvm::equal(ranks, llvm::seq(rankCount(mesh)))) return {};
  SmallVector<int64_t> strides = computeSuffixProduct(sizesOf(mesh));
  SmallVector<size_t> chosen;
  for (int64_t covered = 1; covered < groupSize; covered *= mesh[chosen.front()].size) {
    auto axes = llvm::seq(mesh.size());
    auto next = llvm::find_if(axes, [&](size_t axis) {
      return mesh[axis].size > 1 && strides[axis] == groups[covered] - groups[0];
    });
    if (next == axes.end()) return {};
    chosen.insert(chosen.begin(), *next);
  }
  Mesh along = llvm::map_to_vector(chosen, [&](size_t axis) { return mesh[axis]; });
  if (rankCount(along) != groupSize) return {};
  SmallVector<int64_t> stridesInGroup = computeSuffixProduct(sizesOf(along));
  for (auto [index, rank] : llvm::enumerate(groups)) {
    auto place = static_cast<int64_t>(index) % groupSize;
    int64_t expected = groups[index - place];
    for (auto [axis, stride] : llvm::zip(chosen, stridesInGroup)) {
      expected += place / stride % mesh[axis].size * strides[axis];
    }
    if (rank != expected) return {};
  }
  return along;
}

/// The mesh axes of a collective.
Mesh axesOf(SourceOp& op) {
  Mesh mesh = train::meshOf(op.operator->());
  auto groups = op->getAttrOfType<DenseIntElementsAttr>(kGroups);
  if (!op.expect(groups && groups.getType().getRank() == 2 && groups.getElementType().isInteger(64),
                 "replica_groups must be a matrix of i64")) {
    return {};
  }
  if (!ranksAreReplicas(op.operator->()) && !op->getAttr("use_global_device_ids")) {
    op.refuse("is supported among partitions only with use_global_device_ids");
    return {};
  }
  llvm::erase_if(mesh, [](MeshAxis axis) { return axis.size == 1; });
  if (groups.empty()) return mesh;
  std::optional<Mesh> axes;
  if (groups.size() == rankCount(mesh)) {
    axes = axesAlong(llvm::to_vector(groups.getValues<int64_t>()), groups.getType().getDimSize(1),
                     mesh);
  }
  if (axes) return *axes;
  op.refuse("has groups that do not run along whole axes of the mesh of " + Twine(rankCount(mesh)) +
            " rank(s); give the mesh an axis for them");
  return {};
}

Reducer reducerOf(SourceOp& op) {
  std::optional<Reducer> reducer;
  if (op->getNumRegions() == 1) reducer = Reducer::match(op->getRegion(0));
  auto isReduced = [&](Type type) { return getElementTypeOrSelf(type) == reducer->element; };
  if (reducer && llvm::all_of(op->getOperandTypes(), isReduced)) return *reducer;
  op.refuse("must take a sum, product, maximum or minimum in its operands' type");
  return {};
}

/// Booleans travel as bytes.
Expr asNumbers(Expr input) {
  return input.elementType().isInteger(1) ? cast(input, input.builder().getI8Type()) : input;
}

Expr swapWithFirst(Expr input, int64_t dimension) {
  auto permutation = llvm::to_vector(llvm::seq(input.rank()));
  std::swap(permutation[0], permutation[dimension]);
  return train::make<train::TransposeOp>(input.builder(),
                                         applyPermutation(input.shape(), permutation),
                                         input.elementType(), input.value(), permutation);
}

/// Gives a dimension a new extent by an op on pieces, which are runs of a tensor's elements.
/// `build` takes the tensor with that dimension first, and the type that it is to have.
Expr byPieces(Expr input, int64_t dimension, int64_t extent,
              function_ref<Value(Expr, RankedTensorType)> build) {
  ImplicitLocOpBuilder& builder = input.builder();
  if (elementCount(input) == 0) {
    return train::full(builder, train::withExtent(input.shape(), dimension, extent),
                       input.elementType(), 0);
  }
  Expr rows = swapWithFirst(input, dimension);
  auto type = RankedTensorType::get(train::withExtent(rows.shape(), 0, extent), rows.elementType());
  return swapWithFirst(train::reshape({builder, build(rows, type)}, type.getShape()), dimension);
}

RankedTensorType flattened(RankedTensorType type) { return type.clone({type.getNumElements()}); }

Exprs convertAllReduce(SourceOp& op) {
  Mesh axes = axesOf(op);
  Reducer reducer = reducerOf(op);
  if (op.hasFailed()) return {};
  Exprs results;
  for (Expr operand : op.operands()) {
    Expr total = asNumbers(reducer.recode(operand));
    for (MeshAxis axis : axes) {
      total = train::make<train::AllreduceOp>(op.builder(), total.shape(), total.elementType(),
                                              reducer.reduction, total.value(), axis.name);
    }
    results.push_back(reducer.recode(castLike(total, operand)));
  }
  return results;
}

Exprs convertAllGather(SourceOp& op) {
  Mesh axes = axesOf(op);
  Exprs results;
  for (auto [position, part] : llvm::enumerate(op.operands())) {
    int64_t dimension = op.axis("all_gather_dim", part.rank());
    if (op.hasFailed() ||
        !op.expect(position < op->getNumResults() &&
                       op.resultType(position).getShape().equals(train::withExtent(
                           part.shape(), dimension, part.shape()[dimension] * rankCount(axes))),
                   "a result must hold each rank's operand")) {
      return {};
    }
    results.push_back(joinParts(part, dimension, axes));
  }
  return results;
}

Exprs convertReduceScatter(SourceOp& op) {
  Mesh axes = axesOf(op);
  Reducer reducer = reducerOf(op);
  Expr operand = op.operand(0);
  int64_t dimension = op.axis("scatter_dimension", operand.rank());
  if (op.hasFailed() || !op.expect(operand.shape()[dimension] % rankCount(axes) == 0,
                                   "the ranks must divide its dimension evenly")) {
    return {};
  }
  Expr total = asNumbers(reducer.recode(operand));
  for (MeshAxis axis : axes) {
    auto scatter = [&](Expr rows, RankedTensorType type) {
      return op.builder()
          .create<train::ReduceScatterOp>(TypeRange(flattened(type)), reducer.reduction,
                                          ValueRange(rows.value()), axis.name)
          .getResult(0);
    };
    total = byPieces(total, dimension, total.shape()[dimension] / axis.size, scatter);
  }
  return {reducer.recode(castLike(total, operand))};
}

Exprs convertProcessId(SourceOp& op) {
  ImplicitLocOpBuilder& builder = op.builder();
  Expr id = train::integer(builder, 0);
  if (ranksAreReplicas(op.operator->()) == (op->getName().getStringRef() == kReplicaId)) {
    for (MeshAxis axis : train::meshOf(op.operator->())) {
      if (axis.size == 1) continue;
      id = id * train::integer(builder, axis.size) +
           train::make<train::AxisIndexOp>(builder, {}, builder.getI64Type(), axis.name);
    }
  }
  return {cast(id, builder.getI32Type())};
}

}  // namespace

int64_t rankCount(ArrayRef<MeshAxis> axes) { return elementCount(sizesOf(axes)); }

Expr joinParts(Expr part, int64_t dimension, ArrayRef<MeshAxis> axes) {
  Expr whole = part;
  for (MeshAxis axis : llvm::reverse(axes)) {
    auto gather = [&](Expr rows, RankedTensorType type) {
      Value piece = asNumbers(reshape(rows, elementCount(rows)));
      auto gathered = rows.builder().create<train::AllGatherOp>(
          TypeRange(type.clone(getElementTypeOrSelf(piece))), ValueRange(piece), axis.name);
      return castLike({rows.builder(), gathered.getResult(0)}, rows).value();
    };
    whole = byPieces(whole, dimension, whole.shape()[dimension] * axis.size, gather);
  }
  return whole;
}

Expr ownPart(Expr whole, int64_t dimension, ArrayRef<MeshAxis> axes) {
  Expr part = whole;
  for (MeshAxis axis : axes) {
    auto shard = [&](Expr rows, RankedTensorType type) -> Value {
      return rows.builder().create<train::ShardOp>(flattened(type), rows.value(), axis.name);
    };
    part = byPieces(part, dimension, part.shape()[dimension] / axis.size, shard);
  }
  return part;
}

FailureOr<int64_t> ranksOfCollectives(ModuleOp module) {
  int64_t named = 0;
  module.walk([&](Operation* op) {
    auto groups = op->getAttrOfType<DenseIntElementsAttr>(kGroups);
    if (groups || llvm::is_contained({kReplicaId, kPartitionId}, op->getName().getStringRef())) {
      named = std::max<int64_t>({named, 1, groups ? groups.size() : 0});
    }
  });
  if (named == 0) return 1;
  auto [fewer, more] =
      std::minmax({declaredCount(module, kReplicas), declaredCount(module, kPartitions)});
  if (fewer > 1)
    return emitError(module.getLoc(),
                     "a program with both replicas and partitions is not supported");
  return more == 0 ? named : more;
}

void addCollectiveRules(Rules& rules) {
  rules["stablehlo.all_gather"] = {Rule::kVariadic, convertAllGather};
  rules["stablehlo.all_reduce"] = {Rule::kVariadic, convertAllReduce};
  rules["stablehlo.reduce_scatter"] = {1, convertReduceScatter};
  rules[kPartitionId] = {0, convertProcessId};
  rules[kReplicaId] = {0, convertProcessId};
}

}  // namespace stepc::stablehlo
