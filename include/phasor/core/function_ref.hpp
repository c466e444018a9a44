// A borrowed callable, for passing a lambda to a function that should be compiled only once.
#pragma once
#include <phasor/core/config.hpp>

namespace phasor::detail {

template <class Result, class... Arguments>
class function_ref {
 public:
  template <class F>
  function_ref(const F& f)
      : object_{&f}, call_{[](const void* object, Arguments... arguments) -> Result {
          return (*static_cast<const F*>(object))(arguments...);
        }} {}

  Result operator()(Arguments... arguments) const { return call_(object_, arguments...); }

 private:
  const void* object_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace phasor::detail
