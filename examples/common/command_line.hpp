// The main function of an example: help on request, and any failure as one line.
#pragma once
#include <CLI/CLI.hpp>
#include <cstdio>

// describe(app, options) declares the flags, and run(options) does the work. Returns the exit code.
template <class Options, class Run>
int run_command(const char* name, const char* summary, int argc, char** argv, void (*describe)(CLI::App&, Options&),
                const Run& run) try {
  CLI::App app{summary, name};
  Options chosen;
  describe(app, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  run(chosen);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", name, error.what());
  return 1;
}
