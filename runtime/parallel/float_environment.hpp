// bmc's arithmetic counts on the default floating-point environment, but a program that calls it may have
// turned on traps, another rounding mode or flushing to zero. These put back what they found, with its
// flags.
#pragma once

#include <cfenv>
#include <functional>

namespace bmc {

// Covers the C library, and the tasks that the work hands to other threads.
void in_default_environment(const std::function<void()>& work);

// Covers only this thread's own arithmetic on doubles, but costs next to nothing.
class DefaultArithmetic {
 public:
  DefaultArithmetic();
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic();

 private:
#if defined(__x86_64__)
  unsigned found_;
#else
  std::fenv_t found_;
#endif
};

// Puts this thread in an environment for as long as it lives.
class ScopedEnvironment {
 public:
  explicit ScopedEnvironment(const std::fenv_t* wanted) {
    std::fegetenv(&found_);
    std::fesetenv(wanted);
  }
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
  ~ScopedEnvironment() { std::fesetenv(&found_); }

 private:
  std::fenv_t found_{};
};

}  // namespace bmc
