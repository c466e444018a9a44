// A value that is made when it is first asked for, by any thread, and that copies share.
#pragma once
#include <memory>
#include <mutex>
#include <phasor/core/memory.hpp>

namespace phasor::detail {

// It is derived from what lies beside it, and so takes no part in comparisons.
class made_once {
 public:
  // `make` must give the same type each time.
  template <class Make, class T = std::invoke_result_t<const Make&>>
  const T& get(const Make& make) const {
    const place& shared = *static_cast<const place*>(place_.get());
    const std::lock_guard lock{shared.mutex};
    if (!shared.value.get()) shared.value = keep_alive{std::make_shared<const T>(make())};
    return *static_cast<const T*>(shared.value.get());
  }

  bool operator==(const made_once& /*other*/) const { return true; }

 private:
  struct place {
    mutable std::mutex mutex;
    mutable keep_alive value;
  };

  keep_alive place_{std::make_shared<const place>()};
};

}  // namespace phasor::detail
