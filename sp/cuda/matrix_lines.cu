// The general path for stored coefficients, with a thread for each matrix of each line.
//
// A block has three warps, which share as many lines as a warp has lanes. The first solves their
// drift matrices. The others take half of the lines each, with the fast matrices in one half of the
// warp and the slow ones in the other. So the two sound waves of a line share their loads of the
// coefficients, and are split and merged by a shuffle.
#include "sp/cuda/chunk_sweep.cuh"
#include "sp/cuda/kernels.cuh"
#include "sp/cuda/launch.cuh"
#include "sp/cuda/line_sweeps.cuh"

namespace {

constexpr int HALF_WARP = WARP / 2;

// A row's arithmetic takes a fraction of the memory's latency, so rows are loaded in batches.
constexpr int BATCH_ROWS = 3;

// A place in one array, which moves along a line. Past the rows that are left, it moves nothing.
struct Cursor {
  number *place;
  ptrdiff_t stride;
  int left;

  __device__ __forceinline__ void load(int ahead, ptrdiff_t offset, real &value) const {
    if (ahead < left) value = place[ahead * stride + offset];
  }

  __device__ __forceinline__ void store(int ahead, ptrdiff_t offset, real value) const {
    if (ahead < left) place[ahead * stride + offset] = value;
  }

  __device__ __forceinline__ Cursor from_end(int rows) const {
    return {place + (rows - 1) * stride, -stride, left};
  }

  __device__ __forceinline__ void next_batch() {
    place += BATCH_ROWS * stride;
    left -= BATCH_ROWS;
  }
};

// Calls load(ahead, row) for each of `count` rows, and a batch later visit(ahead, row). `ahead`
// counts from the cursors. The last batch is not cut short, since a branch would split up the
// loads.
template <typename Loaded, typename Load, typename Visit, typename... Cursors>
INLINE void each_row_ahead(int count, Load load, Visit visit, Cursors &...cursors) {
  Loaded coming[BATCH_ROWS] = {};
  UNROLL
  for (int n = 0; n < BATCH_ROWS; n++) load(n, coming[n]);
  _Pragma("unroll 1") for (; count > 0; count -= BATCH_ROWS) {
    Loaded arrived[BATCH_ROWS];
    UNROLL
    for (int n = 0; n < BATCH_ROWS; n++) {
      arrived[n] = coming[n];
      load(BATCH_ROWS + n, coming[n]);
    }
    UNROLL
    for (int n = 0; n < BATCH_ROWS; n++) visit(n, arrived[n]);
    (cursors.next_batch(), ...);
  }
}

template <int WAVES>
struct MatrixLine {
  static constexpr bool IS_SOUND = WAVES == 1;
  const LineJob &job;
  Site line;
  int matrix;
  Factors factors;
  int own_rows;  // none if the thread has no line, and only takes part in the shuffles

  // The values are held as loaded, since any arithmetic on one would wait for its load.
  struct Unsolved {
    real rhs[WAVES], inverse_density, velocity, sound;  // the coefficients are the next row's
  };

  struct Eliminated {
    real y[WAVES];
    Upper upper;
  };

  __device__ __forceinline__ Cursor cursor_at(const Field &field, int row) const {
    return {address(&field, at_row(line, row), 0), field.layout.stride[LINE_AXIS],
            min_int(own_rows, job.band.rows - row)};
  }

  __device__ __forceinline__ Cursor factor_cursor() const {
    return {&factors.at(0, matrix, 0), (ptrdiff_t)factors.lines * FACTOR_NUMBERS, own_rows};
  }

  // The offset of the component that a wave is read from and stored in.
  __device__ __forceinline__ ptrdiff_t offset(int wave) const {
    const int normal = MOMENTUM + job.axis;
    const int drifting = wave == normal ? MOMENTUM + Z : wave;
    const int sound = matrix == FAST_MATRIX ? ENERGY : normal;
    return (IS_SOUND ? sound : drifting) * job.rhs.layout.component;
  }

  // Hands the values of a line's two sound threads to change(), and returns this thread's result.
  // In both directions, the energy and the fast wave go with the fast matrix.
  template <typename Change>
  __device__ __forceinline__ real with_partner(real own, Change change) const {
    if (!IS_SOUND) return own;
    const real other = shuffle_xor(own, HALF_WARP);
    const bool is_fast = matrix == FAST_MATRIX;
    const Pair changed = change(is_fast ? own : other, is_fast ? other : own);
    return is_fast ? changed.first : changed.second;
  }

  __device__ __forceinline__ real split(real own) const {
    return with_partner(own, [](real energy, real normal) INLINED {
      const Five waves = split_waves({{0, 0, 0, normal, energy}}, Z);
      return Pair{waves.c[FAST_WAVE], waves.c[SLOW_WAVE]};
    });
  }

  __device__ __forceinline__ real merge(real own) const {
    return with_partner(own, [](real fast, real slow) INLINED {
      const Five w = merge_waves({{0, 0, 0, fast, slow}}, Z);
      return Pair{w.c[ENERGY], w.c[MOMENTUM + Z]};
    });
  }

  // The two unknowns beyond an end of the piece, the nearest one second.
  __device__ __forceinline__ Pair beyond(int side, int wave) const {
    auto own = [&](Five waves) INLINED {
      if (!IS_SOUND) return waves.c[wave];
      return matrix == FAST_MATRIX ? waves.c[FAST_WAVE] : waves.c[SLOW_WAVE];
    };
    return {own(load_beyond(&job, line, 2 * side)), own(load_beyond(&job, line, side))};
  }

  __device__ __forceinline__ void eliminate() const {
    const int first = job.box.lo[LINE_AXIS];
    Cursor rhs = cursor_at(job.rhs, first), uppers = factor_cursor(),
           medium = cursor_at(job.medium, first + 1), velocity = cursor_at(job.velocity, first + 1);
    Column before = load_column(&job, line, first - 1), here = load_column(&job, line, first);
    int position = first;
    Upper two_back = {}, one_back = {};
    Pair y[WAVES];
    UNROLL
    for (int wave = 0; wave < WAVES; wave++) y[wave] = beyond(-1, wave);
    each_row_ahead<Unsolved>(
        box_extent(&job.box, LINE_AXIS),
        [&](int n, Unsolved &row) INLINED {
          UNROLL
          for (int wave = 0; wave < WAVES; wave++) rhs.load(n, offset(wave), row.rhs[wave]);
          medium.load(n, 0, row.inverse_density);
          velocity.load(n, 0, row.velocity);
          if (IS_SOUND) medium.load(n, job.medium.layout.component, row.sound);
        },
        [&](int n, const Unsolved &row) INLINED {
          Column after = column_of(&job.band, row.inverse_density, row.velocity, row.sound);
          if (!is_on_line(&job, position + 1)) after = boundary_column();
          const Pivot pivot = factor_row(two_back, one_back, entry_below(before, matrix),
                                         diagonal_entry(diagonal_weight(&job.band, position), here),
                                         entry_above(after, matrix), false);
          UNROLL
          for (int wave = 0; wave < WAVES; wave++) {
            rhs.store(n, offset(wave), advance(pivot, y[wave], split(row.rhs[wave])));
          }
          uppers.store(n, 0, pivot.upper.next);
          uppers.store(n, factors.lines, pivot.upper.second);
          two_back = one_back;
          one_back = pivot.upper;
          before = here;
          here = after;
          position++;
        },
        rhs, uppers, medium, velocity);
  }

  __device__ __forceinline__ void substitute() const {
    const int rows = box_extent(&job.box, LINE_AXIS);
    Cursor rhs = cursor_at(job.rhs, job.box.lo[LINE_AXIS]).from_end(rows),
           uppers = factor_cursor().from_end(rows);
    Pair x[WAVES];
    UNROLL
    for (int wave = 0; wave < WAVES; wave++) x[wave] = beyond(+1, wave);
    each_row_ahead<Eliminated>(
        rows,
        [&](int n, Eliminated &row) INLINED {
          UNROLL
          for (int wave = 0; wave < WAVES; wave++) rhs.load(n, offset(wave), row.y[wave]);
          uppers.load(n, 0, row.upper.next);
          uppers.load(n, factors.lines, row.upper.second);
        },
        [&](int n, const Eliminated &row) INLINED {
          UNROLL
          for (int wave = 0; wave < WAVES; wave++) {
            const real solved = backward(row.upper, row.y[wave], x[wave].second, x[wave].first);
            x[wave] = {x[wave].second, solved};
            rhs.store(n, offset(wave), merge(solved));
          }
        },
        rhs, uppers);
  }
};

template <int WAVES>
INLINE void solve_matrix(const MatrixLine<WAVES> &line) {
  line.eliminate();
  line.substitute();
}

// The scratch holds the factors of `held` lines, and a thread takes every `held`th line.
__global__ void LAUNCH_BOUNDS(MATRICES *WARP, RESIDENT_MATRIX_BLOCKS) matrix_kernel(LineJob job) {
  // These are always so, and now the compiler drops the arithmetic of bricks from every address.
  job.has_coefficients = true;
  job.rhs.layout.brick = job.velocity.layout.brick = job.medium.layout.brick = 0;
  const int role = from_first_lane((int)threadIdx.x / WARP), lane = (int)threadIdx.x % WARP;
  const int matrix = role == 0 ? DRIFT_MATRIX : FAST_MATRIX + lane / HALF_WARP;
  const int own = role == 0 ? lane : (role - 1) * HALF_WARP + lane % HALF_WARP;
  const size_t held = (size_t)gridDim.x * WARP, lines = line_count(&job.box);
  const size_t slot = (size_t)blockIdx.x * WARP;
  const Factors factors = {job.scratch + slot + own, held};
  for (size_t first = slot; first < lines; first += held) {
    const bool is_idle = first + own >= lines;
    const Site line = line_numbered(job.box, is_idle ? first : first + own);
    const int rows = is_idle ? 0 : box_extent(&job.box, LINE_AXIS);
    if (role == 0) {
      solve_matrix<DRIFTING_WAVES>({job, line, DRIFT_MATRIX, factors, rows});
    } else {
      solve_matrix<1>({job, line, matrix, factors, rows});
    }
  }
}

}  // namespace

void cuda_solve_matrices(const LineJob *job) {
  launch(matrix_kernel, held_lines(job) / WARP, MATRICES * WARP, 0, *job);
}
