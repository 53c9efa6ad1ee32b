// Runs an `exec.program` on one rank.

#ifndef STEPC_INTERPRETER_EXEC_RANK_H_
#define STEPC_INTERPRETER_EXEC_RANK_H_

#include <memory>

#include "interpreter/rank.h"

namespace stepc::interpreter {

std::unique_ptr<Rank> makeExecRank(const RankSetup& setup);

}  // namespace stepc::interpreter

#endif  // STEPC_INTERPRETER_EXEC_RANK_H_
