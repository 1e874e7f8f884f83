// Ranks over MPI. This is a library of its own, loaded only for --mpi.
#include <mpi.h>

#include <chrono>
#include <climits>
#include <thread>

#include "runtime/parallel/ranks.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

constexpr std::chrono::seconds kPatience{2};

int narrowed(std::size_t count) {
  if (count > INT_MAX) throw NoAnswer("this job would pass MPI's limit of 2 GB for one exchange");
  return static_cast<int>(count);
}

std::vector<int> starts_of(const std::vector<int>& counts) {
  std::vector<int> starts{0};
  for (const int count : counts) starts.push_back(narrowed(static_cast<std::size_t>(starts.back()) + count));
  return starts;
}

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm_dup(MPI_COMM_WORLD, &failures_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours_);
    MPI_Comm_free(&machine);
  }

  ~MpiRanks() override { MPI_Finalize(); }

  [[nodiscard]] std::size_t rank() const override { return rank_; }
  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] std::size_t size_on_this_machine() const override { return neighbours_; }

  // MPI_Allreduce need not round alike on all ranks, and ranks that differ would fall out of step.
  void add_up(std::span<double> numbers) const override {
    const int count = narrowed(numbers.size());
    MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : numbers.data(), numbers.data(), count, MPI_DOUBLE, MPI_SUM, 0,
               MPI_COMM_WORLD);
    MPI_Bcast(numbers.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  }

  [[nodiscard]] std::vector<std::string> exchange(std::vector<std::string> messages) const override {
    std::string sent;
    std::vector<int> sent_counts;
    for (const std::string& message : messages) {
      sent += message;
      sent_counts.push_back(narrowed(message.size()));
    }
    std::vector<int> counts(size_);
    MPI_Alltoall(sent_counts.data(), 1, MPI_INT, counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
    const std::vector<int> starts = starts_of(counts);
    std::string received(starts.back(), '\0');
    MPI_Alltoallv(sent.data(), sent_counts.data(), starts_of(sent_counts).data(), MPI_CHAR, received.data(),
                  counts.data(), starts.data(), MPI_CHAR, MPI_COMM_WORLD);
    for (int from = 0; from < size_; ++from) messages[from] = received.substr(starts[from], counts[from]);
    return messages;
  }

  [[nodiscard]] bool all_have_failed() const override {
    MPI_Request everyone = MPI_REQUEST_NULL;
    MPI_Ibarrier(failures_, &everyone);
    int arrived = 0;
    for (const auto end = std::chrono::steady_clock::now() + kPatience;
         arrived == 0 && std::chrono::steady_clock::now() < end;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      MPI_Test(&everyone, &arrived, MPI_STATUS_IGNORE);
    }
    return arrived != 0;
  }

  void abort(int status) const override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  int rank_ = 0;
  int size_ = 1;
  int neighbours_ = 1;
  MPI_Comm failures_ = MPI_COMM_NULL;  // so that waiting for failures cannot meet another collective call
};

}  // namespace
}  // namespace bmc

extern "C" __attribute__((visibility("default"))) bmc::Ranks* bmc_join_ranks() {
  return new bmc::MpiRanks;
}
