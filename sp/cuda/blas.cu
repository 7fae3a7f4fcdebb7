// cuBLAS's geam, on the default stream like all other work.
#include <cublas_v2.h>

#include <cstdio>

#include "common/fail.h"
#include "sp/kernels/blas.h"

namespace {

void check(cublasStatus_t status, const char *call) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    fail(EXIT_MACHINE, "cuBLAS: %s, in %s", cublasGetStatusString(status), call);
  }
}

// The first call creates the handle. That happens in the warm-up step, which is not timed.
cublasHandle_t handle() {
  static cublasHandle_t made;
  if (!made) check(cublasCreate(&made), "cublasCreate");
  return made;
}

// cuBLAS is column-major, so our rows are its columns. The call uses the in-place form of geam,
// which computes to = 1 * op(from) + 0 * to.
void move(const MatrixJob *job) {
  const number one = 1, zero = 0;
  check(
      BY_PRECISION(cublasDgeam, cublasSgeam)(
          handle(), job->transposes ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N,
          job->transposes ? job->rows : job->columns, job->transposes ? job->columns : job->rows,
          &one, job->from, job->from_pitch, &zero, job->to, job->to_pitch, job->to, job->to_pitch),
      "geam");
}

const char *version() {
  static char text[48];
  int code;
  check(cublasGetVersion(handle(), &code), "cublasGetVersion");
  snprintf(text, sizeof text, "cuBLAS %d.%d.%d", code / 10000, code / 100 % 100, code % 100);
  return text;
}

}  // namespace

const Library cuda_library = {move, version};
