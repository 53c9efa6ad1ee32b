#include "interpreter/memory.h"

#include <algorithm>

namespace stepc::interpreter {

using namespace mlir;

struct Storage {
  static constexpr int32_t kNobody = -1;
  /// A NaN in every float type.
  static constexpr char kPoison = '\xff';

  explicit Storage(int64_t size) : bytes(size, kPoison), holders(size, kNobody), pins(size) {}

  std::vector<char> bytes;
  std::vector<int32_t> holders;
  std::vector<int32_t> pins;
};

namespace {

/// Visits the storage's index of each byte of each element, in row-major order.
template <typename Visitor>
void forEachByte(const View& view, const Visitor& visit) {
  Layout layout = view.layout.coalesced();
  int64_t width = elementBytes(view.elementType);
  Shape point(layout.rank());
  int64_t position = layout.offset();
  for (int64_t remaining = view.layout.size(); remaining > 0; --remaining) {
    for (int64_t byte = 0; byte < width; ++byte) visit(view.base + position * width + byte);
    for (int64_t axis = layout.rank() - 1; axis >= 0; --axis) {
      position += layout.strides()[axis];
      if (++point[axis] < layout.shape()[axis]) break;
      position -= point[axis] * layout.strides()[axis];
      point[axis] = 0;
    }
  }
}

template <typename Predicate>
std::optional<int32_t> findHolder(const View& view, const Predicate& matches) {
  std::optional<int32_t> found;
  forEachByte(view, [&](int64_t byte) {
    if (!found && matches(view.storage->holders[byte])) found = view.storage->holders[byte];
  });
  return found;
}

void setHolder(const View& view, int32_t holder) {
  forEachByte(view, [&](int64_t byte) { view.storage->holders[byte] = holder; });
}

void store(const View& view, const HostTensor& values) {
  std::vector<char> bytes = values.toBytes();
  auto next = bytes.begin();
  forEachByte(view, [&](int64_t byte) { view.storage->bytes[byte] = *next++; });
  setHolder(view, view.buffer);
}

}  // namespace

Memory::Memory(int64_t arenaBytes)
    : arena_(std::make_shared<Storage>(std::max<int64_t>(arenaBytes, 0))) {}

int32_t Memory::addHolder(const Holder& holder) {
  holders_.push_back(holder);
  return static_cast<int32_t>(holders_.size() - 1);
}

View Memory::allocate(Value buffer) {
  return {std::make_shared<Storage>(byteCount(buffer)), 0, addHolder({buffer.getLoc(), false}),
          getElementTypeOrSelf(buffer), Layout::dense(shapeOf(buffer))};
}

FailureOr<View> Memory::allocateAt(Value buffer, int64_t offset) {
  if (offset < 0 || offset > std::ssize(arena_->bytes) - byteCount(buffer)) {
    return emitError(buffer.getLoc(), "the buffer is outside the arena");
  }
  return View{arena_, offset, addHolder({buffer.getLoc(), false}), getElementTypeOrSelf(buffer),
              Layout::dense(shapeOf(buffer))};
}

View Memory::allocateHolding(Value buffer, const HostTensor& contents) {
  View view = allocate(buffer);
  store(view, contents);
  return view;
}

LogicalResult Memory::refuse(Operation* user, int32_t holder) const {
  InFlightDiagnostic error = user->emitOpError();
  if (holder == Storage::kNobody) return error << "needs memory that nothing has written";
  Diagnostic& note = error.attachNote(holders_[holder].location);
  if (holders_[holder].isTransfer) {
    note << "the transfer starts here";
    return error << "touches the memory of a transfer in flight";
  }
  note << "this buffer was the last to write it";
  return error << "needs memory that holds the data of another buffer or micro-batch";
}

LogicalResult Memory::checkReadable(Operation* user, const View& view) const {
  auto other = findHolder(view, [&](int32_t holder) { return holder != view.buffer; });
  return other ? refuse(user, *other) : success();
}

FailureOr<HostTensor> Memory::read(Operation* user, const View& view) const {
  if (failed(checkReadable(user, view))) return failure();
  std::vector<char> bytes(view.layout.size() * elementBytes(view.elementType));
  auto next = bytes.begin();
  forEachByte(view, [&](int64_t byte) { *next++ = view.storage->bytes[byte]; });
  return HostTensor::fromBytes(view.layout.shape(), view.elementType, bytes);
}

LogicalResult Memory::checkWritable(Operation* user, const View& view) const {
  auto transfer = findHolder(view, [&](int32_t holder) {
    return holder != Storage::kNobody && holders_[holder].isTransfer;
  });
  if (transfer) return refuse(user, *transfer);
  bool isPinned = false;
  forEachByte(view, [&](int64_t byte) { isPinned |= view.storage->pins[byte] > 0; });
  return isPinned ? user->emitOpError("writes memory that a transfer in flight reads") : success();
}

LogicalResult Memory::write(Operation* user, const View& view, const HostTensor& values) {
  if (failed(checkWritable(user, view))) return failure();
  store(view, values);
  return success();
}

LogicalResult Memory::lend(Operation* transfer, const View& view) {
  if (failed(checkWritable(transfer, view))) return failure();
  setHolder(view, addHolder({transfer->getLoc(), true}));
  return success();
}

void Memory::reclaim(const View& view) { setHolder(view, view.buffer); }

LogicalResult Memory::pin(Operation* transfer, const View& view) {
  if (failed(checkReadable(transfer, view))) return failure();
  forEachByte(view, [&](int64_t byte) { ++view.storage->pins[byte]; });
  return success();
}

void Memory::unpin(const View& view) {
  forEachByte(view, [&](int64_t byte) { --view.storage->pins[byte]; });
}

}  // namespace stepc::interpreter
