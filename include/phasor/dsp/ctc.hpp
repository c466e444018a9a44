// Connectionist temporal classification: the loss, its gradient and greedy decoding. phasor.hpp leaves this header out.
#pragma once
#include <phasor/ctc/decode.hpp>
#include <phasor/ctc/loss.hpp>
#include <phasor/math/generators.hpp>
