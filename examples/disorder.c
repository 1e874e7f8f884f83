/* The quenched free energy of the +-J ladder in glass.bm: 10,000 disorder samples in one call. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "glass.h"

enum { kSamples = 10000 };

static double bonds[kSamples][GLASS_PARAM_COUNT];
static double log_z[kSamples];

int main(void) {
  unsigned long long state = 1;
  for (int sample = 0; sample < kSamples; ++sample) {
    for (int bond = 0; bond < GLASS_PARAM_COUNT; ++bond) {
      state = (state * 6364136223846793005ULL) + 1442695040888963407ULL; /* Knuth's generator */
      bonds[sample][bond] = state >> 63U ? 1 : -1;
    }
  }

  bmc_call call = glass_defaults();
  call.params = &bonds[0][0];
  call.param_stride = GLASS_PARAM_COUNT;
  call.rows = kSamples;
  call.temperature = 0.5;
  call.workspace = malloc(glass_workspace_size());
  call.values = log_z;
  const int code = glass_log_z(&call);
  free(call.workspace);
  if (code != BMC_OK) {
    fprintf(stderr, "%s\n", bmc_error_text(code));
    return 1;
  }

  double mean = 0;
  double variance = 0;
  for (int sample = 0; sample < kSamples; ++sample) mean += log_z[sample] / kSamples;
  for (int sample = 0; sample < kSamples; ++sample) variance += pow(log_z[sample] - mean, 2) / (kSamples - 1);
  const double per_spin = call.temperature / GLASS_UNIT_COUNT;
  printf("free energy per spin at T = %g: %.5f +- %.5f (%d samples of %d spins)\n", call.temperature,
         -per_spin * mean, per_spin * sqrt(variance / kSamples), kSamples, GLASS_UNIT_COUNT);
  return 0;
}
