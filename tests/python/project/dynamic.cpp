#include <bmc/jit.hpp>
#include <cstdio>

#include "wide.h"

int main() {
  double total = 0;
  bmc::JitOptions options;
  options.defines["N"] = 5;
  const bmc::JitKernel ring = bmc::JitKernel::load(RING, options);
  bmc_call call = ring.defaults();
  call.total = &total;
  ring.log_z(call);
  std::printf("%.12f\n", total);

  std::vector<char> workspace(wide_workspace_size());
  call = wide_defaults();
  call.workspace = workspace.data();
  call.samples = 1024;
  call.total = &total;
  if (wide_log_z(&call) != BMC_OK) return 1;
  std::printf("%.12f\n", total);

  try {
    bmc::JitKernel::parse("output a; a -- b");
    return 1;
  } catch (const bmc::Error& error) {
    return std::string(error.what()).find("model:1:16: error:") == 0 ? 0 : 1;
  }
}
