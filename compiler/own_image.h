// The program or library that the compiler's code is in.

#ifndef STEPC_COMPILER_OWN_IMAGE_H_
#define STEPC_COMPILER_OWN_IMAGE_H_

#include "llvm/ADT/StringRef.h"

namespace stepc {

/// The hash of the image that the linker left in it, or nothing.
llvm::StringRef buildId();

/// Takes the image's code and constants out of this process's resident memory. Other threads may be
/// running them: a page that is needed again comes back from the file.
void releaseReadOnlyPages();

}  // namespace stepc

#endif  // STEPC_COMPILER_OWN_IMAGE_H_
