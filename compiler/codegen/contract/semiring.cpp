#include "compiler/codegen/contract/semiring.hpp"

#include "runtime/model/potentials.hpp"

namespace bmc::codegen {
namespace {

class SumProduct final : public Semiring {
 public:
  SumProduct(bool extended, unsigned tracked, bool zeros)
      : Semiring(std::string(extended ? "extended" : "plain") + (tracked > 0 ? ".moments" : ""),
                 (extended ? 2 : 1) + (2 * tracked), !extended, zeros) {}

  [[nodiscard]] Entry multiply(const Entry& a, const Entry& b) const override {
    Entry product = parts_of(weight(a) * weight(b));
    for (std::size_t part = product.size(); part < parts; ++part) product.push_back(a[part] + b[part]);
    return product;
  }

  // The variance of a mixture has only positive terms, so nothing cancels when it is cold.
  [[nodiscard]] Entry add(const Entry& a, const Entry& b) const override {
    const RatioSum sum = codegen::add(weight(a), weight(b));
    Entry mixture = parts_of(sum.total);
    const Value inverse = 1 / (has_zeros ? max(sum.total.mantissa, 0x1p-1022) : sum.total.mantissa);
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
    entry[1] = has_zeros ? max(normal.exponent, kLogOfZero) : normal.exponent;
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
  MaxPlus(unsigned count_parts, bool zeros)
      : Semiring("max" + std::to_string(count_parts), 1 + count_parts, false, zeros),
        counts_(count_parts > 1, 0, false) {}

  [[nodiscard]] Entry multiply(const Entry& a, const Entry& b) const override {
    if (parts == 1) return {a[0] + b[0]};
    return joined(a[0] + b[0], counts_.multiply(count(a), count(b)));
  }

  [[nodiscard]] Entry add(const Entry& a, const Entry& b) const override {
    if (parts == 1) return {max(a[0], b[0])};
    Entry best = counts_.add(count(a), count(b));
    for (std::size_t part = 1; part < parts; ++part)
      best[part - 1] = select(a[0] > b[0], a[part], select(a[0] < b[0], b[part], best[part - 1]));
    return joined(max(a[0], b[0]), best);
  }

  [[nodiscard]] Entry settled(Entry entry) const override {
    return joined(has_zeros ? max(entry[0], kLogOfZero) : entry[0], counts_.settled(count(entry)));
  }

 private:
  static Entry count(const Entry& entry) { return {entry.begin() + 1, entry.end()}; }

  static Entry joined(Value logarithm, Entry count) {
    count.insert(count.begin(), logarithm);
    return count;
  }

  SumProduct counts_;
};

}  // namespace

std::unique_ptr<Semiring> sum_product(bool extended, unsigned tracked, bool zeros) {
  return std::make_unique<SumProduct>(extended, tracked, zeros);
}

Ratio weight_of(const Entry& entry) {
  return entry.size() == 1 ? Ratio{entry[0]} : Ratio{entry[0], entry[1]};
}

std::unique_ptr<Semiring> max_plus(unsigned count_parts, bool zeros) {
  return std::make_unique<MaxPlus>(count_parts, zeros);
}

}  // namespace bmc::codegen
