// One rank's memory, which remembers for every byte who wrote it or holds it.

#ifndef STEPC_INTERPRETER_MEMORY_H_
#define STEPC_INTERPRETER_MEMORY_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "dialects/support/host_tensor.h"
#include "dialects/support/layout.h"
#include "mlir/IR/Operation.h"

namespace stepc::interpreter {

struct Storage;

/// Elements of a buffer. Its storage is freed with the last view.
struct View {
  std::shared_ptr<Storage> storage;
  /// The buffer's first byte in the storage.
  int64_t base = 0;
  /// Tells apart the buffers that share a storage, and one buffer's micro-batches.
  int32_t buffer = 0;
  mlir::Type elementType;
  Layout layout;

  View withLayout(const Layout& other) const { return {storage, base, buffer, elementType, other}; }
};

/// Each access that could give an undefined result fails with an error at `user`.
class Memory {
 public:
  explicit Memory(int64_t arenaBytes);

  /// An unwritten buffer, with storage of its own or in the arena.
  View allocate(mlir::Value buffer);
  llvm::FailureOr<View> allocateAt(mlir::Value buffer, int64_t offset);
  View allocateHolding(mlir::Value buffer, const HostTensor& contents);

  llvm::LogicalResult checkReadable(mlir::Operation* user, const View& view) const;
  llvm::FailureOr<HostTensor> read(mlir::Operation* user, const View& view) const;
  llvm::LogicalResult write(mlir::Operation* user, const View& view, const HostTensor& values);

  /// Forbids every access to a view that a transfer writes, until it is reclaimed.
  llvm::LogicalResult lend(mlir::Operation* transfer, const View& view);
  void reclaim(const View& view);

  /// Forbids writing a view that a transfer reads, until it is unpinned as often as pinned.
  llvm::LogicalResult pin(mlir::Operation* transfer, const View& view);
  void unpin(const View& view);

 private:
  /// A buffer, or a transfer in flight.
  struct Holder {
    mlir::Location location;
    bool isTransfer;
  };

  int32_t addHolder(const Holder& holder);
  llvm::LogicalResult checkWritable(mlir::Operation* user, const View& view) const;
  llvm::LogicalResult refuse(mlir::Operation* user, int32_t holder) const;

  std::shared_ptr<Storage> arena_;
  std::vector<Holder> holders_;
};

}  // namespace stepc::interpreter

#endif  // STEPC_INTERPRETER_MEMORY_H_
