// Audio a block at a time, from any file that FFmpeg reads and to the usual formats.
#pragma once
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

// Takes the next samples, with the channels interleaved.
using block_sink = std::function<void(std::span<const float>)>;

// Hands all of a sound to a sink, in blocks of at most `block_length` samples a channel.
using block_source = std::function<void(const block_sink&)>;
inline constexpr std::int64_t block_length = 1 << 15;

enum class sample_encoding : std::uint8_t { s16, s24, s32, f32, f64, u8, s8, a_law, mu_law };

struct recording {
  int rate = 0, channels = 0;
  sample_encoding encoding{};        // of the file that it came from, or what would hold that file's samples
  std::int64_t promised_length = 0;  // by the file's header, or an estimate
  block_source play;                 // may be called more than once
};

// Playing it warns on stderr, once, if part of the file is missing or damaged.
recording open_recording(const std::filesystem::path& path);

// The format that the path's extension names. Throws if it cannot hold the sound.
struct audio_format;
const audio_format& format_for(const std::filesystem::path& path, const recording& sound);

// Writes what `source` plays, at the rate and with the channels of `like`, and in its encoding if the format has that.
void write_audio(const std::filesystem::path& path, const audio_format& format, const recording& like,
                 const block_source& source);
