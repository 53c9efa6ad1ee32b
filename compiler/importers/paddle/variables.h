// What each of a program's ids holds. Paddle's values are variables: an op whose name ends in an
// underscore writes to one, and later ops that name it see the change.

#ifndef STEPC_COMPILER_IMPORTERS_PADDLE_VARIABLES_H_
#define STEPC_COMPILER_IMPORTERS_PADDLE_VARIABLES_H_

#include <cstdint>
#include <deque>
#include <map>

#include "compiler/importers/paddle/call.h"

namespace stepc::paddle {

class Variables {
 public:
  enum class Access { Writable, Buffer, ReadOnly };

  void define(int64_t id, Operand contents, Access access = Access::Writable);
  /// Another name for the variable itself, as the result of a write is.
  void rename(int64_t id, int64_t original);
  /// A second variable in the first one's memory, as `detach` makes.
  void share(int64_t id, Operand contents, int64_t original);

  bool has(int64_t id) const { return byId_.contains(id); }
  /// Null unless the id names a tensor.
  Expr tensorOf(int64_t id) const;

  /// Each fails after an error at the op.
  llvm::FailureOr<Operand> read(const Op& op, int64_t id) const;
  llvm::LogicalResult write(const Op& op, int64_t id, Expr tensor);

 private:
  struct Variable {
    Operand contents;
    Access access;
    /// The variable whose memory it is in, if that is another.
    Variable* owner = nullptr;
    /// The writes to its memory that `contents` reflects.
    int64_t writesSeen = 0;
    /// Of an owner: all the writes to its memory.
    int64_t writes = 0;

    Variable& memory() { return owner ? *owner : *this; }
  };

  std::deque<Variable> variables_;
  std::map<int64_t, Variable*> byId_;
};

}  // namespace stepc::paddle

#endif  // STEPC_COMPILER_IMPORTERS_PADDLE_VARIABLES_H_
