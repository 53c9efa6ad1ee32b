#include "passes/execution/copy_elider.h"

#include <limits>
#include <utility>

#include "llvm/ADT/Sequence.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;
using exec::Place;

namespace {

constexpr int64_t kEnd = std::numeric_limits<int64_t>::max();

/// If `view` is all of its buffer, each element once, gives the place that the buffer's elements
/// would have, in their own order, were the view at `other`.
std::optional<Place> homeFor(const Place& view, const Place& other) {
  auto order = llvm::to_vector(llvm::seq(view.layout.rank()));
  llvm::stable_sort(order, [&](int64_t a, int64_t b) {
    return view.layout.strides()[a] > view.layout.strides()[b];
  });
  if (!view.layout.permuted(order).isDense() || view.layout.size() != elementCount(view.buffer)) {
    return std::nullopt;
  }
  return Place{other.buffer, other.layout.permuted(order)};
}

/// The operands of commands that are the buffer or a view of it.
SmallVector<OpOperand*> commandUses(Value buffer) {
  SmallVector<OpOperand*> uses;
  SmallVector<Value> views = {buffer};
  while (!views.empty()) {
    for (OpOperand& use : views.pop_back_val().getUses()) {
      if (auto view = dyn_cast<exec::ViewOp>(use.getOwner())) {
        views.push_back(view);
      } else {
        uses.push_back(&use);
      }
    }
  }
  return uses;
}

bool isSelfCopy(Operation* op) {
  auto copy = dyn_cast<exec::CopyOp>(op);
  return copy && exec::placeOf(copy.getSource()) == exec::placeOf(copy.getDestination());
}

}  // namespace

CopyElider::CopyElider(Block& block) : block_(block) {
  for (auto [index, op] : llvm::enumerate(block)) {
    int64_t time = times_[&op] = static_cast<int64_t>(index);
    for (exec::Access& access : exec::accessesOf(&op)) {
      events_.push_back({time, &op, std::move(access)});
      file(events_.size() - 1);
    }
  }
}

CopyElider::~CopyElider() {
  block_.walk([](exec::CopyOp copy) {
    if (isSelfCopy(copy)) copy.erase();
  });
  for (auto loop : block_.getOps<exec::MicroBatchesOp>()) eraseDeadOps(*loop.getBody());
  eraseDeadOps(block_);
}

void CopyElider::file(size_t event) {
  const auto& [place, writes] = events_[event].access;
  Uses& uses = uses_[place.buffer];
  uses.all.push_back(event);
  (writes ? uses.writes : uses.reads).insert(place.layout, event);
}

bool CopyElider::isLocalAlloc(Value buffer) const {
  return buffer.getDefiningOp<exec::AllocOp>() && buffer.getParentBlock() == &block_;
}

SmallVector<const CopyElider::Event*> CopyElider::eventsOf(Value buffer) const {
  SmallVector<const Event*> events;
  for (size_t event : uses_.at(buffer).all) {
    if (!idle_.contains(events_[event].op)) events.push_back(&events_[event]);
  }
  llvm::stable_sort(events, [](const Event* a, const Event* b) { return a->time < b->time; });
  return events;
}

bool CopyElider::isTouched(const Place& place, int64_t first, int64_t last, bool onlyWrites) const {
  bool found = false;
  auto check = [&](size_t number) {
    const Event& event = events_[number];
    found |= first <= event.time && event.time <= last && !idle_.contains(event.op);
  };
  const Uses& uses = uses_.at(place.buffer);
  uses.writes.forEachOverlapping(place.layout, check);
  if (!found && !onlyWrites) uses.reads.forEachOverlapping(place.layout, check);
  return found;
}

/// Whether the command that first writes a buffer could write it at `home`, though it may itself
/// need the `old` contents there.
bool CopyElider::canOverwrite(ArrayRef<const Event*> life, const Place& old,
                              const Place& home) const {
  const Event& first = *life.front();
  if (!isTouched(old, first.time, first.time, /*onlyWrites=*/false)) return true;
  std::optional<Layout> layout = first.access.place.layout.through(home.layout);
  if (!layout || (life.size() > 1 && life[1]->time == first.time)) return false;
  Place output{home.buffer, *layout};
  if (auto copy = dyn_cast<exec::CopyOp>(first.op))
    return exec::placeOf(copy.getSource()) == output;
  auto launch = dyn_cast<exec::LaunchOp>(first.op);
  return launch && !isTouched(old, first.time, first.time, /*onlyWrites=*/true) &&
         llvm::all_of(launch.getInputsMutable(), [&](OpOperand& input) {
           return !exec::placeOf(input.get()).mayOverlap(old) || exec::isReadInPlace(input, output);
         });
}

CopyElider::Obstacle CopyElider::produceInDestination(exec::CopyOp copy) {
  if (isSelfCopy(copy)) return std::nullopt;
  Place source = exec::placeOf(copy.getSource());
  Place destination = exec::placeOf(copy.getDestination());
  if (!isLocalAlloc(source.buffer))
    return "it already has a place, such as an input or another slot";
  std::optional<Place> home = homeFor(source, destination);
  if (!home || source.buffer == destination.buffer)
    return "it is only part of what its producer writes";

  int64_t now = times_.at(copy);
  SmallVector<const Event*> life = eventsOf(source.buffer);
  const Event& first = *life.front();
  if (first.time == now || isTouched(destination, first.time + 1, now - 1, /*onlyWrites=*/false) ||
      !canOverwrite(life, destination, *home)) {
    return "its destination is still in use when it is produced";
  }
  if (isTouched(source, now + 1, kEnd, /*onlyWrites=*/true) ||
      isTouched(destination, now + 1, life.back()->time, /*onlyWrites=*/true)) {
    return "it is still needed after its destination changes";
  }
  return rehome(source.buffer, *home);
}

CopyElider::Obstacle CopyElider::consumeFromSource(exec::CopyOp copy) {
  if (isSelfCopy(copy)) return std::nullopt;
  Place source = exec::placeOf(copy.getSource());
  Place destination = exec::placeOf(copy.getDestination());
  std::optional<Place> home = homeFor(destination, source);
  int64_t now = times_.at(copy);
  bool canMove = home && isLocalAlloc(destination.buffer);
  auto life = canMove ? eventsOf(destination.buffer) : SmallVector<const Event*>();
  if (life.empty() || life.front()->time != now) return "its destination has a place of its own";
  auto isSpare = [&] {
    return exec::isInArena(source.buffer) && source.buffer.getParentBlock() == &block_ &&
           source.layout.isInjective() && !isTouched(source, now + 1, kEnd, /*onlyWrites=*/false);
  };
  bool bothStay = !isTouched(destination, now + 1, kEnd, /*onlyWrites=*/true) &&
                  !isTouched(source, now + 1, life.back()->time, /*onlyWrites=*/true);
  if (!bothStay && !isSpare()) return "it and its copy are both needed, and one of them changes";
  return rehome(destination.buffer, *home);
}

CopyElider::Obstacle CopyElider::rehome(Value buffer, const Place& home) {
  SmallVector<std::pair<OpOperand*, Layout>> moves;
  for (OpOperand* use : commandUses(buffer)) {
    std::optional<Layout> layout = exec::placeOf(use->get()).layout.through(home.layout);
    if (!layout || !exec::acceptsLayout(*use, *layout))
      return "a command cannot take the new strides";
    moves.emplace_back(use, std::move(*layout));
  }
  Operation* declaration = home.buffer.getDefiningOp();
  Operation* alloc = buffer.getDefiningOp();
  if (declaration && declaration->getBlock() == &block_ &&
      times_.at(alloc) < times_.at(declaration)) {
    // A bucket is written where it is declared, and a piece needs its source.
    if (isa<exec::CoalesceTensorOp>(declaration)) return "its bucket is made later";
    declaration->moveBefore(alloc);
    times_[declaration] = times_.at(alloc);
    if (auto piece = dyn_cast<exec::MicroBatchOp>(declaration)) {
      OpBuilder builder(piece);
      piece.getSourceMutable().set(
          exec::buildView(builder, piece.getLoc(), exec::placeOf(piece.getSource())));
    }
  }
  for (auto& [use, layout] : moves) {
    OpBuilder builder(use->getOwner());
    use->set(exec::buildView(builder, use->getOwner()->getLoc(), {home.buffer, layout}));
  }

  Uses moved = std::exchange(uses_[buffer], {});
  for (size_t number : moved.all) {
    Event& event = events_[number];
    if (isSelfCopy(event.op)) {
      idle_.insert(event.op);
      continue;
    }
    event.access.place = {home.buffer, *event.access.place.layout.through(home.layout)};
    file(number);
  }
  return std::nullopt;
}

}  // namespace stepc
