#include "run/job.h"

#include "plan/adapt.h"

namespace cuweld::run {

std::optional<uint32_t> seed_of(Job& job) {
  if (!plan::takes_seed(job.plan) || job.context.call.has_seed) return std::nullopt;
  const Artifact* text =
      job.workspace.await(job.plan.host_text.empty() ? job.plan.steps[0].outputs[0] : job.plan.host_text);
  if (text == nullptr) return std::nullopt;
  const Digest digest = digest_of(job.context.output_name + std::string(text->bare.raw()));
  return (decoded<uint64_t>(digest.raw().substr(0, 8)).value_or(0) % 0x7FFFFFFEU) + 1;
}

bool host_needs_true_lines(Job& job) {
  if (job.plan.host_text.empty()) return false;
  const Artifact* text = job.workspace.await(job.plan.host_text);
  return job.plan.host.records_locations || job.experience.host_warns || text == nullptr || text->traits.reads_line;
}

}  // namespace cuweld::run
