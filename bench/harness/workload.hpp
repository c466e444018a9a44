// The list of workloads. Defining one, in any file of workloads/, adds it.
#pragma once
#include "referee.hpp"

namespace bench {

struct workload;

inline std::vector<const workload*>& workloads() {
  static std::vector<const workload*> all;
  return all;
}

struct workload {
  using body = void (*)(referee&, const sizes&);

  // The Python peers know a workload by its name up to the first number: mask_runtime_512 is their mask_runtime.
  workload(const char* called, const sizes& usual, body to_run) : name{called}, size{usual}, run{to_run} {
    workloads().push_back(this);
  }

  std::string name;
  sizes size;
  body run;
};

}  // namespace bench
