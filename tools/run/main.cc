// stepc-run: trains with a compiled step, with no compiler and no Python.

#include <exception>
#include <iostream>
#include <string>

#include "CLI/CLI.hpp"
#include "absl/status/status.h"
#include "tools/run/train.h"
#include "version.h"

int main(int argc, char** argv) {
  stepc::run::Options options;
  CLI::App app("Trains with a compiled step. Start one for N ranks with `mpiexec -n N`.",
               "stepc-run");
  app.set_version_flag("--version", "stepc-run " STEPC_VERSION);
  app.add_option("step", options.artifact, "The compiled step, from `stepc compile`")->required();
  app.add_option("--state", options.states, "Safetensors with the first state; may be repeated")
      ->allow_extra_args(false);
  app.add_option("--data", options.data, "Safetensors with the batches, under each input's name");
  app.add_option("--save", options.save, "Where to write the final state");
  app.add_option("--results", options.results, "Where to write the last step's results");
  app.add_option("--profile", options.profile,
                 "Where to write a Chrome trace of the steps after the first. Also prints a table");
  app.add_option("--steps", options.steps, "Default: one pass over the data");
  app.add_option("--threads", options.threads, "Default: OMP_NUM_THREADS, or a share of the cores");
  app.add_option("--timeout", options.timeoutSeconds,
                 "Seconds to wait for a collective. Default: STEPC_TIMEOUT, or 600");
  app.add_option("--seed", options.seed, "For state that starts from random values");
  app.add_flag("--quiet", options.quiet, "Print only warnings and errors");
  try {
    app.parse(argc, argv);
    absl::Status status = stepc::run::train(options);
    if (status.ok()) return 0;
    if (!absl::IsCancelled(status))
      std::cerr << "stepc-run: error: " + std::string(status.message()) + "\n";
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return 0;
  } catch (const std::exception& error) {
    std::cerr << "stepc-run: error: " << error.what() << "\n";
  }
  return 1;
}
