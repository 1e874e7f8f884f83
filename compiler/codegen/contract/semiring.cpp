#include "compiler/codegen/contract/semiring.hpp"

namespace bmc::codegen {
namespace {

class SumProduct final : public Semiring {
 public:
  SumProduct(bool extended, unsigned tracked)
      : Semiring(std::string(extended ? "extended" : "plain") + (tracked > 0 ? ".moments" : ""),
                 (extended ? 2 : 1) + (2 * tracked), !extended) {}

  [[nodiscard]] Entry multiply(const Entry& a, const Entry& b) const override {
    Entry product = parts_of(weight(a) * weight(b));
    for (std::size_t part = product.size(); part < parts; ++part) product.push_back(a[part] + b[part]);
    return product;
  }

  // The variance of a mixture has only positive terms, so nothing cancels when it is cold.
  [[nodiscard]] Entry add(const Entry& a, const Entry& b) const override {
    const RatioSum sum = codegen::add(weight(a), weight(b));
    Entry mixture = parts_of(sum.total);
    const Value inverse = 1 / sum.total.mantissa;
    const Value of_a = sum.first * inverse;
    const Value of_b = sum.second * inverse;
    for (std::size_t mean = mixture.size(); mean < parts; mean += 2) {
      const Value gap = b[mean] - a[mean];
      const Value shift = of_b * gap;
      mixture.push_back(a[mean] + shift);
      mixture.push_back(multiply_add(of_a, multiply_add(shift, gap, a[mean + 1]), of_b * b[mean + 1]));
    }
    return mixture;
  }

  [[nodiscard]] Entry settled(Entry entry) const override {
    if (is_plain) return entry;
    const Extended normal = normalised({entry[0], entry[1]});
    entry[0] = normal.mantissa;
    entry[1] = normal.exponent;
    return entry;
  }

 private:
  [[nodiscard]] Ratio weight(const Entry& entry) const {
    return is_plain ? Ratio{entry[0]} : Ratio{entry[0], entry[1]};
  }

  static Entry parts_of(const Ratio& weight) {
    return weight.exponent ? Entry{weight.mantissa, *weight.exponent} : Entry{weight.mantissa};
  }
};

class MaxPlus final : public Semiring {
 public:
  explicit MaxPlus(bool counting) : Semiring(counting ? "max.counting" : "max", counting ? 2 : 1, false) {}

  [[nodiscard]] Entry multiply(const Entry& a, const Entry& b) const override {
    return parts == 1 ? Entry{a[0] + b[0]} : Entry{a[0] + b[0], a[1] * b[1]};
  }

  [[nodiscard]] Entry add(const Entry& a, const Entry& b) const override {
    Entry best{max(a[0], b[0])};
    if (parts > 1) best.push_back(select(a[0] >= b[0], a[1], 0) + select(a[0] <= b[0], b[1], 0));
    return best;
  }
};

}  // namespace

std::unique_ptr<Semiring> sum_product(bool extended, unsigned tracked) {
  return std::make_unique<SumProduct>(extended, tracked);
}

Ratio weight_of(const Entry& entry) {
  return entry.size() == 1 ? Ratio{entry[0]} : Ratio{entry[0], entry[1]};
}

std::unique_ptr<Semiring> max_plus(bool counting) {
  return std::make_unique<MaxPlus>(counting);
}

}  // namespace bmc::codegen
