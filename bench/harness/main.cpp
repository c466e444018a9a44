// One workload to a process, so that a fault in one cannot spoil the next. run.py is the front to this.
//   PROGRAM list [KEY=VALUE...]    the device and the workloads
//   PROGRAM copy [KEY=VALUE...]    the rate of a copy
//   PROGRAM NAME [KEY=VALUE...]    one workload. Keys: n_fft, hop, batch, frames, iterations, threads, samples, save
#include <charconv>
#include <climits>
#include <cstdio>

#include "peers/cufftdx_peer.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using settings = std::map<std::string, std::string>;

// Takes the key out of the settings, so that those left over are unknown.
int take(settings& given, const std::string& key, int otherwise) {
  const auto found = given.extract(key);
  if (!found) return otherwise;
  const std::string& text = found.mapped();
  int value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ptr != text.data() + text.size() || value < 1)
    throw std::invalid_argument{key + " must be a positive integer, not '" + text + "'"};
  return value;
}

constexpr std::pair<const char*, int sizes::*> dimensions[] = {{"n_fft", &sizes::n_fft},
                                                               {"hop", &sizes::hop},
                                                               {"batch", &sizes::batch},
                                                               {"frames", &sizes::frames},
                                                               {"iterations", &sizes::iterations}};

void list() {
  json_object all;
  for (const workload* each : workloads()) {
    json_object shape;
    for (const auto& [key, member] : dimensions)
      if (each->size.*member > 0) shape.add(key, each->size.*member);
    all.add(each->name, shape);
  }
  const platform_facts facts = platform();
  json_object listing;
  listing.add("device", facts.device).add("is_gpu", facts.is_gpu).add("has_cufftdx", cufftdx_peer::is_installed);
  std::puts(json(listing.add("workloads", all)).c_str());
}

void run(const workload& chosen, settings given, int samples) {
  sizes size = chosen.size;
  for (const auto& [key, member] : dimensions)
    if (size.*member > 0) size.*member = take(given, key, size.*member);
  const auto folder = given.extract("save");
  if (!given.empty()) throw std::invalid_argument{chosen.name + " has no " + given.begin()->first};
  if (1.0 * std::max(size.batch, 1) * size.frames * (2.0 + std::max(size.n_fft, size.hop)) > INT_MAX)
    throw std::invalid_argument{"too large: the baselines count the samples of all frames in 32 bits"};
  platform();
  referee judge{samples, folder ? folder.mapped() : ""};
  chosen.run(judge, size);
}

void obey(const std::string& command, settings given) {
  host_threads = take(given, "threads", 0);
  const int samples = take(given, "samples", 15);
  if (command == "list") return list();
  if (command == "copy") return void(std::puts(json(copied_bytes_per_microsecond(samples)).c_str()));
  for (const workload* each : workloads())
    if (each->name == command) return run(*each, given, samples);
  throw std::invalid_argument{"there is no workload named '" + command + "'"};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::settings given;
  for (int i = 2; i < argc; ++i) {
    const std::string argument = argv[i];
    const std::size_t equals = argument.find('=');
    if (equals == std::string::npos) throw std::invalid_argument{"'" + argument + "' is not KEY=VALUE"};
    given[argument.substr(0, equals)] = argument.substr(equals + 1);
  }
  bench::obey(argc > 1 ? argv[1] : "list", given);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
