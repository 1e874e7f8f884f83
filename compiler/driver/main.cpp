#include <unistd.h>

#include <iostream>

#include "compiler/driver/run.hpp"
#include "compiler/driver/signals.hpp"

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  bmc::driver::remove_drafts_on_signals();
  return bmc::driver::run({argv + 1, argv + argc}, std::cout, std::cerr, isatty(STDERR_FILENO) != 0);
}
