#include <cmath>

#include "compiler/plot/chart.hpp"
#include "support/catch.hpp"

namespace bmc::test {
namespace {

// A panel's axes run from x = 80 to 700, and from y = 220 up to 30.
TEST_CASE("a chart marks errors and the chosen point, on a logarithmic axis with a place for 0") {
  const plot::Curve curve{.points = {{0, 4}, {0.01, 1}, {0.1, NAN}, {1, 3}},
                          .errors = {0, 1, 0, 2},
                          .chosen = 1,
                          .chosen_label = "<best>"};
  const std::string svg = plot::plot_svg("path", "l1", {{.curves = {curve}, .logarithmic_x = true}});
  CHECK_THAT(svg, contains(R"(points="80.0,68.0 286.7,182.0 700.0,106.0 ")"));
  CHECK_THAT(svg, contains("M283.7 220.0h6h-3V144.0") && contains("M697.0 182.0h6h-3V30.0"));
  CHECK_THAT(svg, contains(R"(<circle cx="286.7" cy="182.0" r="6")") && contains(">&#60;best&#62;<"));
  CHECK_THAT(svg, contains(">0.01</text>") && !contains("nan"));
}

TEST_CASE("a long curve is thinned but keeps its end") {
  plot::Curve curve;
  for (int step = 0; step <= 100000; ++step) curve.points.emplace_back(step, step);
  const std::string svg = plot::plot_svg("", "", {{.curves = {curve}}});
  CHECK(svg.size() < 40000);
  CHECK_THAT(svg, contains(R"(700.0,30.0 ")"));
}

}  // namespace
}  // namespace bmc::test
