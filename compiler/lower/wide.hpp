#pragma once

#include "compiler/lower/program.hpp"
#include "compiler/plan/wide_tables.hpp"

namespace bmc::lower {

// `own_slots` gives those of a step. `clamp_slots` is by unit, and kNone where no row can clamp it.
WideProgram lower_wide_tables(const plan::WideTables& tables,
                              const std::function<std::span<const Slot>(std::uint32_t)>& own_slots,
                              const std::vector<Slot>& clamp_slots);

}  // namespace bmc::lower
