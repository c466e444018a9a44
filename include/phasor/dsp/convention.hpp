// The ways in which libraries' STFTs differ, as plain values.
#pragma once
#include <phasor/dsp/synthesis_window.hpp>
#include <phasor/ops/pad.hpp>

namespace phasor {

/// What a frame covers when the window is shorter than the FFT.
enum class frame_span : unsigned char {
  fft,     ///< n_fft samples, with the window in their middle
  window,  ///< the window's samples, followed by zeros
};

/// How far `pad_end` extends the signal with zeros.
enum class end_padding : unsigned char {
  last_frame,  ///< until every sample is in a frame
  last_hop,    ///< until a frame starts in every hop
};

/// What the forward transform is divided by, and the inverse multiplied by.
enum class stft_scaling : unsigned char {
  none,        ///< nothing
  normalized,  ///< sqrt(n_fft)
  spectrum,    ///< the sum of the window
  psd,         ///< the square root of the sum of its squares
};

/// The rules in which libraries' STFTs differ. The defaults are librosa's, and the static members are presets. Fields
/// are only ever appended.
struct convention {
  frame_span span = frame_span::fft;                          ///< what a frame covers if the window is short
  bool center = true;                                         ///< pads half a frame at each end
  phasor::pad_mode pad_mode = pad_mode::constant;             ///< what that padding holds
  bool pad_end = false;                                       ///< appends zeros instead of dropping a partial frame
  phasor::end_padding end_padding = end_padding::last_frame;  ///< how far `pad_end` pads
  stft_scaling scaling = stft_scaling::none;                  ///< what `stft` divides by
  phasor::envelope envelope = envelope::exact;                ///< what `istft` divides by
  double envelope_floor = 0;             ///< `istft` leaves a sample undivided if its envelope is at most this
  bool refuse_uncovered_ends = false;    ///< such a sample is an `argument_error` instead
  bool refuse_repeated_padding = false;  ///< reflecting or wrapping more than once is an error
  bool allow_no_frames = false;          ///< a signal shorter than a frame is not an error
  bool symmetric_odd_windows = false;    ///< a periodic Hann or Hamming window of odd length becomes the symmetric one

  /// The preset that matches the STFT of the library with this name.
  static const convention librosa, torch, tensorflow, scipy;
};

inline constexpr convention convention::librosa{};

inline constexpr convention convention::torch{.pad_mode = pad_mode::reflect,
                                              .envelope_floor = 1e-11,
                                              .refuse_uncovered_ends = true,
                                              .refuse_repeated_padding = true};

inline constexpr convention convention::tensorflow{.span = frame_span::window,
                                                   .center = false,
                                                   .end_padding = end_padding::last_hop,
                                                   .envelope = envelope::none,
                                                   .allow_no_frames = true,
                                                   .symmetric_odd_windows = true};

inline constexpr convention convention::scipy{
    .span = frame_span::window, .pad_end = true, .scaling = stft_scaling::spectrum, .envelope_floor = 1e-10};

}  // namespace phasor
