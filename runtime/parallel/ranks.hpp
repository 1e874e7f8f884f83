// The processes that share a job. This is all that bmc knows of MPI.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace bmc {

// By itself this is one process alone. Every rank must make the collective calls in the same order, from its
// main thread.
class Ranks {
 public:
  Ranks() = default;
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  virtual ~Ranks() = default;

  [[nodiscard]] virtual std::size_t rank() const { return 0; }
  [[nodiscard]] virtual std::size_t size() const { return 1; }
  [[nodiscard]] virtual std::size_t size_on_this_machine() const { return 1; }
  [[nodiscard]] bool owns(std::size_t index) const { return index % size() == rank(); }

  // Collective. Every rank gets the same bits.
  virtual void add_up(std::span<double> /*numbers*/) const {}

  // Collective. Takes a message for each rank, and returns the one from each.
  [[nodiscard]] virtual std::vector<std::string> exchange(std::vector<std::string> messages) const {
    return messages;
  }

  // After an error: whether all ranks come here within moments. If not, only abort() frees the others.
  [[nodiscard]] virtual bool all_have_failed() const { return true; }
  virtual void abort(int /*status*/) const {}
};

const Ranks& one_process();

// How many threads of this process may work at once.
std::size_t usable_threads();

template <typename Plain>
std::string bytes_of(const std::vector<Plain>& values) {
  static_assert(std::is_trivially_copyable_v<Plain>);
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Plain)};
}

template <typename Plain>
std::vector<Plain> from_bytes(std::string_view bytes) {
  std::vector<Plain> values(bytes.size() / sizeof(Plain));
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  return values;
}

// The rest are collective.

double sum_over(const Ranks& ranks, double own);

// Every rank's values, one after another.
template <typename Plain>
std::vector<Plain> gathered(const Ranks& ranks, const std::vector<Plain>& own) {
  std::string all;
  for (const std::string& part : ranks.exchange(std::vector(ranks.size(), bytes_of(own)))) all += part;
  return from_bytes<Plain>(all);
}

// Deals the indices out to the ranks and their threads, and gives every rank all the results.
std::vector<std::vector<double>> spread(const Ranks& ranks, std::size_t count,
                                        const std::function<std::vector<double>(std::size_t)>& compute);

// For work that makes collective calls itself: in turn on every rank, or on threads if there is only one.
void in_step(const Ranks& ranks, std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace bmc
