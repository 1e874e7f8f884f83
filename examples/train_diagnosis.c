/* Trains the kernel of diagnosis.bm on the exact distribution of the Asia belief network (Lauritzen and
   Spiegelhalter), with the probabilities that Rüger, Weinberger and Wittchen give in their section 3. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "diagnosis.h"

enum { kRows = 128, kParams = DIAGNOSIS_PARAM_COUNT, kSteps = 3000 };

static double inputs[kRows][DIAGNOSIS_INPUT_COUNT];
static double outputs[kRows][DIAGNOSIS_OUTPUT_COUNT];
static double probability[kRows];

static double chance(int happens, double of_happening) {
  return happens ? of_happening : 1 - of_happening;
}

/* The low four bits of a row's number are its inputs, and the high three its outputs. */
static void tabulate(void) {
  const double of_dyspnoea[2][2] = {{0.1, 0.8}, {0.7, 0.9}};
  for (int row = 0; row < kRows; ++row) {
    int on[7];
    for (int bit = 0; bit < 7; ++bit) on[bit] = row >> bit & 1;
    for (int i = 0; i < 4; ++i) inputs[row][i] = on[i] ? 1 : -1;
    for (int i = 0; i < 3; ++i) outputs[row][i] = on[4 + i] ? 1 : -1;
    const int asia = on[0];
    const int smoker = on[2];
    const int either = on[4] || on[5]; /* tuberculosis or cancer */
    probability[row] = chance(asia, 0.01) * chance(smoker, 0.5) * chance(on[4], asia ? 0.05 : 0.01) *
                       chance(on[5], smoker ? 0.1 : 0.01) * chance(on[6], smoker ? 0.6 : 0.3) *
                       chance(on[1], either ? 0.98 : 0.05) * chance(on[3], of_dyspnoea[either][on[6]]);
  }
}

/* The loss of a perfect model. The information gain is the loss beyond it. */
static double conditional_entropy(void) {
  double of_inputs[16] = {0};
  double entropy = 0;
  for (int row = 0; row < kRows; ++row) of_inputs[row % 16] += probability[row];
  for (int row = 0; row < kRows; ++row)
    entropy -= probability[row] * log(probability[row] / of_inputs[row % 16]);
  return entropy;
}

int main(void) {
  double params[kParams];
  double gradient[kParams];
  double velocity[kParams] = {0};
  double loss = 0;
  for (int i = 0; i < kParams; ++i) params[i] = 0.3 * sin(1.0 + (i * i)); /* breaks the symmetry */
  tabulate();

  bmc_call call = diagnosis_defaults();
  call.params = params;
  call.rows = kRows;
  call.inputs = &inputs[0][0];
  call.outputs = &outputs[0][0];
  call.row_weights = probability;
  call.workspace = malloc(diagnosis_workspace_size());
  call.total = &loss;
  call.gradient = gradient;

  printf("step  information gain\n");
  int code = BMC_OK;
  for (int step = 0; step <= kSteps && (code = diagnosis_loss(&call)) == BMC_OK; ++step) {
    if (step % 500 == 0) printf("%4d  %.5f\n", step, loss - conditional_entropy());
    for (int i = 0; i < kParams; ++i) { /* gradient descent with momentum */
      velocity[i] = (0.97 * velocity[i]) - (0.2 * gradient[i]);
      params[i] += velocity[i];
    }
  }
  free(call.workspace);
  if (code != BMC_OK) fprintf(stderr, "%s\n", bmc_error_text(code));
  return code != BMC_OK;
}
