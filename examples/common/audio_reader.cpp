#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <string_view>
#include <utility>
#include <vector>

#include "audio.hpp"
#include "ffmpeg.hpp"
#include "progress_bar.hpp"

namespace {

namespace fs = std::filesystem;
using namespace ffmpeg;

// A lossy encoder pads a sound to whole frames, and headers differ in whether they count those samples.
constexpr std::int64_t most_padding = 4096;

std::runtime_error unreadable(const fs::path& path, const std::string& cause) {
  return std::runtime_error{"cannot read " + path.string() + ": " + cause};
}

// A pipe can be read only once, so it is copied to a file that has no name.
std::shared_ptr<std::FILE> copy_of_pipe(const fs::path& path) {
  std::ifstream pipe{path, std::ios::binary};
  std::FILE* const file = pipe ? std::tmpfile() : nullptr;
  if (!file) throw error{std::generic_category().message(errno)};
  std::shared_ptr<std::FILE> copy{file, [](std::FILE* open) { std::fclose(open); }};
  for (std::vector<char> bytes(1 << 16); pipe.read(bytes.data(), std::ssize(bytes)).gcount() > 0;)
    std::fwrite(bytes.data(), 1, pipe.gcount(), file);
  if (std::fflush(file) != 0 || std::ferror(file)) throw error{"there is no room for a temporary copy"};
  return copy;
}

// Opens `url` itself, unless it is given the bytes. The whitelist also binds what a file refers to, as a playlist does.
owner<AVFormatContext> open_demuxer(const std::string& url, AVIOContext* bytes = nullptr) {
  AVFormatContext* demuxer = avformat_alloc_context();
  if (!demuxer) throw std::bad_alloc{};
  demuxer->pb = bytes;
  AVDictionary* options = nullptr;
  check(av_dict_set(&options, "protocol_whitelist", "file", 0));
  const int status = avformat_open_input(&demuxer, url.c_str(), nullptr, &options);
  av_dict_free(&options);
  check(status);
  return own(demuxer, avformat_close_input);
}

// The WAV demuxer forgets a duration that the file is too short for, so it is shown the header of an endless stream.
std::int64_t declared_wav_duration(const std::string& url) {
  AVIOContext* opened = nullptr;
  check(avio_open(&opened, url.c_str(), AVIO_FLAG_READ));
  const auto bytes = own<AVIOContext>(opened, [](AVIOContext** file) { avio_closep(file); });
  bytes->seekable = 0;
  bytes->seek = [](void*, std::int64_t, int whence) { return whence == AVSEEK_SIZE ? INT64_MAX / 2 : AVERROR(ESPIPE); };
  return open_demuxer(url, bytes.get())->streams[0]->duration;
}

enum class damage : std::uint8_t { none, inside, at_the_end };

// The audio stream of a file, ready to be decoded once.
class audio_stream {
 public:
  explicit audio_stream(const std::string& path) : url_{"file:" + path}, demuxer_{open_demuxer(url_)} {
    check(avformat_find_stream_info(demuxer_.get(), nullptr));
    const int index = av_find_best_stream(demuxer_.get(), AVMEDIA_TYPE_AUDIO, -1, -1, nullptr, 0);
    if (index < 0) throw error{"it holds no audio"};
    stream_ = demuxer_->streams[index];
    AVCodecParameters& coded = *stream_->codecpar;
    layout = {AV_SAMPLE_FMT_FLT, coded.sample_rate, coded.ch_layout.nb_channels};
    if (layout.channels > most_channels)
      throw error{"it has " + std::to_string(layout.channels) + " channels, and FFmpeg converts at most " +
                  std::to_string(most_channels)};

    // FFmpeg reads the header of a big-endian WAV file, but takes its samples for little-endian.
    std::string signature(4, '\0');
    std::ifstream{path, std::ios::binary}.read(signature.data(), 4);
    encoding = coded.bits_per_raw_sample > 16 ? sample_encoding::s24 : sample_encoding::s16;
    for (const pcm_codec& pcm : pcm_codecs) {
      if (signature == "RIFX" && coded.codec_id == pcm.little_endian) coded.codec_id = pcm.big_endian;
      if (coded.codec_id == pcm.little_endian || coded.codec_id == pcm.big_endian) encoding = pcm.encoding;
    }
  }

  sample_layout layout;
  sample_encoding encoding;

  bool is(std::string_view container) const { return container == demuxer_->iformat->name; }

  std::int64_t estimated_length() const { return length_of(demuxer_->duration, {1, AV_TIME_BASE}); }

  // What the header says, or 0 if it leaves the length open.
  std::int64_t declared_length() const {
    if (is("wav")) return length_of(declared_wav_duration(url_), stream_->time_base);
    const bool guessed = demuxer_->duration_estimation_method != AVFMT_DURATION_FROM_STREAM;
    return guessed ? 0 : length_of(stream_->duration, stream_->time_base);
  }

  bool is_padded() const { return !is("flac") && av_get_exact_bits_per_sample(stream_->codecpar->codec_id) == 0; }

  // Hands over every frame that can be decoded, and says where the first failure was.
  damage decode(const std::function<void(const AVFrame&)>& take) {
    const AVCodec* codec = avcodec_find_decoder(stream_->codecpar->codec_id);
    if (!codec) check(AVERROR_DECODER_NOT_FOUND);
    const auto decoder = own(avcodec_alloc_context3(codec), avcodec_free_context);
    check(avcodec_parameters_to_context(decoder.get(), stream_->codecpar));
    decoder->pkt_timebase = stream_->time_base;
    if (is("flac")) decoder->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    check(avcodec_open2(decoder.get(), codec, nullptr));

    const auto packet = own(av_packet_alloc(), av_packet_free);
    const auto frame = own(av_frame_alloc(), av_frame_free);
    const int errors_before = logged_errors;
    bool failed = false, failed_inside = false;
    const auto send = [&](const AVPacket* next) {
      failed |= logged_errors != errors_before;
      int status = avcodec_send_packet(decoder.get(), next);
      failed |= status < 0;
      while ((status = avcodec_receive_frame(decoder.get(), frame.get())) >= 0) {
        failed_inside = failed;
        take(*frame);
      }
      failed |= status != AVERROR(EAGAIN) && status != AVERROR_EOF;
    };
    int status = 0;
    for (; (status = av_read_frame(demuxer_.get(), packet.get())) >= 0; av_packet_unref(packet.get())) {
      if (packet->stream_index != stream_->index || packet->size == 0) continue;
      failed |= (packet->flags & AV_PKT_FLAG_CORRUPT) && !is("wav");  // whose last is short if its length is open
      send(packet.get());
    }
    check(demuxer_->pb ? demuxer_->pb->error : 0);
    send(nullptr);
    return failed_inside || status != AVERROR_EOF ? damage::inside : failed ? damage::at_the_end : damage::none;
  }

 private:
  std::int64_t length_of(std::int64_t duration, AVRational unit) const {
    return duration > 0 ? av_rescale_q(duration, unit, {1, layout.rate}) : 0;
  }

  std::string url_;
  owner<AVFormatContext> demuxer_;
  AVStream* stream_;
};

// Turns frames of any size and layout into blocks. The links of a chained file may differ in rate and channels.
class block_maker {
 public:
  block_maker(const sample_layout& layout, const block_sink& sink) : to_{layout}, sink_{sink} {}

  void push(const AVFrame& frame) {
    const sample_layout from{static_cast<AVSampleFormat>(frame.format), frame.sample_rate, frame.ch_layout.nb_channels};
    if (std::exchange(from_, from) != from) {
      convert(nullptr, 0);
      converter_ = make_converter(from, to_);
    }
    convert(const_cast<const std::uint8_t**>(frame.extended_data), frame.nb_samples);
    while (std::ssize(samples_) >= (block_length + most_padding) * to_.channels) give_out();
  }

  // Drops any padding beyond `unpadded_length`, unless that is 0. Returns the length of the whole.
  std::int64_t finish(std::int64_t unpadded_length) {
    convert(nullptr, 0);
    const std::int64_t excess = length_ + std::ssize(samples_) / to_.channels - unpadded_length;
    if (unpadded_length > 0 && excess > 0 && excess <= most_padding)
      samples_.resize(samples_.size() - excess * to_.channels);
    while (!samples_.empty()) give_out();
    return length_;
  }

 private:
  // With no planes, takes what the converter has held back.
  void convert(const std::uint8_t** planes, int length) {
    if (!converter_) return;
    const int room = check(swr_get_out_samples(converter_.get(), length));
    const std::size_t held = samples_.size();
    samples_.resize(held + static_cast<std::size_t>(room) * to_.channels);
    auto* end = reinterpret_cast<std::uint8_t*>(samples_.data() + held);
    const std::size_t made = check(swr_convert(converter_.get(), &end, room, planes, length));
    samples_.resize(held + made * to_.channels);
  }

  void give_out() {
    const auto end = samples_.begin() + std::min(block_length * to_.channels, std::ssize(samples_));
    const auto bad = std::find_if(samples_.begin(), end, [](float sample) { return !std::isfinite(sample); });
    length_ += (bad - samples_.begin()) / to_.channels;
    if (bad != end) throw error{"sample " + std::to_string(length_) + " is not a finite number"};
    sink_({samples_.begin(), end});
    samples_.erase(samples_.begin(), end);
  }

  sample_layout from_, to_;
  const block_sink& sink_;
  owner<SwrContext> converter_;
  std::vector<float> samples_;
  std::int64_t length_ = 0;
};

// Returns what is wrong with a file that could be played all the same, if anything.
std::string play_file(const std::string& path, const block_sink& sink) {
  audio_stream stream{path};
  block_maker blocks{stream.layout, sink};
  bool changes = false;
  const damage found = stream.decode([&](const AVFrame& frame) {
    changes |= frame.sample_rate != stream.layout.rate || frame.ch_layout.nb_channels != stream.layout.channels;
    blocks.push(frame);
  });
  const std::int64_t declared = changes ? 0 : stream.declared_length();
  const std::int64_t length = blocks.finish(stream.is_padded() ? declared : 0);
  if (length == 0) throw error{"it holds no samples"};

  if (length < declared - (stream.is_padded() ? most_padding : 0)) {
    std::string loss =
        "only " + std::to_string(length) + " of its " + std::to_string(declared) + " samples can be read";
    if (stream.is("flac")) throw error{loss};  // other formats may give a made-up length when they come from a pipe
    return loss;
  }
  // What fails after all the declared samples is a tag.
  if (found == damage::inside || (found == damage::at_the_end && declared == 0))
    return "parts of it cannot be read, and were left out";
  return changes ? "its rate or channels change midway, so it was converted to keep them the same" : "";
}

}  // namespace

recording open_recording(const fs::path& path) try {
  capture_log();
  if (!fs::exists(path)) throw error{"there is no such file"};
  if (fs::is_directory(path)) throw error{"it is a folder"};
  const auto copy = fs::is_fifo(path) ? copy_of_pipe(path) : nullptr;
  const std::string source = copy ? "/dev/fd/" + std::to_string(fileno(copy.get())) : path.string();
  if (fs::is_regular_file(source) && fs::is_empty(source)) throw error{"the file is empty"};

  const auto play = [path, source, copy, warned = std::make_shared<bool>()](const block_sink& sink) {
    try {
      const std::string fault = play_file(source, sink);
      if (!fault.empty() && !std::exchange(*warned, true))
        std::fprintf(stderr, "%swarning: %s: %s\n", isatty(STDERR_FILENO) ? progress_bar::erase_line : "", path.c_str(),
                     fault.c_str());
    } catch (const error& cause) {
      throw unreadable(path, cause.what());
    }
  };
  const audio_stream stream{source};
  return {stream.layout.rate, stream.layout.channels, stream.encoding, stream.estimated_length(), play};
} catch (const error& cause) {
  throw unreadable(path, cause.what());
}
