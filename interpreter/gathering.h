// Puts together what stages and sharding spread over the ranks.

#ifndef STEPC_INTERPRETER_GATHERING_H_
#define STEPC_INTERPRETER_GATHERING_H_

#include <vector>

#include "interpreter/interpreter.h"
#include "interpreter/mesh.h"
#include "interpreter/signature.h"

namespace stepc::interpreter {

/// One outcome for each pipeline, with every state whole, from one for each rank. Fails with an
/// error if two stages differ in any bit of a result, the fault, or a state that both hold.
llvm::FailureOr<std::vector<RankOutcome>> gatherOutcomes(const Signature& signature,
                                                         const Mesh& mesh,
                                                         llvm::ArrayRef<RankData> data,
                                                         std::vector<RankOutcome> ranks);

}  // namespace stepc::interpreter

#endif  // STEPC_INTERPRETER_GATHERING_H_
