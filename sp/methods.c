#include "sp/exchange/choice.h"

// Each row names a NAME_strategy that a file in sp/strategies/ defines.
#define STRATEGIES(ROW) \
  ROW(fused)            \
  ROW(none)             \
  ROW(naive)            \
  ROW(tiled)            \
  ROW(chained)          \
  ROW(blas)             \
  ROW(blocked)

#define DECLARE(name) extern const Strategy name##_strategy;
#define ADDRESS(name) &name##_strategy,

STRATEGIES(DECLARE)
static const Strategy *const strategies[] = {STRATEGIES(ADDRESS) NULL};

static const Exchange *const exchanges[] = {&interface_exchange, &alltoall_exchange,
                                            &pipeline_exchange, NULL};

const Strategy *strategy_at(int index) { return strategies[index]; }

const Exchange *exchange_at(int index) { return exchanges[index]; }
