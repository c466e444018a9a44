#include "ctc_reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bench {
namespace {

using matrix = std::vector<std::vector<double>>;

constexpr double impossible = -1e300;

double log_add(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

matrix log_softmax(const float* logits, std::size_t frames, int classes) {
  matrix rows;
  for (; rows.size() < frames; logits += classes) {
    std::vector<double>& row = rows.emplace_back(logits, logits + classes);
    const double total = std::accumulate(row.begin(), row.end(), impossible, log_add);
    for (double& value : row) value -= total;
  }
  return rows;
}

// [frame][state]: the log-probability of all the paths that end there.
matrix walk(const matrix& scores, const std::vector<int>& states) {
  matrix paths;
  std::vector<double> now(states.size(), impossible);
  now[0] = 0;
  for (const std::vector<double>& score : scores) {
    for (std::size_t s = states.size(); s-- > 0;) {
      if (s >= 1) now[s] = log_add(now[s], now[s - 1]);
      if (s >= 2 && states[s] != states[s - 2]) now[s] = log_add(now[s], now[s - 2]);
      now[s] += score[states[s]];
    }
    paths.push_back(now);
  }
  return paths;
}

}  // namespace

std::vector<float> ctc_gradient(const std::vector<float>& logits, const std::vector<int>& labels, int batch,
                                int classes) {
  const std::size_t frames = logits.size() / batch / classes, length = labels.size() / batch, last = 2 * length;
  std::vector<float> gradient;
  for (int item = 0; item < batch; ++item) {
    std::vector<int> states(last + 1);
    for (std::size_t i = 0; i < length; ++i) states[2 * i + 1] = labels[item * length + i];
    const matrix scores = log_softmax(&logits[item * frames * classes], frames, classes);
    const matrix forward = walk(scores, states);
    const matrix backward = walk({scores.rbegin(), scores.rend()}, {states.rbegin(), states.rend()});
    const double total = log_add(forward.back()[last], forward.back()[last - 1]);
    for (std::size_t t = 0; t < frames; ++t) {
      std::vector<double> slopes;
      for (const double score : scores[t]) slopes.push_back(std::exp(score));
      for (std::size_t s = 0; s <= last; ++s)
        slopes[states[s]] -=
            std::exp(forward[t][s] + backward[frames - 1 - t][last - s] - scores[t][states[s]] - total);
      gradient.insert(gradient.end(), slopes.begin(), slopes.end());
    }
  }
  return gradient;
}

}  // namespace bench
