#include "compiler/address_book.h"

#include <vector>

#include "llvm/ADT/TypeSwitch.h"

namespace stepc {

using namespace mlir;
using artifact::Address;
using artifact::Space;

namespace {

constexpr size_t kConstantAlignment = 64;

Address at(Space space, int64_t index, int64_t offset = 0) {
  return {space, static_cast<int32_t>(index), offset, 0, 0};
}

}  // namespace

AddressBook::AddressBook(artifact::ArtifactT& artifact) : artifact_(artifact) {
  for (auto [index, state] : llvm::enumerate(artifact.states)) {
    states_[state->tensor->name] = static_cast<int32_t>(index);
  }
  for (auto [index, axis] : llvm::enumerate(artifact.mesh)) {
    axes_[axis->name] = static_cast<int32_t>(index);
  }
}

Address AddressBook::of(const exec::Place& place) {
  Address start = startOf(place.buffer);
  int64_t offset = start.offset() + place.layout.offset() * elementBytes(place.buffer.getType());
  return {start.space(), start.index(), offset, start.micro_batch_stride(), start.slot_stride()};
}

Address AddressBook::startOf(Value buffer) {
  if (auto input = dyn_cast<BlockArgument>(buffer)) return at(Space::Input, input.getArgNumber());
  return TypeSwitch<Operation*, Address>(buffer.getDefiningOp())
      .Case([&](exec::StateOp op) { return at(Space::State, states_.at(op.getState())); })
      .Case([&](exec::ResultOp op) { return at(Space::Result, op.getIndex()); })
      .Case([&](exec::ConstantOp op) { return at(Space::Constants, 0, constantOffset(op)); })
      .Case([&](exec::AxisIndexOp op) { return at(Space::AxisIndex, axis(op.getAxis())); })
      .Case([&](exec::MicroBatchOp op) {
        Address whole = of(exec::placeOf(op.getSource()));
        return Address(whole.space(), whole.index(), whole.offset(), byteCount(op), 0);
      })
      .Default([&](Operation*) {
        return Address(Space::Arena, 0, *exec::arenaOffset(buffer), 0, exec::slotStride(buffer));
      });
}

int64_t AddressBook::constantOffset(exec::ConstantOp constant) {
  auto [known, isNew] = constants_.try_emplace(constant.getValue());
  if (!isNew) return known->second;
  std::vector<uint8_t>& bytes = artifact_.constants;
  bytes.resize(llvm::alignTo(bytes.size(), kConstantAlignment));
  known->second = std::ssize(bytes);
  llvm::append_range(
      bytes, HostTensor::fromElements(cast<DenseElementsAttr>(constant.getValue())).toBytes());
  return known->second;
}

}  // namespace stepc
