/* The argument and the error codes that all kernels compiled by bmc share. */
#ifndef BMC_CALL_H
#define BMC_CALL_H

#include <stddef.h>
#include <stdint.h>

/* Arrays are row-major, in the order of declaration and in the network's own coding. The value of
   a unit with other than two states is its state's number.
   Results are overwritten, and a NULL result skips its work. */
typedef struct bmc_call {
  size_t size;          /* sizeof(bmc_call); fields beyond it take their defaults */
  const double* params; /* [params], or [rows][param_stride] */
  size_t param_stride;  /* 0 if all rows share params */
  double temperature;
  size_t rows;
  const double* inputs;      /* [rows][inputs]; NULL frees them under `objective joint` */
  const double* outputs;     /* [rows][outputs]; NaN leaves one free, NULL leaves all free */
  const double* row_weights; /* [rows]; NULL means 1; log_z takes any sign */
  void* workspace;           /* NAME_workspace_size() bytes from malloc, one for each thread */
  double* values;            /* [rows] */
  double* total;             /* one number */
  double* gradient;          /* of total, shaped like params */
  double* input_gradient;    /* of total, shaped like inputs */
  double* means;             /* [rows][units]; log_z only */
  double* correlations;      /* [rows][edges]; log_z only */

  /* Sampling. An exact kernel ignores the first three and gives errors of 0. */
  uint64_t seed;
  size_t samples; /* chains for each row, in all runs together; 0 lets the kernel choose */
  size_t runs;    /* independent runs; 0 means 32, and 1 is a quick estimate with NaN errors */
  double* values_stderr;
  double* total_stderr;
  double* gradient_stderr;
  double* means_stderr;
  double* correlations_stderr;

  /* Wide tables can use the caller's threads. The function must run task(data, i) once for every i
     below count, in any order, and then return. Results do not depend on it. */
  void (*parallel_for)(void* context, size_t count, void (*task)(void* data, size_t index), void* data);
  void* parallel_context;

  /* [rows][states]: the probability of each state of each unit but the real inputs; log_z only. */
  double* marginals;
  double* marginals_stderr;
} bmc_call;

enum {
  BMC_OK = 0,
  BMC_ERROR_CALL = -1,
  BMC_ERROR_WORKSPACE = -2,
  BMC_ERROR_PARAMS = -3,
  BMC_ERROR_TEMPERATURE = -4,
  BMC_ERROR_INPUTS = -5,
  BMC_ERROR_OUTPUTS = -6,
  BMC_ERROR_ROW_WEIGHTS = -7,
  BMC_ERROR_RANGE = -8,
  BMC_ERROR_CPU = -9,
  BMC_ERROR_DISAGREEMENT = -10,
  BMC_ERROR_RUNTIME = -11,
  BMC_ERROR_TOO_COLD = -12,
  BMC_ERROR_FORBIDDEN = -13
};

static inline const char* bmc_error_text(int code) {
  switch (code) {
    case BMC_OK: return "no error";
    case BMC_ERROR_CALL: return "the call is NULL, or its size is not set";
    case BMC_ERROR_WORKSPACE: return "the workspace is NULL";
    case BMC_ERROR_PARAMS: return "params is NULL or not finite, or param_stride is below their count";
    case BMC_ERROR_TEMPERATURE: return "the temperature is not a finite number above 0";
    case BMC_ERROR_INPUTS: return "inputs is NULL, or holds a value that its unit cannot take";
    case BMC_ERROR_OUTPUTS: return "an output is neither one of its states nor NaN";
    case BMC_ERROR_ROW_WEIGHTS: return "a row weight is not finite or, for loss, is negative or all are 0";
    case BMC_ERROR_RANGE: return "the terms of H/T add up to more than 1e300, or a result overflows";
    case BMC_ERROR_CPU: return "the kernel was compiled for instructions that this CPU lacks";
    case BMC_ERROR_DISAGREEMENT: return "independent sampling runs disagree, or break a bound; raise samples";
    case BMC_ERROR_RUNTIME: return "the sampling runtime ran out of memory, or is of another version";
    case BMC_ERROR_TOO_COLD:
      return "the terms of H/T at one unit add up to more than 1e6, too cold to sample";
    case BMC_ERROR_FORBIDDEN: return "every state that agrees with the clamps of a row is forbidden";
    default: return "unknown error";
  }
}

#endif
