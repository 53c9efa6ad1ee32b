// A report for people to read.

#ifndef STEPC_COMPILER_REPORT_REPORT_TEXT_H_
#define STEPC_COMPILER_REPORT_REPORT_TEXT_H_

#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_ostream.h"

namespace stepc {

void printReport(const llvm::json::Object& report, llvm::raw_ostream& out);

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_REPORT_TEXT_H_
