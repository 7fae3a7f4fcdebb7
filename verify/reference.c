#include "verify/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"

static const double c1 = 1.4, c2 = 0.4, mu = 0.1, kappa = 1.96, epsilon = 0.25;
static const double sigma[3] = {0.75, 0.75, 1.0};

typedef struct {
  double c[5];
} Vector;

struct Reference {
  int n[3];
  ptrdiff_t stride[3];
  double h[3], dt;
  Vector *u, *forcing, *r;
  Vector *band;  // one line's matrix: c[2] is the diagonal
};

// Visits the points at least `margin` from the faces of the grid.
#define FOR_POINTS(p, ref, margin)                                                      \
  for (int(p)[3] = {margin, margin, margin}; (p)[2] < (ref)->n[2] - (margin); (p)[2]++) \
    for ((p)[1] = margin; (p)[1] < (ref)->n[1] - (margin); (p)[1]++)                    \
      for ((p)[0] = margin; (p)[0] < (ref)->n[0] - (margin); (p)[0]++)

static ptrdiff_t index_of(const Reference *ref, const int p[3]) {
  return p[0] + p[1] * ref->stride[1] + p[2] * ref->stride[2];
}

static double exact(int k, const double x[3]) {
  static const double constant[5] = {2, 1, 2, 2, 5};
  static const double by_axis_and_power[5][3][4] = {
      {{0, 5, .02, .5}, {0, 3, .01, .4}, {4, .5, .03, .3}},
      {{0, 1, .01, .4}, {0, 2, .03, .3}, {0, 3, .02, .5}},
      {{2, 0, .04, .3}, {0, 2, .03, .5}, {0, 3, .05, .4}},
      {{2, 0, .03, .2}, {0, 2, .05, .1}, {0, 3, .04, .3}},
      {{4, .1, .05, .1}, {3, .4, .04, .3}, {2, .3, .03, .2}}};
  double value = constant[k];
  for (int d = 0; d < 3; d++) {
    double power = 1;
    for (int j = 0; j < 4; j++) value += by_axis_and_power[k][d][j] * (power *= x[d]);
  }
  return value;
}

static double initial(int k, const double x[3]) {
  double b[3];
  for (int d = 0; d < 3; d++) {
    double face[3] = {x[0], x[1], x[2]};
    face[d] = 0;
    b[d] = (1 - x[d]) * exact(k, face);
    face[d] = 1;
    b[d] += x[d] * exact(k, face);
  }
  return b[0] + b[1] + b[2] - b[0] * b[1] - b[0] * b[2] - b[1] * b[2] + b[0] * b[1] * b[2];
}

static void fill(Reference *ref, int margin, double (*function)(int, const double *)) {
  FOR_POINTS(p, ref, margin) {
    double x[3] = {p[0] * ref->h[0], p[1] * ref->h[1], p[2] * ref->h[2]};
    for (int k = 0; k < 5; k++) ref->u[index_of(ref, p)].c[k] = function(k, x);
  }
}

typedef struct {
  double rho, v[3], q, p, c;
} Gas;

static Gas gas_of(Vector u) {
  Gas g = {.rho = u.c[0], .v = {u.c[1] / u.c[0], u.c[2] / u.c[0], u.c[3] / u.c[0]}};
  g.q = (g.v[0] * g.v[0] + g.v[1] * g.v[1] + g.v[2] * g.v[2]) / 2;
  g.p = c2 * (u.c[4] - g.rho * g.q);
  g.c = sqrt(c1 * g.p / g.rho);
  return g;
}

static double kronecker(int a, int b) { return a == b ? 1 : 0; }

static Vector flux(Vector u, int d) {
  Gas g = gas_of(u);
  Vector f = {{u.c[1 + d], 0, 0, 0, (c1 * u.c[4] - c2 * g.rho * g.q) * g.v[d]}};
  for (int a = 0; a < 3; a++) f.c[1 + a] = u.c[1 + a] * g.v[d] + kronecker(a, d) * g.p;
  return f;
}

static Vector diffused(Vector u, int d) {
  Gas g = gas_of(u);
  Vector result = {
      {0, 0, 0, 0, mu * ((1 - kappa) * g.q + g.v[d] * g.v[d] / 6 + kappa * u.c[4] / g.rho)}};
  for (int a = 0; a < 3; a++) result.c[1 + a] = mu * (1 + kronecker(a, d) / 3) * g.v[a];
  for (int k = 0; k < 5; k++) result.c[k] += sigma[d] * u.c[k];
  return result;
}

// Q's weights for the offsets -2 to 2, in row i of a line of n points.
static const double *q_row(int i, int n) {
  static const double rows[5][5] = {
      {0, 0, 5, -4, 1}, {0, -4, 6, -4, 1}, {1, -4, 6, -4, 1}, {1, -4, 6, -4, 0}, {1, -4, 5, 0, 0}};
  return rows[i <= 2 ? i - 1 : i >= n - 3 ? i - n + 6 : 2];
}

static Vector operator_at(const Reference *ref, const int p[3]) {
  const Vector *u = &ref->u[index_of(ref, p)];
  Vector l = {{0}};
  for (int d = 0; d < 3; d++) {
    ptrdiff_t s = ref->stride[d];
    double h = ref->h[d];
    Vector f[2] = {flux(u[-s], d), flux(u[s], d)};
    Vector g[3] = {diffused(u[-s], d), diffused(u[0], d), diffused(u[s], d)};
    const double *q = q_row(p[d], ref->n[d]) + 2;
    for (int k = 0; k < 5; k++) {
      l.c[k] +=
          -(f[1].c[k] - f[0].c[k]) / (2 * h) + (g[2].c[k] - 2 * g[1].c[k] + g[0].c[k]) / (h * h);
      for (int j = -2; j <= 2; j++) {
        if (q[j] != 0) l.c[k] -= epsilon * q[j] * u[j * s].c[k];
      }
    }
  }
  return l;
}

typedef struct {
  double row[5][5];
} Matrix;

static const double beta = M_SQRT1_2;

static Matrix matrix_x(Gas g) {
  double scale = c2 / (g.c * g.c), *v = g.v;
  double gradient[5] = {scale * g.q, -scale * v[0], -scale * v[1], -scale * v[2], scale};
  double normal[5] = {-v[0], 1, 0, 0, 0};
  Matrix x = {{{1}, {-v[2] / g.rho, 0, 0, 1 / g.rho}, {v[1] / g.rho, 0, -1 / g.rho}}};
  for (int k = 0; k < 5; k++) {
    x.row[0][k] -= gradient[k];
    x.row[3][k] = beta / g.rho * (g.c * gradient[k] + normal[k]);
    x.row[4][k] = beta / g.rho * (g.c * gradient[k] - normal[k]);
  }
  return x;
}

static Matrix matrix_n(Gas g) {
  (void)g;
  return (Matrix){
      {{0, -1}, {1}, {0, 0, 0, beta, -beta}, {0, 0, -beta, .5, .5}, {0, 0, beta, .5, .5}}};
}

static Matrix matrix_p(Gas g) {
  (void)g;
  return (Matrix){
      {{0, 0, 0, beta, -beta}, {0, 0, -1}, {0, 1}, {-beta, 0, 0, .5, .5}, {beta, 0, 0, .5, .5}}};
}

static Matrix matrix_z(Gas g) {
  double a = beta * g.rho / g.c, enthalpy = g.q + g.c * g.c / c2, *v = g.v;
  return (Matrix){{{0, 0, 1, a, a},
                   {0, -g.rho, v[0], a * v[0], a * v[0]},
                   {g.rho, 0, v[1], a * v[1], a * v[1]},
                   {0, 0, v[2], a * (v[2] + g.c), a * (v[2] - g.c)},
                   {g.rho * v[1], -g.rho * v[0], g.q, a * (enthalpy + g.c * v[2]),
                    a * (enthalpy - g.c * v[2])}}};
}

static void multiply(Reference *ref, Matrix (*matrix_at)(Gas)) {
  FOR_POINTS(p, ref, 1) {
    Matrix matrix = matrix_at(gas_of(ref->u[index_of(ref, p)]));
    Vector *r = &ref->r[index_of(ref, p)], product = {{0}};
    for (int row = 0; row < 5; row++) {
      for (int k = 0; k < 5; k++) product.c[row] += matrix.row[row][k] * r->c[k];
    }
    *r = product;
  }
}

// All n rows, with the identity in the first and the last.
static void build_line(Reference *ref, const Vector *u, int d, int sign) {
  int n = ref->n[d];
  double tau = ref->dt / (ref->h[d] * ref->h[d]), theta = ref->dt / (2 * ref->h[d]);
  ref->band[0] = ref->band[n - 1] = (Vector){{0, 0, 1, 0, 0}};
  for (int i = 1; i < n - 1; i++) {
    double *entry = ref->band[i].c + 2;
    for (int j = -2; j <= 2; j++) {
      entry[j] = ref->dt * epsilon * q_row(i, n)[j + 2] + kronecker(j, 0);
    }
    for (int j = -1; j <= 1; j++) {
      Gas g = gas_of(u[(i + j) * ref->stride[d]]);
      double r =
          sigma[d] + fmax(fmax(4. / 3 * mu / g.rho, kappa * mu / g.rho), fmax(mu / g.rho, 0));
      entry[j] += j == 0 ? 2 * tau * r : -tau * r + j * theta * (g.v[d] + sign * g.c);
    }
  }
}

static void solve_line(Reference *ref, Vector *r, int d, int k) {
  int n = ref->n[d];
  ptrdiff_t s = ref->stride[d];
  for (int i = 0; i < n; i++) {
    const double *pivot_row = ref->band[i].c + 2;
    for (int below = 1; below <= 2 && i + below < n; below++) {
      double *row = ref->band[i + below].c + 2 - below, factor = row[0] / pivot_row[0];
      for (int j = 0; j <= 2; j++) row[j] -= factor * pivot_row[j];
      r[(i + below) * s].c[k] -= factor * r[i * s].c[k];
    }
  }
  for (int i = n - 1; i >= 0; i--) {
    const double *row = ref->band[i].c + 2;
    for (int j = 1; j <= 2 && i + j < n; j++) r[i * s].c[k] -= row[j] * r[(i + j) * s].c[k];
    r[i * s].c[k] /= row[0];
  }
}

static void sweep(Reference *ref, int d) {
  static const int sign_of_component[5] = {0, 0, 0, +1, -1};
  FOR_POINTS(p, ref, 1) {
    if (p[d] != 1) continue;
    ptrdiff_t start = index_of(ref, p) - ref->stride[d];
    for (int k = 0; k < 5; k++) {
      build_line(ref, &ref->u[start], d, sign_of_component[k]);
      solve_line(ref, &ref->r[start], d, k);
    }
  }
}

void reference_step(Reference *ref) {
  FOR_POINTS(p, ref, 1) {
    ptrdiff_t at = index_of(ref, p);
    Vector l = operator_at(ref, p);
    for (int k = 0; k < 5; k++) ref->r[at].c[k] = ref->dt * (l.c[k] + ref->forcing[at].c[k]);
  }
  multiply(ref, matrix_x);
  sweep(ref, 0);
  multiply(ref, matrix_n);
  sweep(ref, 1);
  multiply(ref, matrix_p);
  sweep(ref, 2);
  multiply(ref, matrix_z);
  FOR_POINTS(p, ref, 1) {
    for (int k = 0; k < 5; k++) ref->u[index_of(ref, p)].c[k] += ref->r[index_of(ref, p)].c[k];
  }
}

double reference_bytes(const Problem *problem) {
  return 3 * sizeof(Vector) * problem_points(problem);
}

Reference *reference_start(const Problem *problem) {
  const int *n = problem->grid;
  size_t points = (size_t)problem_points(problem);
  Reference *ref = allocate_or_fail(1, sizeof *ref);
  *ref = (Reference){
      .n = {n[0], n[1], n[2]},
      .stride = {1, n[0], (ptrdiff_t)n[0] * n[1]},
      .h = {1. / (n[0] - 1), 1. / (n[1] - 1), 1. / (n[2] - 1)},
      .dt = problem->dt,
      .u = allocate_or_fail(points, sizeof(Vector)),
      .forcing = allocate_or_fail(points, sizeof(Vector)),
      .r = allocate_or_fail(points, sizeof(Vector)),
      .band = allocate_or_fail((size_t)max_int(n[0], max_int(n[1], n[2])), sizeof(Vector))};
  fill(ref, 0, exact);
  FOR_POINTS(p, ref, 1) {
    Vector l = operator_at(ref, p);
    for (int k = 0; k < 5; k++) ref->forcing[index_of(ref, p)].c[k] = -l.c[k];
  }
  fill(ref, 1, initial);
  return ref;
}

const double *reference_state(const Reference *ref, const int point[3]) {
  return ref->u[index_of(ref, point)].c;
}

void reference_free(Reference *ref) {
  free(ref->u);
  free(ref->forcing);
  free(ref->r);
  free(ref->band);
  free(ref);
}
