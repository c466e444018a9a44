// The CTC loss and its gradient.
#pragma once
#include <phasor/ctc/options.hpp>
#include <phasor/ctc/stages.hpp>
#include <phasor/ops/ragged.hpp>

namespace phasor {
namespace detail {

template <int Rank>
void require_shape(const char* operation, const char* what, const shape<Rank>& found, const shape<Rank>& wanted) {
  if (found != wanted) fail<shape_error>({operation, ": the shape of ", what, " is ", found, ", not ", wanted});
}

// The array behind a destination of exactly this type and shape.
template <class T, class Leaf, int Rank>
strided<T, Rank> ctc_result(const char* operation, const char* what, const Leaf& leaf, const shape<Rank>& wanted) {
  static_assert(memory_leaf<Leaf>, "phasor: a destination is a tensor, a view, or a slice of one.");
  static_assert(Leaf::rank == Rank && std::is_same_v<decltype(leaf.op.data), T*>,
                "phasor: CTC writes a loss [batch] in the logits' precision, a real gradient [batch, frames, classes] "
                "and a ctc_status [batch], tied in that order.");
  require_shape(operation, what, leaf.shape(), wanted);
  return {leaf.op.data, leaf.op.strides};
}

template <bool HasGradient, class Executor, class... Results, class Logits, class FrameCounts, class Labels,
          class LabelCounts>
void ctc(const char* operation, const Executor& ex, const tied<Results...>& to, const Logits& logits,
         const FrameCounts& frame_counts, const Labels& labels, const LabelCounts& label_counts,
         const ctc_options& options) {
  using Real = typename Logits::value_type;
  constexpr int status_at = HasGradient ? 2 : 1, results = sizeof...(Results);
  static_assert(std::is_floating_point_v<Real> && Logits::rank == 3 && FrameCounts::rank == 1,
                "phasor: CTC takes real logits [batch, frames, classes], with a frame count for each item.");
  static_assert(std::is_integral_v<typename Labels::value_type> && Labels::rank == 2 && LabelCounts::rank == 1,
                "phasor: CTC takes integer labels [batch, longest], with a length for each item.");
  static_assert(results == status_at || results == status_at + 1,
                "phasor: ctc_loss writes to loss, and ctc_loss_and_gradient to tie(loss, gradient). Either may tie a "
                "status last.");
  const auto from = tie(logits, frame_counts, labels, label_counts);
  static_assert(views_are_in<Executor::space, tied<Results..., Logits, FrameCounts, Labels, LabelCounts>>());
  require_tensors_in(Executor::space, to);
  require_tensors_in(Executor::space, from);
  assignment<tied<Results...>, tied<Results...>>::check(to, to);  // for overlaps

  const shape<1> batch{logits.extent(0)};
  require_shape(operation, "the frame counts", frame_counts.shape(), batch);
  require_shape(operation, "the labels", labels.shape(), {batch[0], labels.extent(1)});
  require_shape(operation, "the label lengths", label_counts.shape(), batch);
  constexpr index_t most = (index_t{1} << 30) - 1;
  if (greater(greater(batch[0], labels.extent(1)), greater(logits.extent(1), logits.extent(2))) > most)
    fail<shape_error>(
        {operation, ": logits ", logits.shape(), " or labels ", labels.shape(), " have an extent over ", most});

  ctc_problem<element_t<Logits>> problem{};
  problem.batch = batch[0];
  problem.most_frames = static_cast<int>(logits.extent(1));
  problem.classes = static_cast<int>(logits.extent(2));
  problem.most_labels = static_cast<int>(labels.extent(1));
  problem.blank = static_cast<int>(blank_class(operation, options.blank, problem.classes));
  problem.zero_infinity = options.zero_infinity;
  problem.loss = ctc_result<Real>(operation, "the loss", item<0>(to.parts), batch);
  if constexpr (results > status_at)
    problem.status = ctc_result<ctc_status>(operation, "the status", item<status_at>(to.parts), batch);
  const auto gradient = [&] {
    if constexpr (HasGradient) {
      using Slope = element_t<std::remove_cvref_t<decltype(item<1>(to.parts))>>;
      using RealSlope = std::conditional_t<std::is_floating_point_v<computed_t<Slope>>, Slope, Real>;
      return ctc_result<RealSlope>(operation, "the gradient", item<1>(to.parts), logits.shape());
    } else {
      return loss_only{};
    }
  }();
  if (problem.batch == 0) return;

  // The host writes one item's results before it reads the next item, and a GPU reads a logit more than once.
  const auto is_written = [&](const auto& input) {
    return to.parts.apply([&](const auto&... result) { return (reads_from(result, input) || ...); });
  };
  backend<Executor> runner{ex};
  problem.logits = in_memory(runner, logits, is_written(logits));
  const ctc_targets<element_t<FrameCounts>, element_t<Labels>, element_t<LabelCounts>> targets{
      in_memory(runner, frame_counts, is_written(frame_counts)), in_memory(runner, labels, is_written(labels)),
      in_memory(runner, label_counts, is_written(label_counts))};
  run_ctc(ex, runner, problem, targets, gradient);
}

}  // namespace detail

/// Writes each item's CTC negative log-likelihood to `results`, which is `loss` or `tie(loss, status)`, each of shape
/// [batch]. `logits` is [batch, frames, classes], raw or as log-probabilities, and `labels` is [batch, longest]. It
/// does not wait for the executor.
///
/// Throws `shape_error` if the shapes disagree, and `argument_error` if the blank is not a class. A bad length or label
/// does not throw: that item gets a loss of NaN and a `ctc_status` that says why.
template <executor Executor, class Results, class Logits, class FrameCounts, class Labels, class LabelCounts>
void ctc_loss(const Executor& ex, const Results& results, const ragged<Logits, FrameCounts>& logits,
              const ragged<Labels, LabelCounts>& labels, const ctc_options& options = {}) {
  using detail::as_node;
  detail::ctc<false>("ctc_loss", ex, detail::as_tied(results), as_node(logits.values), as_node(logits.lengths),
                     as_node(labels.values), as_node(labels.lengths), options);
}

/// `ctc_loss` with its gradient: `results` is `tie(loss, gradient)` or `tie(loss, gradient, status)`. The gradient
/// [batch, frames, classes] is that of each item's loss with respect to its logits. It is zero in the padding, and for
/// an item whose status is not `ok`. The arguments and errors are those of `ctc_loss`.
template <executor Executor, class Results, class Logits, class FrameCounts, class Labels, class LabelCounts>
void ctc_loss_and_gradient(const Executor& ex, const Results& results, const ragged<Logits, FrameCounts>& logits,
                           const ragged<Labels, LabelCounts>& labels, const ctc_options& options = {}) {
  using detail::as_node;
  detail::ctc<true>("ctc_loss_and_gradient", ex, detail::as_tied(results), as_node(logits.values),
                    as_node(logits.lengths), as_node(labels.values), as_node(labels.lengths), options);
}

}  // namespace phasor
