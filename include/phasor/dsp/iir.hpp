// Recursive filters, forwards in time or forwards and backwards.
#pragma once
#include <optional>
#include <phasor/dsp/factoring.hpp>
#include <phasor/expr/choice.hpp>
#include <phasor/ops/cast.hpp>
#include <phasor/ops/iir.hpp>
#include <phasor/ops/operators.hpp>
#include <phasor/ops/pad.hpp>

namespace phasor {

/// The options of `filtfilt`. Fields are only ever appended.
struct filtfilt_options {
  std::optional<index_t> padding{};  ///< samples of odd extension at each end; by default as many as in SciPy
};

class iir_filter;

template <int Axis = -1, expression X>
auto filtfilt(const iir_filter& filter, const X& x, const filtfilt_options& options = {});

namespace detail {

// Axes count from the end.
template <int From, int To, class X>
auto moved_axis(const X& x) {
  constexpr int next = From < To ? From + 1 : From - 1;
  if constexpr (From == To) return x;
  else return moved_axis<next, To>(swapaxes<From, next>(x));
}

// As in SciPy, integers are filtered in double.
template <class X>
using filtered_t = std::conditional_t<floating<value_of<X>>, stored_t<value_of<X>>, double>;

}  // namespace detail

/// A recursive filter. Copies share their tables.
///
/// The constructors throw `argument_error` for a coefficient that is not finite, a leading denominator of 0, or a pole
/// outside the unit circle; and `shape_error` for no coefficients, over 512 sections, or an order above 65,536. They
/// are templates so that only a program that makes a filter compiles them.
class iir_filter {
 public:
  /// A row of SciPy's `sos`: the doubles `b0`, `b1`, `b2`, `a0`, `a1` and `a2`.
  using section = detail::second_order_section;

  /// SciPy's `lfilter`: a[0] y[t] + a[1] y[t - 1] + ... = b[0] x[t] + b[1] x[t - 1] + ... It is factored into sections,
  /// unless it is an FIR or a long comb filter. That runs in direct form, and its state is `lfilter`'s, in pairs.
  template <class Wide = long double>
  iir_filter(const std::vector<double>& b, const std::vector<double>& a) {
    using namespace detail;
    const auto length = static_cast<index_t>(greater(b.size(), a.size()));
    require_at_least(1, static_cast<index_t>(lesser(b.size(), a.size())), "iir_filter", "the length of b and of a");
    if (length - 1 > highest_order)
      fail<shape_error>({"iir_filter: an order of ", length - 1, " is over the limit of ", highest_order});
    if (a[0] == 0) throw argument_error{"iir_filter: a[0] must not be 0"};
    const auto normalised = [&](const char* name, const std::vector<double>& from) {
      std::vector<Wide> p(greater<index_t>(length, 3));
      for (std::size_t i = 0; i < from.size(); ++i) {
        p[i] = from[i] / Wide{a[0]};
        if (!std::isfinite(from[i] / a[0]))
          fail<argument_error>({"iir_filter: ", name, "[", i, "] is not finite once it is divided by a[0]"});
      }
      return p;
    };
    const std::vector<Wide> below = normalised("a", a), above = normalised("b", b);
    if (const auto rows = sections_of(above, below); !rows.empty()) {
      take_sections(rows);
    } else {
      if (!has_roots_within<Wide>(largest_radius, below))
        throw argument_error{"iir_filter: the filter is unstable, since a pole lies outside the unit circle"};
      tables_ = tables_of_terms(above, below);
      sections_ = keep_alive{std::make_shared<decltype(rows)>()};
    }
    padding_ = 3 * length;
  }

  /// SciPy's `sosfilt`, from second-order sections: a vector of `section`s or of arrays of six doubles.
  template <class Row>
  explicit iir_filter(const std::vector<Row>& rows) {
    take_sections(rows);
  }

  /// SciPy's `sosfilt`, from second-order sections in braces:
  /// `iir_filter{{{1, 2, 1, 1, -1, 0.5}, {1, 1, 0, 1, -0.5, 0}}}`.
  template <int Count>
  explicit iir_filter(const double (&rows)[Count][6]) {
    take_sections(rows);
  }

  /// The second-order sections, each with a0 = 1. A filter in direct form has none.
  const std::vector<section>& sections() const { return *static_cast<const std::vector<section>*>(sections_.get()); }

  /// Filters the last axis of `x` from a zero state. The shape is kept, and integers give `double`.
  template <expression X>
  auto operator()(const X& x) const {
    return along<-1>(x);
  }
  void operator()(detail::non_array) const;  // gives advice, and does not compile

  /// Filters the last axis of `x` from the state `initial`, and returns a `recurrence` of the `values` and the final
  /// `state`. A state is SciPy's `zi`, with the shape [batch..., sections, 2]. `initial` is a scalar or a state whose
  /// batch axes broadcast, and any other shape throws `shape_error`.
  template <expression X, detail::operand Initial>
  auto operator()(const X& x, const Initial& initial) const {
    return along<-1>(x, initial);
  }

  /// Filters an axis of `x` from a zero state. Along the frames of a transform, up to four sections fuse with it.
  template <int Axis, expression X>
  auto along(const X& x) const {
    using namespace detail;
    using V = filtered_t<X>;
    constexpr int axis = axis_from_end<Axis, X::rank>();
    const auto scanned =
        moved_axis<-1, axis>(iir_node(tables_, iir_use::values, cast<V>(0), moved_axis<axis, -1>(cast<V>(x))));
    if constexpr (requires { requires frames_of<node_of<X>>::time_axis == axis; })
      return either(is_short(*tables_), iir_recurrence<axis>(*tables_, cast<V>(x)), scanned);
    else return scanned;
  }

  /// Filters an axis of `x` from the state `initial`, and returns a `recurrence`. The batch axes of a state
  /// [batch..., sections, 2] are the other axes of `x`, in order. Throws `shape_error` for a state that does not fit.
  template <int Axis, expression X, detail::operand Initial>
  auto along(const X& x, const Initial& initial) const {
    using namespace detail;
    using V = filtered_t<X>;
    constexpr int axis = axis_from_end<Axis, X::rank>(), rank = node_of<Initial>::rank;
    constexpr bool fits = rank != 1 && rank <= X::rank + 1;
    static_assert(fits, "phasor: a filter's initial state is a number, or an array [batch..., sections, 2].");
    if constexpr (!fits) {
      return refused<X>::see_the_error_above;
    } else {
      const auto rows =
          iir_node(tables_, iir_use::values_and_state, cast<V>(initial), moved_axis<axis, -1>(cast<V>(x)));
      auto values = moved_axis<-1, axis>(rows);
      auto state = rows.op.last_state(rows);
      return recurrence<decltype(values), decltype(state)>{values, state};
    }
  }

 private:
  template <int Axis, expression X>
  friend auto filtfilt(const iir_filter& filter, const X& x, const filtfilt_options& options);

  static constexpr index_t highest_order = 1 << 16, most_sections = 512;
  static constexpr double largest_radius = 1 + 1e-10;  // a pole on the circle may have been rounded to just outside it

  template <class Rows, class Section = section>
  void take_sections(const Rows& rows) {
    using namespace detail;
    const auto count = static_cast<index_t>(std::size(rows));
    require_at_least(1, count, "iir_filter", "the number of sections");
    if (count > most_sections)
      fail<shape_error>({"iir_filter: ", count, " sections are over the limit of ", most_sections});
    std::vector<Section> taken;
    index_t b_length = 1, a_length = 1;
    for (const auto& [b0, b1, b2, a0, a1, a2] : rows) {
      if (a0 == 0) fail<argument_error>({"iir_filter: a0 of section ", taken.size(), " must not be 0"});
      const double lead = a0;
      const Section row{b0 / lead, b1 / lead, b2 / lead, a0 / lead, a1 / lead, a2 / lead};
      if (!std::isfinite(row.b0 + row.b1 + row.b2 + row.a0 + row.a1 + row.a2))
        fail<argument_error>({"iir_filter: section ", taken.size(), " has a coefficient that is not finite"});
      const double middle = std::abs(row.a1) / 2, spread = std::fma(middle, middle, -row.a2);
      if (const double radius = spread < 0 ? std::sqrt(row.a2) : middle + std::sqrt(spread); radius > largest_radius)
        fail<argument_error>({"iir_filter: the filter is unstable, since a pole lies outside the unit circle, by ",
                              printed(radius - 1)});
      b_length += b2 == 0 ? 1 : 2, a_length += a2 == 0 ? 1 : 2;
      taken.push_back(row);
    }
    tables_ = with_terms(*tables_of_sections(taken), taken);
    sections_ = keep_alive{std::make_shared<const std::vector<Section>>(std::move(taken))};
    padding_ = 3 * greater(b_length, a_length);
  }

  detail::shared_iir_tables tables_;
  detail::keep_alive sections_;
  index_t padding_ = 0;  // filtfilt's default
};

/// SciPy's `sosfiltfilt`, or its `filtfilt` for a filter made from b and a: x filtered forwards and then backwards
/// along an axis, which squares the filter's gain and cancels its delay. Throws `shape_error` unless the axis is longer
/// than the padding, and `argument_error` for a pole at 1, which has no steady state to start from.
template <int Axis, expression X>
auto filtfilt(const iir_filter& filter, const X& x, const filtfilt_options& options) {
  using namespace detail;
  using V = filtered_t<X>;
  constexpr int axis = axis_from_end<Axis, X::rank>();
  if (!filter.tables_->has_steady_state)
    throw argument_error{"filtfilt: a filter with a pole at 1 has no steady state"};
  const index_t length = x.extent(axis), padding = options.padding.value_or(filter.padding_);
  require_at_least(0, padding, "filtfilt", "the padding");
  if (length <= padding)
    fail<shape_error>({"filtfilt: a signal of ", length, " samples must be longer than the padding of ", padding});

  const auto rows = moved_axis<axis, -1>(cast<V>(x));
  const auto extended =
      2 * pad(rows, padding, padding, pad_mode::edge) - pad(rows, padding, padding, pad_mode::reflect);
  const auto turn = [&](const auto& from) {
    return reversing_iir_node<iir_use::half_of_filtfilt>(filter.tables_, from);
  };
  return moved_axis<-1, axis>(slice(turn(turn(extended)), padding, padding + length));
}

}  // namespace phasor
