#include "runtime/parallel/float_environment.hpp"

#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace bmc {
namespace {

// TBB keeps the settings that a thread has when they first meet, and gives them to the program's own tasks
// ever after. So they must not first meet under ours.
void introduce_thread_to_tbb() {
  tbb::this_task_arena::isolate([] {});
}

}  // namespace

void in_default_environment(const std::function<void()>& work) {
  introduce_thread_to_tbb();
  const ScopedEnvironment environment(FE_DFL_ENV);
  // Tasks take the settings of the context that they descend from.
  using Context = tbb::task_group_context;
  Context context(Context::isolated, Context::fp_settings);
  tbb::task_group(context).run_and_wait(work);
}

#if defined(__x86_64__)

DefaultArithmetic::DefaultArithmetic() : found_(_mm_getcsr()) {
  const unsigned wanted = (found_ & _MM_EXCEPT_MASK) | _MM_MASK_MASK;
  if (found_ == wanted) return;
  introduce_thread_to_tbb();
  _mm_setcsr(wanted);
}

DefaultArithmetic::~DefaultArithmetic() {
  if (_mm_getcsr() != found_) _mm_setcsr(found_);
}

#else

DefaultArithmetic::DefaultArithmetic() {
  introduce_thread_to_tbb();
  std::fegetenv(&found_);
  std::fesetenv(FE_DFL_ENV);
}

DefaultArithmetic::~DefaultArithmetic() {
  std::fesetenv(&found_);
}

#endif

}  // namespace bmc
