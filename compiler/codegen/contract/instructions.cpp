#include "compiler/codegen/contract/instructions.hpp"

#include <fmt/core.h>

#include <cmath>

namespace bmc::codegen {
namespace {

using lower::InputWords;
using lower::Instruction;
using lower::LaneOrder;
using Words = lower::InstructionWords;
using plan::kLineLanes;

// The code of one instruction.
class Loops {
 public:
  Loops(ir::Builder::Arguments arguments, const Semiring& semiring, unsigned lanes)
      : builder_(arguments[0].builder()),
        tile_{JobView(arguments[0]), arguments[1], arguments[2], arguments[3], arguments[4]},
        words_(arguments[5]),
        semiring_(semiring),
        planes_(tile_.job, semiring),
        lanes_(lanes),
        least_(builder_.variable(builder_.constant(ir::reals(lanes), 1))) {}

  void gather() {
    const Fields<InputWords> input = tile_.job.input(words_[&Words::a]);
    const Value scale = load(ir::kReal, tile_.job.scale_at(input[&InputWords::values]));
    const Value entries = in_this_tile(input, tile_.job.entries_at(input[&InputWords::values]));
    for_lane_orders([&](LaneOrder order, Value offsets) {
      for_lines({entries}, [&](Value line, std::span<const Value> at) {
        for_vectors(order == LaneOrder::Equal, [&](Value lane) {
          Entry entry = planes_.map(at[0], [&](Value first) {
            if (order == LaneOrder::Consecutive) return load(ir::reals(lanes_), element(first, lane));
            if (order == LaneOrder::Equal) return broadcast(load(ir::kReal, first), lanes_);
            std::vector<Value> each(lanes_);
            for (unsigned index = 0; index < lanes_; ++index)
              each[index] = load(ir::kReal, element(first, table_entry(offsets, lane + index)));
            return from_lanes(each);
          });
          if (semiring_.is_plain) entry[0] = guarded(entry[0] * scale);
          entry = semiring_.settled(entry);
          const unsigned copies = order == LaneOrder::Equal ? kLineLanes / lanes_ : 1;
          for (unsigned copy = 0; copy < copies; ++copy)
            planes_.set(element(line, lane + (copy * lanes_)), entry);
        });
      });
    });
  }

  void contract() {
    const Value has_c = words_[&Words::c] != kNone;
    for_term_counts(is_unrolled() ? 1 : 2, [&](const Terms& terms) {
      const auto emit = [&](std::optional<bool> known_c) {
        const bool holds = is_unrolled() && terms.known > 0;
        std::vector<Entry> held;  // the lines of B, where they fit in the registers
        const auto hold = [&](std::span<const Value> at) {
          for (unsigned lane = 0; holds && lane < kLineLanes; lane += lanes_) {
            for (std::size_t term = 0; term < terms.known; ++term)
              held.push_back(term_of(at[1], terms.strides[1] * term, builder_.integer(lane)));
          }
        };
        const auto write_line = [&](Value line, std::span<const Value> at) {
          std::span<const Entry> next_held = held;
          for_vectors(false, [&](Value lane) {
            const auto times_c = [&](const Entry& sum) {
              return semiring_.multiply(guarded(sum), planes_.get(element(at[2], lane), lanes_));
            };
            Entry entry = sum_of_terms(terms, products(terms, at, lane, next_held));
            if (known_c.value_or(false)) entry = times_c(entry);
            if (!known_c) entry = builder_.changed_when(has_c, entry, times_c);
            planes_.set(element(line, lane), guarded(entry));
            next_held = next_held.subspan(holds ? terms.known : 0);
          });
        };
        for_lines(terms.firsts, write_line, hold);
      };
      if (terms.strides.size() > 2) return emit(false);
      if (terms.known == 0 || !is_unrolled()) return emit(std::nullopt);
      builder_.when(has_c, [&] { emit(true); }, [&] { emit(false); });
    });
  }

  void contract_back() {
    for_term_counts(2, [&](const Terms& terms) {
      const std::array to_back{(words_[&Words::back_a] - words_[&Words::a]) * kLineBytes,
                               (words_[&Words::back_b] - words_[&Words::b]) * kLineBytes,
                               (words_[&Words::back_c] - words_[&Words::c]) * kLineBytes};
      for_lines(terms.firsts, [&](Value line, std::span<const Value> at) {
        for_vectors(false, [&](Value lane) {
          const Product product = products(terms, at, lane);
          const Ratio total = weight_of(sum_of_terms(terms, product));
          const Value scale = load(ir::reals(lanes_), element(line, lane)) / total.mantissa;
          for_terms(terms, 0, [&](Value term, std::size_t known) {
            const Ratio own = weight_of(product(term, known));
            const Value mass =
                own.exponent ? own.mantissa * power_of_two(*own.exponent - *total.exponent) : own.mantissa;
            // A weight may have overflowed in a state that a later clamp rules out. This turns its NaN into
            // 0.
            const Value share = max(scale * mass, 0);
            for (std::size_t side = 0; side < terms.strides.size(); ++side)
              add_to(element(at[side] + to_back.at(side) + (term * terms.strides.at(side)), lane), share);
          });
        });
      });
    });
  }

  void clear() { builder_.zero_bytes(tensor(&Words::result), words_[&Words::terms] * kLineBytes); }

  void spread() {
    for_lines({tensor(&Words::back_a)}, [&](Value line, std::span<const Value> at) {
      add_to(at[0], load(ir::reals(kLineLanes), line));
    });
  }

  void scatter() {
    const Fields<InputWords> input = tile_.job.input(words_[&Words::a]);
    const Value copy = select(input[&InputWords::copies] > 1, tile_.task * input[&InputWords::lines], 0);
    const Value entries = in_this_tile(input, tile_.job.entries_at(input[&InputWords::probabilities] + copy));
    const Value adds = input[&InputWords::overwritten] == 0;
    for_lane_orders([&](LaneOrder order, Value offsets) {
      for_lines({entries}, [&](Value line, std::span<const Value> at) {
        const Value own = load(ir::reals(kLineLanes), line);
        if (order == LaneOrder::Equal) return add_to(at[0], sum_of_lanes(own));
        const auto write = [&](void (*put)(Value, Value)) {
          if (order == LaneOrder::Consecutive) return put(at[0], own);
          for (unsigned lane = 0; lane < kLineLanes; ++lane)
            put(element(at[0], table_entry(offsets, lane)), load(ir::kReal, element(line, lane)));
        };
        builder_.when(adds, [&] { write(add_to); }, [&] { write(ir::store); });
      });
    });
  }

  [[nodiscard]] Value least() const { return -largest_of_lanes(-least_.get()); }

 private:
  // The terms of a sum.
  struct Terms {
    std::vector<Value> firsts;   // in A, B and C
    std::vector<Value> strides;  // in bytes, for those that have the summed index
    Value count;
    std::size_t known;  // the count, if this code is for that one alone, and otherwise 0
  };

  // A term's product, by its number and, if the count is known, that number as known here.
  using Product = std::function<Entry(Value term, std::size_t known)>;

  [[nodiscard]] Value tensor(std::uint32_t Words::* which) const {
    return select(words_[which] == kNone, tile_.result, tile_.scratch + (words_[which] * kLineBytes));
  }

  [[nodiscard]] Value in_this_tile(const Fields<InputWords>& input, Value entries) const {
    const Value walk = tile_.job.words(input[&InputWords::tile_walk]);
    const Value slow = tile_.tile / table_entry(walk, 1);
    const Value fast = tile_.tile - (slow * table_entry(walk, 1));
    return element(entries, table_entry(walk, slow + 2) + table_entry(walk, table_entry(walk, 0) + fast + 2));
  }

  // Visits each line of the result, with where the other tensors meet it. `start` sees where each fast walk
  // starts.
  using Meeting = std::function<void(std::span<const Value> at)>;
  void for_lines(std::vector<Value> tensors,
                 const std::function<void(Value line, std::span<const Value> at)>& visit,
                 const Meeting& start = {}) {
    tensors.insert(tensors.begin(), tensor(&Words::result));
    const Value walk = tile_.job.words(words_[&Words::walk]);
    const std::size_t tuple = 4 * tensors.size();
    const Value first_fast = walk + 8 + (table_entry(walk, 0) * tuple);
    const Value end = first_fast + (table_entry(walk, 1) * tuple);
    const auto for_tuples = [&](Value first, Value last, std::span<const Value> from, const Meeting& body) {
      const ir::Variable next = builder_.variable(first);
      builder_.repeat_while([&] { return next.get() != last; },
                            [&] {
                              std::vector<Value> at(from.size());
                              for (std::size_t index = 0; index < at.size(); ++index)
                                at[index] = element(from[index], table_entry(next.get(), index));
                              body(at);
                              next.set(next.get() + tuple);
                            });
    };
    for_tuples(walk + 8, first_fast, tensors, [&](std::span<const Value> slow) {
      if (start) start(slow.subspan(1));
      for_tuples(first_fast, end, slow, [&](std::span<const Value> at) { visit(at[0], at.subspan(1)); });
    });
  }

  // Entries of one part take so little work that a loop over a line would slow them.
  [[nodiscard]] bool is_unrolled() const { return semiring_.parts == 1 && lanes_ >= 4; }

  // The least weight of a line joins the running one at its end, which keeps that chain short.
  void for_vectors(bool only_first, const std::function<void(Value lane)>& visit) {
    if (!only_first && !is_unrolled()) return builder_.repeat(0, kLineLanes, lanes_, visit);
    const Value before = least_.get();
    least_.set(HUGE_VAL);
    for (unsigned lane = 0; lane < (only_first ? 1 : kLineLanes); lane += lanes_)
      visit(builder_.integer(lane));
    guarded(before);
  }

  void for_lane_orders(const std::function<void(LaneOrder order, Value offsets)>& emit) {
    const Value offsets = tile_.job.words(words_[&Words::lanes]);
    builder_.choose(words_[&Words::lane_order], 3,
                    [&](std::size_t order) { emit(static_cast<LaneOrder>(order), offsets); });
  }

  // Emits the code for each count from `least_known` to 2, and for any other. A clamp leaves one term.
  void for_term_counts(std::size_t least_known, const std::function<void(const Terms&)>& emit) {
    const ir::Variable first = builder_.variable(builder_.integer(0));
    const ir::Variable count = builder_.variable(words_[&Words::terms]);
    builder_.when(words_[&Words::clamp] != kNone, [&] {
      const Value clamp = load(ir::kReal, element(tile_.job[&ContractionJob::clamps], words_[&Words::clamp]));
      first.set(whole_number(max(clamp, 0)));
      count.set(select(is_nan(clamp), count.get(), 1));
    });
    std::vector<Value> firsts;
    std::vector<Value> strides;
    for (const auto& [place, stride] : {std::pair{&Words::a, &Words::a_stride},
                                        {&Words::b, &Words::b_stride},
                                        {&Words::c, &Words::c_stride}})
      firsts.push_back(tensor(place) + (first.get() * strides.emplace_back(words_[stride] * sizeof(double))));
    const auto emit_for = [&](std::ptrdiff_t summed, std::size_t least) {
      const Value is_known = (count.get() >= least) & (count.get() <= 2);
      builder_.choose(select(is_known, count.get(), 0), 3, [&](std::size_t known) {
        if (known == 0 || known >= least)
          emit({firsts, {strides.begin(), strides.begin() + summed}, count.get(), known});
      });
    };
    builder_.when(strides[2] == 0, [&] { emit_for(2, least_known); }, [&] { emit_for(3, 2); });
  }

  void for_terms(const Terms& terms, std::size_t first,
                 const std::function<void(Value term, std::size_t known)>& visit) {
    if (terms.known == 0) return builder_.repeat(first, terms.count, 1, [&](Value term) { visit(term, 0); });
    for (std::size_t term = first; term < terms.known; ++term) visit(builder_.integer(term), term);
  }

  [[nodiscard]] Entry term_of(Value first, Value offset, Value lane) const {
    return planes_.get(element(first + offset, lane), lanes_);
  }

  // The terms of B may be `held` already.
  [[nodiscard]] Product products(const Terms& terms, std::span<const Value> at, Value lane,
                                 std::span<const Entry> held = {}) {
    auto product = [this, terms, at, lane, held](Value term, std::size_t known) {
      const auto operand = [&](std::size_t which) {
        return term_of(at[which], term * terms.strides[which], lane);
      };
      Entry rest = held.empty() ? operand(1) : held[known];
      if (terms.strides.size() > 2) rest = guarded(semiring_.multiply(rest, operand(2)));
      return semiring_.multiply(operand(0), rest);
    };
    if (terms.known == 0) return product;
    std::vector<Entry> all(terms.known);
    for (std::size_t term = 0; term < all.size(); ++term) all[term] = product(builder_.integer(term), term);
    return [all](Value /*term*/, std::size_t known) { return all[known]; };
  }

  Entry sum_of_terms(const Terms& terms, const Product& product) {
    std::vector<ir::Variable> parts;
    for (const Value& part : product(builder_.integer(0), 0)) parts.push_back(builder_.variable(part));
    const auto so_far = [&] {
      Entry entry;
      for (const ir::Variable& part : parts) entry.push_back(part.get());
      return entry;
    };
    for_terms(terms, 1, [&](Value term, std::size_t known) {
      const Entry sum = semiring_.add(so_far(), product(term, known));
      for (std::size_t part = 0; part < parts.size(); ++part) parts[part].set(sum[part]);
    });
    return so_far();
  }

  // This order of the operands passes over NaN, which shows in a total instead.
  Value guarded(Value weight) {
    least_.set(min(semiring_.to_guard(weight), least_.get()));
    return weight;
  }
  Entry guarded(Entry entry) {
    if (semiring_.is_plain) guarded(entry[0]);
    return entry;
  }

  ir::Builder& builder_;
  TileView tile_;
  Fields<Words> words_;
  const Semiring& semiring_;
  Planes planes_;
  unsigned lanes_;
  ir::Variable least_;
};

struct Kind {
  std::string_view name;
  void (Loops::*emit)();
  bool reads_entries;
};

// In the order of Instruction.
constexpr auto kKinds = std::to_array<Kind>({{"gather", &Loops::gather, true},
                                             {"contract", &Loops::contract, true},
                                             {"clear", &Loops::clear, false},
                                             {"contract_back", &Loops::contract_back, true},
                                             {"spread", &Loops::spread, false},
                                             {"scatter", &Loops::scatter, false}});

}  // namespace

Value emit_instruction(const TileView& tile, Value instruction, const Semiring& semiring,
                       unsigned vector_lanes, bool with_back) {
  ir::Builder& builder = instruction.builder();
  const ir::Variable least = builder.variable(builder.constant(ir::kReal, 1));
  const std::size_t kinds = with_back ? kKinds.size() : static_cast<std::size_t>(Instruction::Clear);
  builder.choose(Fields<Words>(instruction)[&Words::kind], kinds, [&](std::size_t index) {
    const Kind& kind = kKinds.at(index);
    const ir::Function loops = builder.define_once(
        {fmt::format("{}{}.{}", kind.name, vector_lanes, kind.reads_entries ? semiring.name : "any"),
         ir::kReal,
         {ir::kPointer, ir::kInt, ir::kInt, ir::kPointer, ir::kPointer, ir::kPointer}},
        [&](const auto& arguments) {
          Loops own(arguments, semiring, vector_lanes);
          (own.*kind.emit)();
          builder.leave(own.least());
        });
    least.set(builder.call(
        loops, {tile.job.address(), tile.tile, tile.task, tile.scratch, tile.result, instruction}));
  });
  return least.get();
}

}  // namespace bmc::codegen
