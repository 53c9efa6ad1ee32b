#include "passes/execution/program_builder.h"

#include "llvm/ADT/DenseSet.h"

namespace stepc {

using namespace mlir;
using exec::Place;

ProgramBuilder::ProgramBuilder(exec::ProgramOp program)
    : ImplicitLocOpBuilder(program.getLoc(), program.getBody(), program.getBody()->end()),
      program_(program) {}

exec::ViewType ProgramBuilder::viewTypeOf(Type tensor) {
  auto shaped = cast<ShapedType>(tensor);
  return exec::ViewType::get(shaped.getShape(), shaped.getElementType());
}

Place ProgramBuilder::densePlaceOf(Value tensor) {
  Place place = placeOf(tensor);
  if (place.layout.isDense()) return place;
  Place dense = duplicate(place);
  // A copy made in a loop cannot serve the commands after it.
  bool isInLoop = getBlock() != program_.getBody();
  if (!isInLoop || place.buffer.getParentBlock() == getBlock()) bind(tensor, dense);
  return dense;
}

Place ProgramBuilder::placeThrough(const Layout& layout, Value tensor) {
  Place place = placeOf(tensor);
  if (std::optional<Layout> composed = layout.through(place.layout))
    return {place.buffer, *composed};
  place = densePlaceOf(tensor);
  return {place.buffer, layout.shifted(place.layout.offset())};
}

Place ProgramBuilder::allocate(Value tensor) {
  bind(tensor, create<exec::AllocOp>(viewTypeOf(tensor.getType())));
  return placeOf(tensor);
}

Place ProgramBuilder::duplicate(const Place& place) {
  auto type = exec::ViewType::get(place.layout.shape(), getElementTypeOrSelf(place.buffer));
  Place fresh = exec::placeOf(create<exec::AllocOp>(type));
  copy(place, fresh);
  return fresh;
}

void ProgramBuilder::copy(const Place& source, const Place& destination) {
  if (source == destination || source.layout.size() == 0) return;
  Value from = view(source);
  create<exec::CopyOp>(from, view(destination));
}

void ProgramBuilder::copyAll(ArrayRef<Place> sources, ArrayRef<Place> destinations) {
  DenseSet<Value> overwritten;
  for (const Place& destination : destinations) overwritten.insert(destination.buffer);
  SmallVector<Place> saved;
  for (auto [source, destination] : llvm::zip_equal(sources, destinations)) {
    bool isAtRisk = source != destination && overwritten.contains(source.buffer);
    saved.push_back(isAtRisk ? duplicate(source) : source);
  }
  for (auto [source, destination] : llvm::zip(saved, destinations)) copy(source, destination);
}

Place ProgramBuilder::state(FlatSymbolRefAttr name, Type tensor) {
  Value& buffer = states_[name];
  if (!buffer) {
    InsertionGuard guard(*this);
    if (getBlock() != program_.getBody()) setInsertionPoint(getBlock()->getParentOp());
    buffer = create<exec::StateOp>(viewTypeOf(tensor), name);
  }
  return exec::placeOf(buffer);
}

}  // namespace stepc
