#define CATCH_CONFIG_RUNNER
#include "compiler/driver/flags.hpp"
#include "runtime/support/option_names.hpp"
#include "support/catch.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): Catch2 reports what tests throw
int main(int argc, char** argv) {
  setenv("BMC_NO_CACHE", "1", 1);  // tests compile afresh, and leave the user's cache alone
  bmc::spell_options_with(bmc::driver::as_flag);
  return Catch::Session().run(argc, argv);
}
