// Runs a folder of cases, writes the results as ../README.md says, and compares them where the case has an answer.
#include <fstream>
#include <iostream>
#include <set>

#include "case.hpp"
#include "support/executor.hpp"
#include "support/no_gpu.hpp"

namespace {

namespace fs = std::filesystem;
using conformance::test_case;

// The fused path makes no FFT plan, so these lengths must not.
bool must_fuse(const test_case& c) {
  const std::set<std::string> lengths{"256", "384", "400", "512", "960", "1024", "2048", "4096"};
  return !on_host && c.has("n_fft") && lengths.contains(c.text("n_fft"));
}

conformance::results results_of(const test_case& c) {
  using namespace conformance;
  const bool is_double = c.is("precision", "double");
  if (c.is("group", "core")) return is_double ? run_core_op<double>(c) : run_core_op<float>(c);
  if (c.is("group", "convolution")) return is_double ? run_convolution_op<double>(c) : run_convolution_op<float>(c);
  if (is_double) return {};
  if (c.is("group", "filters")) return run_filter_op(c);
  if (c.is("group", "arrays")) return run_array_op(c);
  if (c.is("group", "matrices")) return run_matrix_op(c);
  if (c.is("group", "complex")) return run_complex_op(c);
  const results found = run_mask_op(c);
  return found.empty() ? run_speech_op(c) : found;
}

// What is wrong, empty if nothing is.
std::string run_case(const fs::path& folder, const fs::path& results) {
  const test_case c{folder};
  const auto fresh = [&](const std::string& name) {
    fs::create_directories(results);
    for (const char* stale : {"result.npy", "error.txt"}) fs::remove(results / stale);
    return results / name;
  };
  const auto refused = [&](const ph::error& error) {
    std::ofstream{fresh("error.txt")} << error.what() << '\n';
    return c.is("expect", "error") ? "" : std::string{"refused: "} + error.what();
  };
  try {
    ph::registry::clear();
    const ph::index_t plans = ph::registry::stats().plans_created;
    const conformance::results all = results_of(c);
    if (all.empty()) return "its op is unknown in its precision";
    std::string problems;
    for (const auto& [name, result] : all) {
      write_npy(fresh(conformance::file_stem("result", name) + ".npy"), result);
      if (const std::string problem = c.problem_with(name, result); !problem.empty())
        problems.append(name).append(" ").append(problem).append("; ");
    }
    if (c.is("expect", "error")) return "expected an error";
    if (must_fuse(c) && ph::registry::stats().plans_created != plans) return "did not take the fused path";
    return problems;
  } catch (const ph::shape_error& error) {
    return refused(error);
  } catch (const ph::argument_error& error) {
    return refused(error);
  } catch (const std::exception& error) {
    return error.what();
  }
}

int run_all(const fs::path& cases, const fs::path& results) {
  int passed = 0, failed = 0;
  for (const fs::path& folder : std::set<fs::path>{fs::directory_iterator{cases}, {}}) {
    if (!fs::exists(folder / "case.txt")) continue;
    const std::string problem = run_case(folder, results / folder.filename());
    ++(problem.empty() ? passed : failed);
    if (!problem.empty()) std::cout << "FAIL " << folder.filename().string() << ": " << problem << '\n';
  }
  std::cout << "conformance: " << passed << " passed, " << failed << " failed\n";
  return failed == 0 && passed > 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error{"give the folder of cases and the folder for results"};
  if (!executor_is_available()) return no_gpu;
  return run_all(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::cerr << "conformance: " << error.what() << '\n';
  return 2;
}
