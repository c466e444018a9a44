// What reading and writing audio share: owners of FFmpeg's objects, its errors, and its PCM codecs.
#pragma once
extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libswresample/swresample.h>
}

#include <memory>
#include <new>
#include <stdexcept>
#include <string>

#include "audio.hpp"

namespace ffmpeg {

// Its message is only the cause. Whoever catches it adds the name of the file.
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline int check(int status) {
  if (status >= 0) return status;
  char cause[AV_ERROR_MAX_STRING_SIZE];
  throw error{av_make_error_string(cause, sizeof cause, status)};
}

// FFmpeg reports some damage only to its log. This keeps the log off stderr, and counts the errors in it.
inline int logged_errors = 0;
inline void capture_log() {
  av_log_set_callback([](void*, int level, const char*, va_list) { logged_errors += level <= AV_LOG_ERROR; });
}

template <class T>
using owner = std::shared_ptr<T>;

template <class T>
owner<T> own(T* object, void (*release)(T**)) {
  if (!object) throw std::bad_alloc{};
  return {object, [release](T* owned) { release(&owned); }};
}

struct sample_layout {
  AVSampleFormat type = AV_SAMPLE_FMT_NONE;
  int rate = 0, channels = 0;
  bool operator==(const sample_layout&) const = default;
};

inline constexpr int most_channels = 64;  // for libswresample, whose headers do not say so

// Channels keep their order, unless their number changes.
inline owner<SwrContext> make_converter(const sample_layout& from, const sample_layout& to) {
  AVChannelLayout in{}, out{};
  av_channel_layout_default(&in, from.channels);
  av_channel_layout_default(&out, to.channels);
  SwrContext* made = nullptr;
  check(swr_alloc_set_opts2(&made, &out, to.type, to.rate, &in, from.type, from.rate, 0, nullptr));
  auto converter = own(made, swr_free);
  check(av_opt_set_double(made, "rematrix_maxval", 1, 0));  // a mix of channels is their mean
  if (swr_init(made) < 0) throw error{"FFmpeg cannot convert " + std::to_string(from.channels) + " channels"};
  return converter;
}

struct pcm_codec {
  sample_encoding encoding;
  AVCodecID little_endian, big_endian;
  AVSampleFormat type;  // that its encoder takes
};

inline constexpr pcm_codec pcm_codecs[] = {
    {sample_encoding::s16, AV_CODEC_ID_PCM_S16LE, AV_CODEC_ID_PCM_S16BE, AV_SAMPLE_FMT_S16},
    {sample_encoding::s24, AV_CODEC_ID_PCM_S24LE, AV_CODEC_ID_PCM_S24BE, AV_SAMPLE_FMT_S32},
    {sample_encoding::s32, AV_CODEC_ID_PCM_S32LE, AV_CODEC_ID_PCM_S32BE, AV_SAMPLE_FMT_S32},
    {sample_encoding::f32, AV_CODEC_ID_PCM_F32LE, AV_CODEC_ID_PCM_F32BE, AV_SAMPLE_FMT_FLT},
    {sample_encoding::f64, AV_CODEC_ID_PCM_F64LE, AV_CODEC_ID_PCM_F64BE, AV_SAMPLE_FMT_DBL},
    {sample_encoding::u8, AV_CODEC_ID_PCM_U8, AV_CODEC_ID_PCM_U8, AV_SAMPLE_FMT_U8},
    {sample_encoding::s8, AV_CODEC_ID_PCM_S8, AV_CODEC_ID_PCM_S8, AV_SAMPLE_FMT_U8},
    {sample_encoding::a_law, AV_CODEC_ID_PCM_ALAW, AV_CODEC_ID_PCM_ALAW, AV_SAMPLE_FMT_S16},
    {sample_encoding::mu_law, AV_CODEC_ID_PCM_MULAW, AV_CODEC_ID_PCM_MULAW, AV_SAMPLE_FMT_S16}};

}  // namespace ffmpeg
