#include "ctc_reference.hpp"

#include <algorithm>
#include <numeric>

namespace ctc_reference {

std::vector<int> collapsed(std::vector<int> path, int blank) {
  path.erase(std::unique(path.begin(), path.end()), path.end());
  std::erase(path, blank);
  return path;
}

long double every_alignment(const lattice& in, exact_row& through) {
  long double total = 0;
  std::vector<int> path(static_cast<std::size_t>(in.frames));
  for (int carry = -1; carry < in.frames;) {
    if (collapsed(path, in.blank) == in.labels) {
      long double probability = 1;
      for (int t = 0; t < in.frames; ++t) probability *= in.softmax[t * in.classes + path[t]];
      for (int t = 0; t < in.frames; ++t) through[t * in.classes + path[t]] += probability;
      total += probability;
    }
    for (carry = 0; carry < in.frames && ++path[carry] == in.classes; ++carry) path[carry] = 0;
  }
  return total;
}

long double forward_backward(const lattice& in, exact_row& through) {
  const int count = 2 * static_cast<int>(in.labels.size()) + 1;
  const auto symbol = [&](int s) { return s % 2 == 0 ? in.blank : in.labels[s / 2]; };
  const auto emitted = [&](int t, int s) { return in.softmax[t * in.classes + symbol(s)]; };
  const auto reaches = [&](int from, int to) { return to - from < 2 || symbol(from) != symbol(to); };
  exact_row alpha(static_cast<std::size_t>(in.frames) * count), beta = alpha;
  for (int t = 0, u = in.frames - 1; t < in.frames; ++t, --u)
    for (int s = 0; s < count; ++s) {
      long double before = t == 0 && s < 2, after = t == 0 && s >= count - 2;
      for (int r = std::max(s - 2, 0); r <= s && t > 0; ++r) before += reaches(r, s) * alpha[(t - 1) * count + r];
      for (int r = s; r < std::min(s + 3, count) && t > 0; ++r)
        after += reaches(s, r) * beta[(u + 1) * count + r] * emitted(u + 1, r);
      alpha[t * count + s] = before * emitted(t, s);
      beta[u * count + s] = after;
    }
  for (int i = 0; i < in.frames * count; ++i) through[i / count * in.classes + symbol(i % count)] += alpha[i] * beta[i];
  return std::accumulate(through.begin(), through.begin() + in.classes, 0.0L);
}

}  // namespace ctc_reference
