// The main function of an example: help on request, and any failure as one line.
#pragma once
#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>

// CLI::Range alone lets a NaN through.
inline CLI::Validator real_range(double least, double most, const std::string& description) {
  const CLI::Validator is_a_number{[](const std::string& text) {
                                     return std::isnan(std::strtod(text.c_str(), nullptr)) ? "it is not a number" : "";
                                   },
                                   ""};
  return (CLI::Range(least, most) & is_a_number).description(description);
}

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
