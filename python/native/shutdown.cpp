#include "shutdown.hpp"

#include <Python.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <thread>

namespace bmc::python {
namespace {

std::atomic<int> works_in_progress = 0;

// Cancelled work soon ends, except in the midst of planning or compiling. Rather than wait for that, the
// process ends without its remaining destructors.
void wait_for_work(int status, void* /*payload*/) {
  for (int waited = 0; works_in_progress > 0; ++waited) {
    if (waited == 1000) {
      std::fflush(nullptr);
      _exit(status);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

struct SleepWhenUnwound {
  const std::function<void()>& before_sleeping;
  bool returned = false;

  ~SleepWhenUnwound() {
    if (returned) return;
    if (before_sleeping) before_sleeping();
    while (true) pause();
  }
};

}  // namespace

void prepare_for_shutdown() {
  // The handler that is registered last runs first.
  Py_AtExit([] { on_exit(wait_for_work, nullptr); });
}

void call_interpreter(const std::function<void()>& call, const std::function<void()>& before_sleeping) {
  SleepWhenUnwound guard{before_sleeping};
  call();
  guard.returned = true;
}

void without_gil(const std::function<void()>& work, const std::function<void()>& abandon) {
  ++works_in_progress;
  PyThreadState* thread = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  call_interpreter([&] { PyEval_RestoreThread(thread); },
                   [&] {
                     if (abandon) abandon();
                     --works_in_progress;
                   });
  --works_in_progress;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bmc::python
