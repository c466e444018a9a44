#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "audio.hpp"
#include "ffmpeg.hpp"
#include "pending_file.hpp"

using namespace ffmpeg;

struct audio_format {
  const char* extensions;
  const char* muxer;
  AVCodecID pcm_codec::* byte_order = nullptr;  // if it holds PCM, and otherwise:
  const char* encoder = nullptr;
  AVSampleFormat type = AV_SAMPLE_FMT_NONE;  // that the encoder takes, unless that depends on the depth
  int quality = 0;                           // on the encoder's own scale, for a variable bit rate
};

namespace {

constexpr auto little_endian = &pcm_codec::little_endian, big_endian = &pcm_codec::big_endian;
constexpr audio_format formats[] = {{"wav", "wav", little_endian},
                                    {"rf64", "wav", little_endian},
                                    {"w64", "w64", little_endian},
                                    {"aiff,aif,aifc", "aiff", big_endian},
                                    {"au", "au", big_endian},
                                    {"caf", "caf", big_endian},
                                    {"sf", "ircam", little_endian},
                                    {"voc", "voc", little_endian},
                                    {"raw", "data", little_endian},
                                    {"flac", "flac", nullptr, "flac"},
                                    {"mp3,m1a", "mp3", nullptr, "libmp3lame", AV_SAMPLE_FMT_FLTP, 4},
                                    {"ogg,oga", "ogg", nullptr, "libvorbis", AV_SAMPLE_FMT_FLTP, 4},
                                    {"opus", "opus", nullptr, "libopus", AV_SAMPLE_FMT_FLT},
                                    {"m4a", "ipod", nullptr, "aac", AV_SAMPLE_FMT_FLTP}};

// The sound's own encoding if the format has it, and otherwise 24 or 16 bits.
const pcm_codec& nearest_pcm(const audio_format& format, sample_encoding own) {
  const AVOutputFormat* muxer = av_guess_format(format.muxer, nullptr, nullptr);
  const auto fits = [&](const pcm_codec& pcm) {
    if (!format.byte_order) return pcm.encoding <= sample_encoding::s24;
    return avformat_query_codec(muxer, pcm.*format.byte_order, FF_COMPLIANCE_NORMAL) != 0;
  };
  const auto codec_of = [](sample_encoding encoding) -> const pcm_codec& {
    return *std::ranges::find(pcm_codecs, encoding, &pcm_codec::encoding);
  };
  const pcm_codec &kept = codec_of(own), &deep = codec_of(sample_encoding::s24);
  if (fits(kept)) return kept;
  return av_get_bytes_per_sample(kept.type) > 2 && fits(deep) ? deep : codec_of(sample_encoding::s16);
}

owner<AVCodecContext> open_encoder(const audio_format& format, const recording& sound) {
  const pcm_codec& pcm = nearest_pcm(format, sound.encoding);
  const AVCodec* codec =
      format.encoder ? avcodec_find_encoder_by_name(format.encoder) : avcodec_find_encoder(pcm.*format.byte_order);
  if (!codec) throw error{"this FFmpeg has no encoder for that format"};
  auto encoder = own(avcodec_alloc_context3(codec), avcodec_free_context);
  encoder->sample_fmt = format.type == AV_SAMPLE_FMT_NONE ? pcm.type : format.type;
  encoder->sample_rate = sound.rate;
  encoder->time_base = {1, sound.rate};
  encoder->ch_layout.nb_channels = sound.channels;  // which beyond stereo need not be loudspeakers
  if (sound.channels <= 2) av_channel_layout_default(&encoder->ch_layout, sound.channels);
  encoder->global_quality = format.quality * FF_QP2LAMBDA;
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER | (format.quality ? AV_CODEC_FLAG_QSCALE : 0);
  if (avcodec_open2(encoder.get(), codec, nullptr) < 0)
    throw error{"that format does not take " + std::to_string(sound.channels) +
                (sound.channels == 1 ? " channel at " : " channels at ") + std::to_string(sound.rate) + " Hz"};
  return encoder;
}

void close_output(AVFormatContext** muxer) {
  avio_closep(&(*muxer)->pb);
  avformat_free_context(*muxer);
}

class audio_file {
 public:
  audio_file(const std::filesystem::path& path, const audio_format& format, const recording& like)
      : path_{path},
        channels_{like.channels},
        encoder_{open_encoder(format, like)},
        converter_{
            make_converter({AV_SAMPLE_FMT_FLT, like.rate, channels_}, {encoder_->sample_fmt, like.rate, channels_})} {
    AVFormatContext* muxer = nullptr;
    check(avformat_alloc_output_context2(&muxer, nullptr, format.muxer, nullptr));
    muxer_ = own(muxer, close_output);
    AVStream* stream = avformat_new_stream(muxer, nullptr);
    if (!stream) throw std::bad_alloc{};
    check(avcodec_parameters_from_context(stream->codecpar, encoder_.get()));
    stream->time_base = encoder_->time_base;

    // A WAV file has the plain header, unless it may outgrow that.
    const std::string_view name = format.extensions;
    const bool may_be_huge = like.promised_length > (1 << 28) / channels_;
    if (name == "wav") muxer->flags |= AVFMT_FLAG_BITEXACT;
    if (name == "rf64" || (name == "wav" && may_be_huge))
      check(av_opt_set(muxer->priv_data, "rf64", name == "rf64" ? "always" : "auto", 0));
    if (name == "m4a") check(av_opt_set_int(muxer->priv_data, "movie_timescale", like.rate, 0));  // for an exact length
    has_32_bit_sizes_ = name.starts_with("aiff") || (name == "wav" && !may_be_huge);

    check(avio_open(&muxer->pb, ("file:" + path.string()).c_str(), AVIO_FLAG_WRITE));
    check(avformat_write_header(muxer, nullptr));
    header_size_ = avio_tell(muxer->pb);
  }

  void push(std::span<const float> block) {
    const std::size_t frame_size =
        static_cast<std::size_t>(encoder_->frame_size ? encoder_->frame_size : 4096) * channels_;
    while (!block.empty()) {
      const auto part = block.first(std::min(block.size(), frame_size - samples_.size()));
      samples_.insert(samples_.end(), part.begin(), part.end());
      block = block.subspan(part.size());
      if (samples_.size() == frame_size) encode_samples();
    }
  }

  void finish() {
    if (!samples_.empty()) encode_samples();
    send(nullptr);
    const std::int64_t size = avio_tell(muxer_->pb);
    check(av_write_trailer(muxer_.get()));
    if (muxer_->oformat->name == std::string_view{"w64"}) remove_wave64_padding(size);
    check(avio_closep(&muxer_->pb));
  }

 private:
  // FFmpeg pads the samples to a multiple of 8 bytes, and readers then take the padding for more samples.
  void remove_wave64_padding(std::int64_t size) {
    constexpr int chunk_header = 24;  // a name, and 8 bytes of size that count the header too
    for (const std::int64_t chunk : {std::int64_t{0}, header_size_ - chunk_header}) {
      avio_seek(muxer_->pb, chunk + chunk_header - 8, SEEK_SET);
      avio_wl64(muxer_->pb, size - chunk);
    }
    avio_flush(muxer_->pb);
    check(muxer_->pb->error);
    resize_file(path_, size);
  }

  void encode_samples() {
    // The 24-bit encoders would truncate.
    if (encoder_->sample_fmt == AV_SAMPLE_FMT_S32)
      for (float& sample : samples_) sample = std::rint(sample * 0x1p23F) / 0x1p23F;
    if (encoder_->sample_fmt != AV_SAMPLE_FMT_FLT && encoder_->sample_fmt != AV_SAMPLE_FMT_DBL)
      for (float& sample : samples_) sample = std::clamp(sample, -1.0F, 1.0F);

    const auto frame = own(av_frame_alloc(), av_frame_free);
    frame->format = encoder_->sample_fmt;
    frame->nb_samples = static_cast<int>(std::ssize(samples_) / channels_);
    frame->pts = length_;
    check(av_channel_layout_copy(&frame->ch_layout, &encoder_->ch_layout));
    check(av_frame_get_buffer(frame.get(), 0));
    const auto* first = reinterpret_cast<const std::uint8_t*>(samples_.data());
    length_ += check(swr_convert(converter_.get(), frame->extended_data, frame->nb_samples, &first, frame->nb_samples));
    samples_.clear();
    send(frame.get());
  }

  // With no frame, writes what the encoder has held back.
  void send(const AVFrame* frame) {
    check(avcodec_send_frame(encoder_.get(), frame));
    int status = 0;
    while ((status = avcodec_receive_packet(encoder_.get(), packet_.get())) >= 0) {
      av_packet_rescale_ts(packet_.get(), encoder_->time_base, muxer_->streams[0]->time_base);
      check(av_write_frame(muxer_.get(), packet_.get()));
    }
    if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) check(status);
    if (has_32_bit_sizes_ && avio_tell(muxer_->pb) > UINT32_MAX) throw error{"that format ends at 4 GiB; try .rf64"};
  }

  std::filesystem::path path_;
  int channels_;
  owner<AVCodecContext> encoder_;
  owner<SwrContext> converter_;
  owner<AVFormatContext> muxer_;
  owner<AVPacket> packet_ = own(av_packet_alloc(), av_packet_free);
  bool has_32_bit_sizes_;
  std::vector<float> samples_;  // less than a frame
  std::int64_t header_size_ = 0, length_ = 0;
};

// The source may be a file too, whose reader must not take a failure to write for its own.
template <class Step>
auto writing(const Step& step) try {
  return step();
} catch (const error& cause) {
  throw write_error{cause.what()};
}

}  // namespace

const audio_format& format_for(const std::filesystem::path& path, const recording& sound) try {
  capture_log();
  for (const audio_format& format : formats) {
    if (!av_match_ext(path.extension().c_str(), format.extensions)) continue;
    open_encoder(format, sound);
    return format;
  }
  throw error{"give it an extension such as .wav or .flac"};
} catch (const error& cause) {
  throw std::runtime_error{"cannot write " + path.string() + ": " + cause.what()};
}

void write_audio(const std::filesystem::path& path, const audio_format& format, const recording& like,
                 const block_source& source) {
  audio_file file = writing([&] { return audio_file{path, format, like}; });
  source([&](std::span<const float> block) { writing([&] { file.push(block); }); });
  writing([&] { file.finish(); });
}
