// Finding the shared libraries that are loaded only when a program needs them.

#ifndef STEPC_RUNTIME_SUPPORT_LIBRARIES_H_
#define STEPC_RUNTIME_SUPPORT_LIBRARIES_H_

#include <dlfcn.h>

#include <string>
#include <string_view>
#include <vector>

namespace stepc {

/// The paths to try for a library, best first: the environment variable `override` alone if it is
/// set, or else each file `name` beside the runtime or on its search path. Opening by path avoids
/// being handed another build that is already loaded under the same name.
std::vector<std::string> libraryCandidates(const char* override, std::string_view name);

/// What the last call to the dynamic loader failed of.
std::string loaderError();

template <typename Function>
bool findSymbol(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace stepc

#endif  // STEPC_RUNTIME_SUPPORT_LIBRARIES_H_
