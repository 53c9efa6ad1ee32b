// The state and the inputs that a program is checked on.

#ifndef STEPC_COMPILER_CHECKING_CHECK_DATA_H_
#define STEPC_COMPILER_CHECKING_CHECK_DATA_H_

#include <cstdint>
#include <vector>

#include "interpreter/interpreter.h"
#include "interpreter/signature.h"

namespace stepc {

struct CheckData {
  /// In the runtime's layout.
  struct Tensor {
    llvm::StringRef name;
    llvm::ArrayRef<char> bytes;
  };

  /// For whatever is not given.
  uint64_t seed = 0;
  /// Each holds all the micro-batches. One that is given several times goes to the ranks by turns.
  std::vector<Tensor> inputs;
  /// Each is whole. Of two with one name, the later wins.
  std::vector<Tensor> states;

  /// A program that does not loop over the `microBatches` yet gets the first of them.
  llvm::FailureOr<std::vector<RankData>> forProgram(const Signature& signature,
                                                    int64_t microBatches) const;

  /// Fails unless the finished program takes everything that is given.
  llvm::LogicalResult verifyAllUsed(const Signature& signature) const;
};

}  // namespace stepc

#endif  // STEPC_COMPILER_CHECKING_CHECK_DATA_H_
