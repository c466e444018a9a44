// NVTX, as a profiler sees it: this file attaches to NVTX the way that one does.
#include <phasor/interop/nvtx.hpp>

#include "support/testing.hpp"

namespace nvtx_tests {
namespace {

std::vector<std::string> events;

int push(const char* label) { return events.emplace_back(label), 0; }
int pop() { return events.emplace_back("end"), 0; }

int attach(NvtxGetExportTableFunc_t export_table) {
  const auto* const callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size)) return 0;
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}

struct no_memory : ph::memory_resource {
  void* allocate(const ph::memory_request& /*request*/) override { return nullptr; }
  void deallocate(void* /*memory*/, std::size_t /*bytes*/) noexcept override {}
};

TEST_CASE("on request each assignment is a range, which ends even if it throws") {
  InitializeInjectionNvtx2_fnptr = attach;
  const ph::host_executor host, starved{1, std::make_shared<no_memory>()};
  const ph::tensor<float, 2> x{host, {2, 3}};
  ph::assign(host, x, 60);
  CHECK(events.empty());

  ph::set_nvtx_ranges(true);
  ph::prepare(host, x, 60);
  CHECK_REFUSED(ph::out_of_memory, "host", ph::assign(starved, x, ph::flip(x)));
  ph::set_nvtx_ranges(false);
  ph::assign(host, x, 60);
  CHECK(events == std::vector<std::string>{"phasor::prepare (2, 3)", "end", "phasor::assign (2, 3)", "end"});
}

}  // namespace
}  // namespace nvtx_tests
