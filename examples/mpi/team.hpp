// The ranks of a job, which succeed or fail together. MPI's own errors end the job, as they do by default.
#pragma once
#include <mpi.h>

#include <array>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

// Thrown on every rank at once, with the message of the first that failed.
struct team_failure {
  std::string message;
};

class team {
 public:
  team(int& argc, char**& argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_in_node_);
    MPI_Comm_free(&node);
  }
  team(const team&) = delete;
  team& operator=(const team&) = delete;
  ~team() { MPI_Finalize(); }

  int rank() const { return rank_; }
  int size() const { return size_; }
  int rank_in_node() const { return rank_in_node_; }
  bool is_leader() const { return rank_ == 0; }

  // Returns when the step has succeeded on every rank. So nobody waits for ever on a rank that has given up.
  template <class Step>
  void all_do(const Step& step) const {
    std::string message;
    try {
      step();
    } catch (const std::exception& error) {
      message = "rank " + std::to_string(rank_) + ": " + error.what();
    }
    int first_failed = message.empty() ? size_ : rank_;
    MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first_failed == size_) return;
    broadcast(message, MPI_CHAR, first_failed);
    throw team_failure{message};
  }

  template <class Step>
  void leader_does(const Step& step) const {
    all_do([&] {
      if (is_leader()) step();
    });
  }

  // Each rank sends its parcel to rank `to`, if it has one. Those that arrive go to `take(from, samples)` one at a
  // time, which is a step of `all_do`.
  template <class Take>
  void deliver(const std::vector<float>& parcel, int to, const Take& take) const {
    const std::array<int, 2> own{parcel.empty() ? MPI_PROC_NULL : to, static_cast<int>(parcel.size())};
    std::vector<std::array<int, 2>> labels(size_);
    MPI_Allgather(own.data(), 2, MPI_INT, labels.data(), 2, MPI_INT, MPI_COMM_WORLD);
    MPI_Request sending = MPI_REQUEST_NULL;
    MPI_Isend(parcel.data(), own[1], MPI_FLOAT, own[0], 0, MPI_COMM_WORLD, &sending);

    std::exception_ptr failure;  // held back, since the other senders still wait to be received
    for (int from = 0; from < size_; ++from) {
      const auto [destination, length] = labels[from];
      if (destination != rank_) continue;
      std::vector<float> samples(length);
      MPI_Recv(samples.data(), length, MPI_FLOAT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      try {
        if (!failure) take(from, samples);
      } catch (...) {
        failure = std::current_exception();
      }
    }
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    all_do([&] {
      if (failure) std::rethrow_exception(failure);
    });
  }

  static void copy_from_leader(std::vector<std::int64_t>& values) { broadcast(values, MPI_INT64_T, 0); }

  static int count(bool yes) {
    int total = yes;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return total;
  }

 private:
  template <class Container>
  static void broadcast(Container& values, MPI_Datatype type, int from) {
    auto size = static_cast<int>(values.size());
    MPI_Bcast(&size, 1, MPI_INT, from, MPI_COMM_WORLD);
    values.resize(size);
    MPI_Bcast(values.data(), size, type, from, MPI_COMM_WORLD);
  }

  int rank_ = 0, size_ = 1, rank_in_node_ = 0;
};
