// Audio a block at a time, from and to any file that libsndfile knows.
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

struct recording {
  int rate = 0, channels = 0;
  int format = 0;                    // libsndfile's code for the file that it came from, if any
  std::int64_t promised_length = 0;  // by the file's header
  block_source play;                 // may be called more than once
};

recording open_recording(const std::filesystem::path& path);

// The container that the path's extension names, with the sound's own encoding if that fits in it.
int format_for(const std::filesystem::path& path, const recording& sound);

// Writes what `source` plays, at the rate and with the channels of `like`.
void write_audio(const std::filesystem::path& path, int format, const recording& like, const block_source& source);
