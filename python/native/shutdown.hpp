// Python may exit while daemon threads are in bmc. It ends such a thread when that next asks for the GIL, by
// unwinding its stack, which C++ frames do not survive. Then exit() destroys libraries that may still be at
// work.
#pragma once

#include <functional>

namespace bmc::python {

// Once, when the module is loaded.
void prepare_for_shutdown();

// For a call of Python's C API that may take the GIL. It must not throw. If Python ends the thread in it, the
// thread runs `before_sleeping`, which must not use Python, and sleeps until the process is gone.
void call_interpreter(const std::function<void()>& call, const std::function<void()>& before_sleeping = {});

// Runs work while other threads may use Python. If Python exits meanwhile, `abandon` must end whatever this
// thread has running on others.
void without_gil(const std::function<void()>& work, const std::function<void()>& abandon = {});

}  // namespace bmc::python
