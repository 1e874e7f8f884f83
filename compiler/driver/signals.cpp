#include "compiler/driver/signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <tuple>

#include "compiler/driver/run.hpp"
#include "runtime/support/draft.hpp"

namespace bmc::driver {
namespace {

using Clock = std::chrono::steady_clock;

// Terminals, `timeout`, batch systems and limits on CPU time send these.
constexpr std::array kRequestsToEnd{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

// `timeout` and mpirun signal both the process and its group, which is one request.
constexpr std::chrono::milliseconds kEcho(200);

std::atomic<Clock::time_point> first_request;
std::atomic<bool> owns_process;              // as the command does, but not a program that calls run()
std::atomic<const std::string*> last_words;  // while there is nothing to save

void end_process(int signal) {
  remove_all_drafts();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void request_end(int signal) {
  if (const std::string* words = last_words.exchange(nullptr)) {
    remove_all_drafts();
    std::ignore = write(STDERR_FILENO, words->data(), words->size());
    _exit(kNoAnswer);
  }
  Clock::time_point first{};
  if (first_request.compare_exchange_strong(first, Clock::now())) return;
  if ((signal == SIGINT || signal == SIGTERM) && Clock::now() - first > kEcho) end_process(signal);
}

struct sigaction action_of(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action;
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void remove_drafts_on_signals() {
  owns_process = true;
  const auto take = [](int signal) {
    if (action_of(signal).sa_handler == SIG_DFL) handle(signal, end_process);
  };
  for (const int signal : kRequestsToEnd) take(signal);
  for (const int signal : {SIGQUIT, SIGPIPE, SIGABRT, SIGVTALRM, SIGPROF, SIGIO, SIGPWR}) take(signal);
  handle(SIGXFSZ, SIG_IGN);  // the write then fails, and is reported
}

Interruption::Interruption(std::string_view too_early)
    : last_words_(std::string("bmc: error: ").append(too_early).append(", so nothing is saved\n")) {
  if (owns_process) last_words = &last_words_;
  first_request = Clock::time_point{};
  for (const int signal : kRequestsToEnd) {
    // nohup asks for its signal to be ignored. A shell ignores Ctrl-C for every job in the background.
    if (previous_.emplace_back(signal, action_of(signal)).second.sa_handler != SIG_IGN || signal == SIGINT)
      handle(signal, request_end);
  }
  previous_.emplace_back(SIGPIPE, action_of(SIGPIPE));
  handle(SIGPIPE, SIG_IGN);
}

Interruption::~Interruption() {
  last_words = nullptr;
  for (const auto& [signal, action] : previous_) sigaction(signal, &action, nullptr);
}

bool Interruption::raised() {
  if (last_words != nullptr) last_words = nullptr;
  return first_request.load() != Clock::time_point{};
}

}  // namespace bmc::driver
