#include <stdio.h>
#include <stdlib.h>

#include "five.h"
#include "pair.h"

static int print_log_z(int (*log_z)(const bmc_call*), bmc_call call, size_t workspace_size) {
  double total = 0;
  call.workspace = malloc(workspace_size);
  call.total = &total;
  const int code = log_z(&call);
  free(call.workspace);
  return code != BMC_OK || printf("%.12f\n", total) < 0;
}

int main(void) {
  return print_log_z(pair_log_z, pair_defaults(), pair_workspace_size()) ||
         print_log_z(five_log_z, five_defaults(), five_workspace_size());
}
