// A report for people to read.

#ifndef STEPC_COMPILER_REPORT_REPORT_TEXT_H_
#define STEPC_COMPILER_REPORT_REPORT_TEXT_H_

#include <cstdint>
#include <string>

#include "llvm/Support/JSON.h"

namespace stepc {

std::string reportText(const llvm::json::Object& report);

/// Such as "1.5 MiB".
std::string formatBytes(int64_t bytes);

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_REPORT_TEXT_H_
