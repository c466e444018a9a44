// Just enough JSON to talk to run.py, since a benchmark must build where no library can be fetched.
#pragma once
#include <cmath>
#include <concepts>
#include <iomanip>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace bench {

template <class T>
std::string printed(const T& value) {
  std::ostringstream text;
  text << std::boolalpha << value;
  return text.str();
}

inline std::string json(const std::string& text) { return printed(std::quoted(text)); }
inline std::string json(double number) { return std::isfinite(number) ? printed(number) : "null"; }
std::string json(std::integral auto number) { return printed(number); }

template <class T>
std::string json(const std::optional<T>& value) {
  return value ? json(*value) : "null";
}

template <class T>
std::string json(const std::vector<T>& values) {
  std::string items;
  for (const T& value : values) items += (items.empty() ? "" : ", ") + json(value);
  return "[" + items + "]";
}

class json_object {
 public:
  template <class T>
  json_object& add(const std::string& key, const T& value) {
    members_ += (members_.empty() ? "" : ", ") + json(key) + ": " + json(value);
    return *this;
  }

  friend std::string json(const json_object& object) { return "{" + object.members_ + "}"; }

 private:
  std::string members_;
};

}  // namespace bench
