// Compile options, by the names that `stepc compile` gives them.

#ifndef STEPC_TESTS_PROPERTIES_OPTIONS_H_
#define STEPC_TESTS_PROPERTIES_OPTIONS_H_

#include <map>
#include <string>

namespace stepc::properties {

using Options = std::map<std::string, std::string>;

}  // namespace stepc::properties

#endif  // STEPC_TESTS_PROPERTIES_OPTIONS_H_
