// train.max_pool and train.mean_pool. Both decompose into a pool along each axis in turn.

#include <cmath>
#include <utility>
#include <vector>

#include "dialects/train/formulas.h"
#include "dialects/train/image_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/verification.h"
#include "dialects/train/windows.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::train {

using namespace mlir;

namespace {

template <typename Op>
Placement placementOf(Op op) {
  return {op, op.getInput(), op.getResult(), op.getWindow()};
}

/// Whether the count is that of the whole windows, or has one more for what they leave out.
bool hasLegalCount(const Window& window) {
  int64_t whole = wholeWindows(window);
  int64_t room = window.before + window.extent + window.after - window.span();
  bool canRoundUp = room % window.stride != 0 && room > -window.stride &&
                    window.position(whole, 0) < window.extent;
  return window.count == whole || (canRoundUp && window.count == whole + 1);
}

LogicalResult verifyPool(const Placement& placement) {
  if (failed(placement.verify())) return failure();
  Shape shape(shapeOf(placement.image).take_front(2));
  for (const Window& window : placement.windows()) {
    auto [least, most] = std::minmax(window.before, window.after);
    if (least < 0 || most >= window.span()) {
      return placement.op->emitOpError() << "padding must be from 0 to " << window.span() - 1
                                         << ", not " << (least < 0 ? least : most);
    }
    if (window.dilation > window.extent) {
      return placement.op->emitOpError() << "a dilation of " << window.dilation
                                         << " could step over an extent of " << window.extent;
    }
    shape.push_back(hasLegalCount(window) ? window.count : wholeWindows(window));
  }
  return verifyType(placement.op, "result", placement.result, shape,
                    getElementTypeOrSelf(placement.image));
}

/// Calls back with the row-major number of each element of the result, that of its plane's first
/// element in the input, and its taps.
void forEachWindow(const Placement& placement,
                   function_ref<void(int64_t, int64_t, ArrayRef<Tap>)> visit) {
  std::vector<std::vector<Tap>> taps = tapsInside(placement.windows());
  int64_t area = elementCount(shapeOf(placement.image).drop_front(2));
  for (int64_t i : llvm::seq(elementCount(placement.result))) {
    visit(i, i / std::ssize(taps) * area, taps[i % std::ssize(taps)]);
  }
}

/// The windows along one axis of an image that is channels last.
struct Sweep {
  Expr tapsOf(Expr image, double padding) const {
    return unfold(padToReach(image, padding, axis, window), axis, window);
  }
  /// Drops the unit axis that a reduction has left of the taps.
  Expr asImage(Expr reduced) const {
    Shape shape(reduced.shape());
    shape.erase(shape.begin() + axis + 1);
    return reshape(reduced, shape);
  }
  Expr asTaps(Expr image) const {
    Shape shape(image.shape());
    shape.insert(shape.begin() + axis + 1, 1);
    return reshape(image, shape);
  }
  Expr combine(Reduction reduction, Expr taps) const {
    return asImage(reduce(reduction, taps, axis + 1));
  }

  // These broadcast against the taps.
  Expr tapNumbers() const { return countAlong(*builder, rank + 1, axis + 1, window.size); }
  Expr positions() const {
    Expr starts = countAlong(*builder, rank + 1, axis, window.count) * window.stride;
    starts = starts - window.before;
    return starts + tapNumbers() * window.dilation;
  }
  Expr fallsWithin(int64_t first, int64_t end) const {
    Expr at = positions();
    Expr isAfterFirst = compare(Comparison::Ge, at, first);
    return isAfterFirst & compare(Comparison::Lt, at, end);
  }

  ImplicitLocOpBuilder* builder;
  int64_t rank;
  int64_t axis;
  Window window;
};

/// The last axis comes first, so that ties are broken in row-major order.
SmallVector<Sweep, 3> sweepsOf(ImplicitLocOpBuilder& builder, const Placement& placement) {
  Windows windows = placement.windows();
  SmallVector<Sweep, 3> sweeps;
  for (int64_t spatial : llvm::reverse(llvm::seq(std::ssize(windows)))) {
    sweeps.push_back({&builder, std::ssize(windows) + 2, storedAxis(spatial), windows[spatial]});
  }
  return sweeps;
}

/// The maxima along one axis. Both directions build them, and CSE shares them.
struct Maxima {
  Maxima(const Sweep& sweep, Expr image)
      : sweep(sweep),
        taps(sweep.tapsOf(image, -HUGE_VAL)),
        image(sweep.combine(Reduction::Max, taps)) {}

  /// True for one tap of each window. NaNs rank before all else, and the last of them first.
  Expr isChosen() const {
    Expr numbers = cast(sweep.tapNumbers(), sweep.builder->getI32Type());
    auto never = static_cast<double>(sweep.window.size);
    Expr ranks = select(sweep.fallsWithin(0, sweep.window.extent), numbers, never);
    ranks = select(compare(Comparison::Eq, taps, sweep.asTaps(image)), ranks, never);
    Expr ranksOfNaN = -1.0 - numbers;
    Expr best = reduce(Reduction::Min, select(isNaN(taps), ranksOfNaN, ranks), sweep.axis + 1);
    return compare(Comparison::Eq, max(best, -1.0 - best), numbers);
  }

  Sweep sweep;
  Expr taps;
  Expr image;
};

SmallVector<Maxima, 3> maximaOf(ImplicitLocOpBuilder& builder, MaxPoolOp op) {
  Expr image = toChannelsLast({builder, op.getInput()});
  SmallVector<Maxima, 3> all;
  for (const Sweep& sweep : sweepsOf(builder, placementOf(op))) {
    image = all.emplace_back(sweep, image).image;
  }
  return all;
}

Expr positionsOf(ArrayRef<Maxima> all) {
  Expr inner;
  int64_t area = 1;
  for (const Maxima& maxima : all) {
    const Sweep& sweep = maxima.sweep;
    Expr positions = sweep.positions() * area;
    if (inner) positions = positions + sweep.tapsOf(inner, 0);
    inner = sweep.combine(Reduction::Sum, select(maxima.isChosen(), positions, 0.0));
    area *= sweep.window.extent;
  }
  return inner;
}

/// The positions along an axis that count towards a mean, as a first and an end.
std::pair<int64_t, int64_t> countedRange(MeanPoolOp op, const Window& window) {
  if (op.getCountPadding()) return {-window.before, window.extent + window.after};
  return {0, window.extent};
}

Expr divideByCounts(MeanPoolOp op, ArrayRef<Sweep> sweeps, Expr sums) {
  Expr counts = scalarLike(sums, 1);
  for (const Sweep& sweep : sweeps) {
    const Window& window = sweep.window;
    auto [first, end] = countedRange(op, window);
    if (first <= -window.before && window.reach() - window.before <= end) {
      counts = counts * window.size;
    } else {
      Expr isCounted = castLike(sweep.fallsWithin(first, end), sums);
      counts = counts * sweep.combine(Reduction::Sum, isCounted);
    }
  }
  return sums / counts;
}

/// Gives each position the sum of the windows that have it.
Expr spreadEvenly(const Sweep& sweep, Expr image) {
  if (sweep.window.stride == 1) {
    Sweep mirror{sweep.builder, sweep.rank, sweep.axis, sweep.window.mirrored()};
    return mirror.combine(Reduction::Sum, mirror.tapsOf(image, 0));
  }
  Expr taps = sweep.asTaps(image);
  taps = broadcast(taps, withExtent(taps.shape(), sweep.axis + 1, sweep.window.size));
  return addWindows(taps, sweep.axis, sweep.window);
}

}  // namespace

// train.max_pool

LogicalResult MaxPoolOp::verify() {
  if (failed(verifyPool(placementOf(*this)))) return failure();
  return verifyType(*this, "positions", getPositions(), shapeOf(getResult()),
                    IntegerType::get(getContext(), 64));
}

Tensors MaxPoolOp::evaluate(Operands operands, const EvaluationContext&) {
  const HostTensor& input = operands[0];
  Tensors results;
  for (Value result : getResults()) results.push_back(zerosLike(result));
  forEachWindow(placementOf(*this), [&](int64_t i, int64_t plane, ArrayRef<Tap> taps) {
    int64_t best = taps.front().position;
    for (Tap tap : taps) {
      double value = input.real(plane + tap.position);
      if (value > input.real(plane + best) || std::isnan(value)) best = tap.position;
    }
    results[0].copyElement(i, input, plane + best);
    if (getPositions()) results[1].setInteger(i, best);
  });
  return results;
}

Values MaxPoolOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  SmallVector<Maxima, 3> all = maximaOf(builder, *this);
  Expr dx = widen(toChannelsLast({builder, gradients[0]}));
  for (const Maxima& maxima : llvm::reverse(all)) {
    const Sweep& sweep = maxima.sweep;
    Expr isChosen = maxima.isChosen();
    dx = addWindows(select(isChosen, sweep.asTaps(dx), 0.0), sweep.axis, sweep.window);
  }
  return {toChannelsFirst(castLike(dx, getInput()))};
}

Values MaxPoolOp::decompose(ImplicitLocOpBuilder& builder) {
  SmallVector<Maxima, 3> all = maximaOf(builder, *this);
  Values results = {toChannelsFirst(all.back().image)};
  if (getPositions()) results.push_back(toChannelsFirst(positionsOf(all)));
  return results;
}

// train.mean_pool

LogicalResult MeanPoolOp::verify() { return verifyPool(placementOf(*this)); }

Tensors MeanPoolOp::evaluate(Operands operands, const EvaluationContext&) {
  Windows counted = placementOf(*this).windows();
  for (Window& window : counted) {
    auto [first, end] = countedRange(*this, window);
    window.before += first;
    window.extent = end - first;
  }
  std::vector<std::vector<Tap>> countedTaps = tapsInside(counted);
  HostTensor result = zerosLike(getResult());
  forEachWindow(placementOf(*this), [&](int64_t i, int64_t plane, ArrayRef<Tap> taps) {
    double total = 0;
    for (Tap tap : taps) total += operands[0].real(plane + tap.position);
    result.setReal(i, total / static_cast<double>(countedTaps[i % countedTaps.size()].size()));
  });
  return single(std::move(result));
}

Values MeanPoolOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  SmallVector<Sweep, 3> sweeps = sweepsOf(builder, placementOf(*this));
  Expr dx = divideByCounts(*this, sweeps, widen(toChannelsLast({builder, gradients[0]})));
  for (const Sweep& sweep : llvm::reverse(sweeps)) dx = spreadEvenly(sweep, dx);
  return {toChannelsFirst(castLike(dx, getInput()))};
}

Values MeanPoolOp::decompose(ImplicitLocOpBuilder& builder) {
  SmallVector<Sweep, 3> sweeps = sweepsOf(builder, placementOf(*this));
  Expr sums = widen(toChannelsLast({builder, getInput()}));
  for (const Sweep& sweep : sweeps) sums = sweep.combine(Reduction::Sum, sweep.tapsOf(sums, 0));
  return {toChannelsFirst(castLike(divideByCounts(*this, sweeps, sums), getInput()))};
}

}  // namespace stepc::train
