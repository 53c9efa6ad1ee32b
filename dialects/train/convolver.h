// A convolution and its two adjoints, as matrix products. docs/convolution.md draws the plan.

#ifndef STEPC_DIALECTS_TRAIN_CONVOLVER_H_
#define STEPC_DIALECTS_TRAIN_CONVOLVER_H_

#include <cstdint>

#include "dialects/train/windows.h"

namespace stepc::train {

/// Images are channels last. Filters are `[groups, taps, channels, features]`, where the last two
/// are those of one group.
struct Convolver {
  Expr convolve(Expr image, Expr filters, Expr bias = {}) const;
  /// The gradient of the image, given that of the result, plus a bias.
  Expr spread(Expr result, Expr filters, Expr bias = {}) const;
  /// The gradient of the filters, in the `widened` type.
  Expr correlate(Expr image, Expr result) const;

  Windows windows;
  int64_t batch;
  int64_t groups;
  /// In one group of the image, and of the result.
  int64_t channels;
  int64_t features;
};

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_CONVOLVER_H_
