#include "kernels/fields.h"

#include <cmath>

namespace cuweld::kernels {
namespace {

FieldValue known_if(bool known, FieldValue value) { return known ? std::move(value) : FieldValue(); }

FieldValue count_value(int count) { return static_cast<uint64_t>(count); }

FieldValue percent_value(double percent) { return std::round(percent * 100) / 100; }

}  // namespace

FieldList measured_fields(const Kernel& kernel) {
  const Figures& figures = kernel.figures;
  const Spills spills = kernel.spills.value_or(Spills{});
  return {{"name", kernel.name},
          {"mangled", kernel.mangled},
          {"arch", kernel.architecture.sm()},
          {"source", known_if(!kernel.source.empty(), kernel.source)},
          {"file", kernel.file},
          {"linked", kernel.linked},
          {"registers", figures.registers},
          {"shared", figures.shared},
          {"constant", figures.constant},
          {"compiler_constant", figures.compiler_constant},
          {"user_constant", figures.user_constant},
          {"local", figures.local},
          {"frame", figures.frame},
          {"stack", known_if(figures.stack.has_value(), figures.stack.value_or(0))},
          {"spill_stores", known_if(kernel.spills.has_value(), spills.stores)},
          {"spill_loads", known_if(kernel.spills.has_value(), spills.loads)},
          {"code_size", figures.code_size},
          {"barriers", figures.barriers},
          {"max_threads", known_if(figures.max_threads != 0, figures.max_threads)},
          {"required_threads", known_if(figures.required_threads != 0, figures.required_threads)}};
}

FieldList all_fields(const Kernel& kernel, Launch launch) {
  const auto found = occupancy_of(kernel.architecture, kernel.figures, launch);
  const bool known = found.has_value();
  const Occupancy occupancy = found.value_or(Occupancy{});
  const Occupancy best = occupancy_of(kernel.architecture, kernel.figures, {.dynamic_shared = launch.dynamic_shared})
                             .value_or(Occupancy{});
  const auto advice = register_advice(kernel.architecture, kernel.figures, launch);
  FieldList fields = measured_fields(kernel);
  append(fields, {{"best_block_size", known_if(known, count_value(best.block_size))},
                  {"block_size", known_if(known, count_value(occupancy.block_size))},
                  {"blocks_per_sm", known_if(known, count_value(occupancy.blocks))},
                  {"occupancy", known_if(known, percent_value(occupancy.percent()))},
                  {"limited_by", known_if(!occupancy.limited_by.empty(), join(occupancy.limited_by, ", "))},
                  {"registers_fewer", advice ? count_value(advice->fewer) : FieldValue()},
                  {"occupancy_then", advice ? percent_value(advice->percent) : FieldValue()}});
  return fields;
}

}  // namespace cuweld::kernels
