#include "picture.hpp"

#include <stb/stb_easy_font.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "png.hpp"

namespace {

constexpr int plot_width = 1000, plot_height = 280, left = 100, right = 120, above = 40, below = 40;
constexpr int panel_height = above + plot_height + below, width = left + plot_width + right;
constexpr int range_db = 80;
constexpr colour paper{255, 255, 255}, ink{30, 30, 30}, grid{220, 220, 220};

class canvas {
 public:
  explicit canvas(int panels) : height_{panels * panel_height} {}

  void fill(int x, int y, int across, int down, colour with) {
    for (int row = std::max(y, 0); row < std::min(y + down, height_); ++row)
      for (int column = std::max(x, 0); column < std::min(x + across, width); ++column)
        pixels_[row * width + column] = with;
  }

  // `anchor` is how much of the text lies left of x: 0, 0.5 or 1. It is centred on y.
  void write(int x, int y, double anchor, std::string text) {
    struct corner {
      float x, y, z, colour;
    };
    constexpr int zoom = 2;
    std::vector<std::array<corner, 4>> strokes(20 * text.size());
    strokes.resize(stb_easy_font_print(0, 0, text.data(), nullptr, strokes.data(),
                                       static_cast<int>(strokes.size() * sizeof strokes[0])));
    x -= static_cast<int>(anchor * zoom * stb_easy_font_width(text.data()));
    const auto zoomed = [](float distance) { return zoom * static_cast<int>(distance); };
    for (const auto& [a, b, c, d] : strokes)
      fill(x + zoomed(a.x), y - 4 * zoom + zoomed(a.y), zoomed(c.x - a.x), zoomed(c.y - a.y), ink);
  }

  void save(const std::filesystem::path& path) const { write_png(path, pixels_, width); }

 private:
  int height_;
  std::vector<colour> pixels_ = std::vector(std::size_t{width} * height_, paper);
};

std::string label_of(const tick& mark, const char* unit) {
  std::ostringstream label;
  label << mark.value << ' ' << unit;
  return label.str();
}

// The mean over the channels, frames and bins that fall on a pixel.
double power_at(const spectrogram& s, std::int64_t x, std::int64_t y) {
  const std::int64_t frame = x * s.frames() / plot_width,
                     frames = std::max<std::int64_t>((x + 1) * s.frames() / plot_width - frame, 1);
  const std::int64_t bin = y * s.bins / plot_height,
                     bins = std::max<std::int64_t>((y + 1) * s.bins / plot_height - bin, 1);
  double sum = 0;
  for (std::int64_t channel = 0; channel < s.channels; ++channel)
    for (std::int64_t i = 0; i < frames * bins; ++i) sum += s.at(channel, frame + i / bins, bin + i % bins);
  return sum / static_cast<double>(s.channels * frames * bins);
}

void draw_panel(canvas& picture, int top, const panel& content, double peak, int rate,
                const std::vector<tick>& kilohertz) {
  const spectrogram& s = content.shown;
  const int bottom = top + plot_height;
  picture.write(left, top - 16, 0, content.title);
  for (int y = 0; y < plot_height; ++y) {
    for (int x = 0; x < plot_width; ++x)
      picture.fill(left + x, bottom - 1 - y, 1, 1, heat(1 + 10 * std::log10(power_at(s, x, y) / peak) / range_db));
    picture.fill(left + plot_width + 16, bottom - 1 - y, 16, 1, heat(y / (plot_height - 1.0)));
  }
  for (const tick& mark : round_ticks(static_cast<double>(s.length) / rate)) {
    const int x = left + static_cast<int>(mark.fraction * (plot_width - 1));
    picture.fill(x, bottom, 1, 6, ink);
    picture.write(x, bottom + 20, 0.5, label_of(mark, "s"));
  }
  for (const tick& mark : kilohertz) {
    const int y = bottom - 1 - static_cast<int>(mark.fraction * (plot_height - 1));
    picture.fill(left - 6, y, 6, 1, ink);
    picture.write(left - 12, y, 1, label_of(mark, "kHz"));
  }
  for (int db = 0; db <= range_db; db += 20)
    picture.write(left + plot_width + 40, top + db * plot_height / range_db, 0, std::to_string(-db) + " dB");
}

void draw_curve(canvas& picture, int top, const curve& content) {
  const std::span<const float> db = content.decibels;
  const auto shown = [](float value) { return value > -range_db ? std::min<double>(value, range_db) : -range_db; };
  const double highest = std::ceil(shown(std::ranges::max(db)));
  const double range = std::max(highest - std::floor(shown(std::ranges::min(db))), 1.0);
  const auto y_of = [&](double value) { return top + static_cast<int>((highest - value) / range * (plot_height - 1)); };
  picture.write(left, top - 16, 0, content.title);
  for (const tick& drop : round_ticks(range)) {
    picture.fill(left, y_of(highest - drop.value), plot_width, 1, grid);
    picture.write(left - 12, y_of(highest - drop.value), 1, label_of({0, highest - drop.value}, "dB"));
  }
  for (const tick& mark : round_ticks(static_cast<double>(db.size())))
    picture.write(left + static_cast<int>(mark.fraction * (plot_width - 1)), top + plot_height + 20, 0.5,
                  label_of(mark, ""));

  // Each column spans the values that fall on it, and the one that the next column starts with.
  for (std::size_t x = 0; x < plot_width; ++x) {
    const std::size_t first = x * db.size() / plot_width, last = (x + 1) * db.size() / plot_width;
    const auto [low, high] = std::ranges::minmax(db.subspan(first, std::min(last + 1, db.size()) - first));
    picture.fill(left + static_cast<int>(x), y_of(shown(high)), 1, y_of(shown(low)) - y_of(shown(high)) + 2, heat(0.5));
  }
}

}  // namespace

std::vector<tick> round_ticks(double end) {
  const double decade = std::pow(10, std::floor(std::log10(end / 3)));
  const double step = decade * (end / decade > 15 ? 5 : end / decade > 7 ? 2 : 1);
  std::vector<tick> ticks;
  for (int i = 0; i * step <= end; ++i) ticks.push_back({i * step / end, i * step});
  return ticks;
}

void write_picture(const std::filesystem::path& path, const panel& upper, const panel& lower, int rate,
                   const std::vector<tick>& kilohertz, const curve& beneath) {
  const double peak = *std::max_element(upper.shown.power.begin(), upper.shown.power.end());
  canvas picture{beneath.decibels.empty() ? 2 : 3};
  draw_panel(picture, above, upper, peak, rate, kilohertz);
  draw_panel(picture, panel_height + above, lower, peak, rate, kilohertz);
  if (!beneath.decibels.empty()) draw_curve(picture, 2 * panel_height + above, beneath);
  picture.save(path);
}
