// The part of a report that predicts a step's time on a link.

#ifndef STEPC_COMPILER_REPORT_PREDICTION_H_
#define STEPC_COMPILER_REPORT_PREDICTION_H_

#include <cstdint>

#include "llvm/Support/JSON.h"
#include "passes/cost/timeline.h"

namespace stepc {

llvm::json::Value toJson(const Timeline& timeline);
llvm::Expected<Timeline> timelineFromJson(const llvm::json::Value& value);

/// Predicts the step, with its present buckets, as if the data axis had `dataRanks` ranks.
llvm::json::Object describePrediction(Timeline timeline, const LinkProfile& link,
                                      int64_t dataRanks);

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_PREDICTION_H_
