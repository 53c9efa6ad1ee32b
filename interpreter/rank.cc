#include "interpreter/rank.h"

#include <string>

namespace stepc::interpreter {

using namespace mlir;

LogicalResult recordFault(Operation* op, int64_t code, ArrayAttr checks, RankOutcome& outcome) {
  constexpr int kValueBits = 48;
  constexpr int64_t kFirstCheck = 32767;
  constexpr int64_t kValues = int64_t{1} << kValueBits;

  if (code == 0 || outcome.fault) return success();
  size_t check = kFirstCheck - (code >> kValueBits);
  if (check >= checks.size()) {
    return op->emitOpError() << "was given the code " << code << ", which names none of its checks";
  }
  std::string message = cast<train::CheckAttr>(checks[check]).getMessage().str();
  if (size_t blank = message.find("{}"); blank != std::string::npos) {
    message.replace(blank, 2, std::to_string(code % kValues - kValues / 2));
  }
  outcome.fault = message;
  return success();
}

}  // namespace stepc::interpreter
