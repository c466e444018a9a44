// Denoises one long recording, or many, on all the ranks of an MPI job.
#include <cstdlib>
#include <iostream>
#include <span>

#include "denoiser.hpp"
#include "schedule.hpp"
#include "team.hpp"

namespace {

namespace fs = std::filesystem;

struct job {
  double noise_db = 0;
  fs::path folder, draft;  // the draft takes the folder's name once every file in it is whole
  std::vector<fs::path> inputs;
  std::vector<std::int64_t> starts{0};  // of the inputs laid end to end; the last is their total length

  raw_audio input(std::size_t i) const { return {inputs[i], starts[i + 1] - starts[i]}; }
  raw_audio output(std::size_t i) const { return {draft / inputs[i].filename(), input(i).length}; }
  std::size_t file_at(std::int64_t sample) const {
    return std::upper_bound(starts.begin(), starts.end(), sample) - starts.begin() - 1;
  }
};

job parse(std::span<char*> arguments) {
  if (arguments.size() < 3) throw std::runtime_error{"usage: mpi_denoise NOISE_DB NEW_FOLDER INPUT.f32..."};
  char* rest = nullptr;
  const double noise_db = std::strtod(arguments[0], &rest);
  if (const bool in_range = std::abs(noise_db) <= 200; !in_range || rest == arguments[0] || *rest != '\0')
    throw std::runtime_error{std::string{"NOISE_DB must be a number from -200 to 200, not "} + arguments[0]};
  const fs::path folder = (fs::path{arguments[1]} / "").parent_path();  // without a slash at the end
  return {noise_db, folder, folder.string() + ".unfinished", {arguments.begin() + 2, arguments.end()}};
}

void measure_inputs(job& work) {
  for (const fs::path& input : work.inputs) work.starts.push_back(work.starts.back() + raw_audio::open(input).length);
}

void create_draft(const job& work) {
  if (exists(work.folder)) throw std::runtime_error{work.folder.string() + " already exists"};
  std::error_code error;
  if (create_directory(work.draft, error)) return;
  throw std::runtime_error{"cannot create " + work.draft.string() + ": " +
                           (error ? error.message() : "another job is writing it, or was killed and left it")};
}

void create_outputs(const job& work) {
  for (std::size_t i = 0; i < work.inputs.size(); ++i) {
    if (exists(work.output(i).path))
      throw std::runtime_error{"two inputs are named " + work.inputs[i].filename().string()};
    work.output(i).create();
  }
}

// One process writes each file: the rank that cleans its first sample. A client of NFS may write back whole pages, so
// two that wrote neighbouring samples could undo each other's work, and no size of page is safe to assume.
void clean_round(const team& ranks, const job& work, const denoiser& worker, const schedule& shares,
                 std::int64_t round) {
  std::vector<float> parcel;  // only the first piece of a stretch can be of a file that another rank began
  int parcel_writer = 0;
  ranks.all_do([&] {
    const std::int64_t end = shares.start(round, ranks.rank() + 1);
    for (std::int64_t begin = shares.start(round, ranks.rank()); begin < end;) {
      const std::size_t i = work.file_at(begin);
      const std::int64_t start = work.starts[i], stop = std::min(end, work.starts[i + 1]);
      std::vector<float> samples = worker.clean(work.input(i), begin - start, stop - start);
      if (const int writer = shares.rank_at(start); writer == ranks.rank()) {
        work.output(i).write(begin - start, samples);
      } else {
        parcel = std::move(samples);
        parcel_writer = writer;
      }
      begin = stop;
    }
  });
  ranks.deliver(parcel, parcel_writer, [&](int from, const std::vector<float>& samples) {
    const std::int64_t begin = shares.start(round, from);
    const std::size_t i = work.file_at(begin);
    work.output(i).write(begin - work.starts[i], samples);
  });
}

// The ranks meet in each round, so a failure stops them all within one stretch.
void clean_all(const team& ranks, const job& work, const denoiser& worker) {
  const schedule shares{work.starts.back(), ranks.size()};
  for (std::int64_t round = 0; round < shares.rounds(); ++round) clean_round(ranks, work, worker, shares, round);
}

void run(const team& ranks, std::span<char*> arguments) {
  job work;
  denoiser worker;
  ranks.all_do([&] { work = parse(arguments); });
  ranks.leader_does([&] { measure_inputs(work); });
  team::copy_from_leader(work.starts);
  ranks.all_do([&] { worker = make_denoiser(work.noise_db, ranks.rank_in_node()); });

  ranks.leader_does([&] { create_draft(work); });
  try {
    ranks.leader_does([&] { create_outputs(work); });
    clean_all(ranks, work, worker);
    ranks.leader_does([&] { rename(work.draft, work.folder); });
  } catch (const team_failure&) {
    std::error_code ignored;  // the first failure is the one to report
    if (ranks.is_leader()) remove_all(work.draft, ignored);
    throw;
  }

  const int on_gpus = team::count(worker.on_gpu);
  if (ranks.is_leader())
    std::cout << "Wrote " << work.starts.back() << " samples to " << work.folder.string() << ". Ranks: " << on_gpus
              << " on GPUs, " << ranks.size() - on_gpus << " on the host.\n";
}

}  // namespace

int main(int argc, char** argv) {
  const team ranks{argc, argv};
  try {
    run(ranks, std::span{argv + 1, argv + argc});
  } catch (const team_failure& failure) {
    if (ranks.is_leader()) std::cerr << "mpi_denoise: " + failure.message + '\n';
    return 1;
  }
}
