// From a case's keys to phasor's options.
#pragma once
#include <phasor/dsp/analysis.hpp>
#include <phasor/dsp/mel.hpp>
#include <phasor/dsp/stft.hpp>

#include "case.hpp"

namespace conformance {

phasor::fft_norm norm_of(const test_case& c);
phasor::window window_of(const test_case& c);
phasor::pad_mode pad_mode_of(const test_case& c, const std::string& key);
phasor::welch_options welch_of(const test_case& c);
phasor::framing_options framing_of(const test_case& c);
std::optional<phasor::index_t> length_of(const test_case& c);
phasor::filterbank mel_of(const test_case& c);

}  // namespace conformance
