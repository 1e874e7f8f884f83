#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace bmc {

// Lends things that are costly to make, such as workspaces. Beyond `most` of them, a thread waits its turn.
template <typename Thing>
class Pool {
 public:
  Pool(std::size_t most, std::function<Thing()> make) : left_(most), make_(std::move(make)) {}

  [[nodiscard]] auto borrow() const {
    std::unique_lock lock(mutex_);
    if (idle_.empty() && left_ > 0) {
      idle_.push_back(std::make_unique<Thing>(make_()));
      --left_;
    }
    returned_.wait(lock, [&] { return !idle_.empty(); });
    const auto give_back = [this](Thing* used) {
      const std::scoped_lock returning(mutex_);
      idle_.emplace_back(used);
      returned_.notify_one();
    };
    std::unique_ptr<Thing, decltype(give_back)> loan(idle_.back().release(), give_back);
    idle_.pop_back();
    return loan;
  }

 private:
  mutable std::size_t left_;
  std::function<Thing()> make_;
  mutable std::mutex mutex_;
  mutable std::condition_variable returned_;
  mutable std::vector<std::unique_ptr<Thing>> idle_;
};

}  // namespace bmc
