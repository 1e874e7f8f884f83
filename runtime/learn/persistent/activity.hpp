// The distribution of K, the number of active units, in a model of all pairs. Such a model of neurons often
// has a second mode at high K, so rare that plain chains seldom meet it, yet holding much of the variance of
// K. Here some chains are held at each K, and P(K + 1) / P(K) comes from the units' chances of changing
// there, as in de Oliveira, Penna and Herrmann, "Broad Histogram Method".
#pragma once

#include <vector>

namespace bmc::learn {

// Adds `field` (K - c) + `coupling` (K - c)^2 / 2 to ln p, where c is the data's mean of K.
struct Tilt {
  double field = 0;
  double coupling = 0;
};

class Activity {
 public:
  Activity(std::size_t units, double centre) : levels_(units + 1), centre_(centre) {}

  // A chain with so many active units, and the sums of its units' chances of turning active and inactive.
  void add(std::size_t count, double rising, double falling);
  void add(const Activity& other, double factor);
  void fade(double kept);
  // As if all had been added under weights with this tilt.
  void apply(Tilt tilt);

  [[nodiscard]] double chains_at(std::size_t count) const { return levels_[count].chains; }
  [[nodiscard]] std::vector<double> chances(Tilt tilt) const;
  [[nodiscard]] double mean_square(Tilt tilt) const;  // of K - c

  // The one that gives K - c the mean 0 and this mean square.
  [[nodiscard]] Tilt tilt_to(double mean_square) const;

 private:
  struct Level {
    double chains = 0;
    double rising = 0;
    double falling = 0;
  };

  [[nodiscard]] std::vector<double> log_weights() const;
  // Turns them into chances, and returns the logarithm of their sum.
  double normalise(std::vector<double>& log_weights, Tilt tilt) const;

  std::vector<Level> levels_;
  double centre_;
};

}  // namespace bmc::learn
