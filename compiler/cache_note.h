// What a cache entry says of itself, from which a later miss is explained. None of it is in the
// artifact, whose bytes do not depend on what the cache held.

#ifndef STEPC_COMPILER_CACHE_NOTE_H_
#define STEPC_COMPILER_CACHE_NOTE_H_

#include <map>
#include <optional>
#include <string>

#include "compiler/cache_key.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/cache/cache.h"

namespace stepc {

struct CacheNote {
  CacheKey key;
  /// The position of the step.
  std::string source;
  /// Their names and types.
  std::string inputs;
  /// A hash of the parameters' names and types, which tells one model from another.
  std::string model;
  /// Those that are not at their defaults, by their names on the command line.
  std::map<std::string, std::string> options;
  std::string missReason;

  /// Takes the module as it was read, and compares it with the nearest entry.
  static CacheNote ofMiss(Cache::Miss miss, const Cache& cache, const CacheKey& key,
                          mlir::ModuleOp module, const PipelineOptions& options);

  static std::optional<CacheNote> parse(llvm::StringRef line);
  std::string toLine() const;
};

/// Why the artifact had to be compiled, if the cache still holds it.
std::optional<std::string> findMissReason(const Cache& cache, const artifact::ArtifactT& artifact);

}  // namespace stepc

#endif  // STEPC_COMPILER_CACHE_NOTE_H_
