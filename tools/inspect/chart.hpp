#pragma once

// Line charts and heat maps as SVG.

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace inspect {

struct Axis {
  std::string label;
  double low;
  double high;
  bool logarithmic = false;

  /// From 0 at `low` to 1 at `high`.
  double share(double value) const {
    return logarithmic ? std::log(value / low) / std::log(high / low)
                       : (value - low) / (high - low);
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    if (logarithmic && high / low < 100) {
      for (double power = std::ceil(std::log2(low)); power <= std::log2(high); ++power)
        values.push_back(std::exp2(power));
      return values;
    }
    const double from = logarithmic ? std::log10(low) : std::min(low, high);
    const double to = logarithmic ? std::log10(high) : std::max(low, high);
    const double unit = std::pow(10, std::floor(std::log10((to - from) / 2)));
    const double step =
        logarithmic ? std::ceil((to - from) / 9) : unit * ((to - from) / unit > 10 ? 2 : 1);
    for (double i = std::ceil(from / step); i * step <= to; ++i)
      values.push_back(logarithmic ? std::pow(10, i * step) : i * step + 0);
    return values;
  }
};

class Chart {
 public:
  Chart(const std::string& title, const std::string& subject, Axis x, Axis y)
      : x_(std::move(x)), y_(std::move(y)) {
    svg_.precision(4);
    svg_
        << R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 450" width="800" height="450" font-family="sans-serif" font-size="13"><rect width="800" height="450" fill="white"/>)"
        << "\n";
    text(left, 19, subject, R"( fill="#555")");
    text(left, 38, title, R"( font-size="16" font-weight="bold")");
    text(left + width / 2, top + height + 42, x_.label, centred);
    text(-top - height / 2, 20, y_.label, std::string(centred) + " transform=\"rotate(-90)\"");
    for (const double tick : x_.ticks()) {
      svg_ << "<path d=\"M" << x_at(tick) << " " << top << "v" << height + 4
           << R"(" stroke="#ddd"/>)";
      text(x_at(tick), top + height + 19, label(tick), centred);
    }
    for (const double tick : y_.ticks()) {
      svg_ << "<path d=\"M" << left - 4 << " " << y_at(tick) << "h" << width + 4
           << R"(" stroke="#ddd"/>)";
      text(left - 8, y_at(tick) + 4, label(tick), R"( text-anchor="end")");
    }
  }

  /// Points that are not finite are left out.
  void line(const std::string& name, const Eigen::ArrayXd& x, const Eigen::ArrayXd& y,
            bool dashed = false) {
    // Okabe and Ito's colours, which readers with colour blindness can tell apart.
    constexpr std::array colours{"#0072B2", "#E69F00", "#009E73", "#D55E00",
                                 "#CC79A7", "#000000", "#56B4E9"};
    const std::string style = std::string(R"(" fill="none" stroke-width="2" stroke=")") +
                              colours.at(lines_ % colours.size()) +
                              (dashed ? R"(" stroke-dasharray="6 4"/>)" : "\"/>");
    svg_ << "<polyline points=\"";
    for (Eigen::Index i = 0; i < x.size(); ++i) {
      if (std::isfinite(y[i])) svg_ << x_at(x[i]) << "," << y_at(y[i]) << " ";
    }
    const double row = top + 12 + 22 * static_cast<double>(lines_++);
    svg_ << style << "<path d=\"M" << legend << " " << row << "h22" << style;
    text(legend + 28, row + 4, name);
  }

  /// Fills the plot, with row 0 at the top. Cells that are not finite are left blank.
  void heat_map(const Eigen::ArrayXXd& values, const Axis& scale) {
    std::array<std::ostringstream, shades> cells;
    for (Eigen::Index row = 0; row < values.rows(); ++row) {
      for (Eigen::Index column = 0; column < values.cols(); ++column) {
        if (!std::isfinite(values(row, column))) continue;
        const double shade =
            std::clamp(scale.share(values(row, column)) * shades, 0.0, shades - 1.0);
        cells.at(static_cast<std::size_t>(shade)) << "M" << column << " " << row << "h1v1h-1z";
      }
    }
    svg_ << "<svg x=\"" << left << "\" y=\"" << top << "\" width=\"" << width << "\" height=\""
         << height << "\" viewBox=\"0 0 " << values.cols() << " " << values.rows()
         << R"(" preserveAspectRatio="none" shape-rendering="crispEdges">)";
    for (std::size_t i = 0; i < shades; ++i)
      svg_ << "<path fill=\"" << shade_colour(i) << "\" d=\"" << cells.at(i).str() << "\"/>\n";
    svg_ << "</svg>";
    colour_bar(scale);
  }

  std::string finish() const { return svg_.str() + "</svg>\n"; }

 private:
  static constexpr double left = 80;
  static constexpr double top = 50;
  static constexpr double width = 550;
  static constexpr double height = 345;
  static constexpr double legend = left + width + 14;
  static constexpr std::size_t shades = 24;
  static constexpr const char* centred = R"( text-anchor="middle")";

  double x_at(double value) const { return left + width * x_.share(value); }
  double y_at(double value) const { return top + height * (1 - y_.share(value)); }

  static std::string label(double value) {
    std::ostringstream out;
    out << value;
    return out.str();
  }

  /// Dark blue through green to yellow, ever lighter.
  static std::string shade_colour(std::size_t shade) {
    const double t = static_cast<double>(shade) / (shades - 1);
    const auto level = [](double value) { return std::to_string(std::lround(value)); };
    return "rgb(" + level(30 + 220 * t * t * t) + "," + level(20 + 215 * t) + "," +
           level(90 + 240 * t - 290 * t * t) + ")";
  }

  void colour_bar(const Axis& scale) {
    constexpr double bar = 240;
    constexpr double bottom = top + 24 + bar;
    text(legend, top + 10, scale.label);
    for (std::size_t i = 0; i < shades; ++i) {
      svg_ << "<path fill=\"" << shade_colour(i) << "\" d=\"M" << legend << " "
           << bottom - bar * static_cast<double>(i) / shades << "h20v-" << bar / shades
           << "h-20z\"/>";
    }
    for (const double tick : scale.ticks())
      text(legend + 26, bottom + 4 - bar * scale.share(tick), label(tick));
  }

  void text(double x, double y, const std::string& words, const std::string& attributes = "") {
    svg_ << "<text x=\"" << x << "\" y=\"" << y << "\"" << attributes << ">";
    for (const char c : words) {
      if (c == '<' || c == '>' || c == '&') {
        svg_ << "&#" << int{c} << ";";
      } else {
        svg_ << c;
      }
    }
    svg_ << "</text>\n";
  }

  Axis x_;
  Axis y_;
  std::ostringstream svg_;
  std::size_t lines_ = 0;
};

}  // namespace inspect
