#include "runtime/support/libraries.h"

#include <link.h>

#include <filesystem>
#include <system_error>

#include "runtime/support/environment.h"

namespace stepc {
namespace {

namespace fs = std::filesystem;

/// The directory of the program or library that holds this code, and those that it searches.
std::vector<fs::path> searchPath() {
  Dl_info object;
  link_map* self = nullptr;
  if (!dladdr1(reinterpret_cast<void*>(&searchPath), &object, reinterpret_cast<void**>(&self),
               RTLD_DL_LINKMAP)) {
    return {};
  }
  std::error_code ignored;
  fs::path file = fs::canonical(*self->l_name ? self->l_name : "/proc/self/exe", ignored);
  std::vector<fs::path> directories = {file.parent_path()};

  Dl_serinfo size;
  if (dlinfo(self, RTLD_DI_SERINFOSIZE, &size) != 0) return directories;
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof size + 1, size);
  if (dlinfo(self, RTLD_DI_SERINFO, storage.data()) != 0) return directories;
  const Dl_serpath* entries = storage.front().dls_serpath;
  for (unsigned i = 0; i < size.dls_cnt; ++i) directories.emplace_back(entries[i].dls_name);
  return directories;
}

}  // namespace

std::vector<std::string> libraryCandidates(const char* override, std::string_view name) {
  if (std::string_view path = environmentVariable(override); !path.empty()) {
    return {std::string(path)};
  }
  std::vector<std::string> paths;
  for (const fs::path& directory : searchPath()) {
    std::error_code ignored;
    if (directory.is_absolute() && fs::exists(directory / name, ignored)) {
      paths.push_back(directory / name);
    }
  }
  return paths;
}

std::string loaderError() {
  const char* message = dlerror();
  return message ? message : "unknown error";
}

}  // namespace stepc
