// In order of cost: the stored result for this text; the stored PTX for what the front end makes of this text,
// which a host-only edit leaves alone; and cicc as nvcc runs it, which is where all PTX comes from.
#include "plan/adapt.h"
#include "run/device_code.h"
#include "run/step_cache.h"
#include "run/step_process.h"

namespace cuweld::run {
namespace {

// The stubs name their own file in line markers; they are stored under this name.
constexpr std::string_view any_stub_marker = "\"cuweld-stubs\"";

class CiccStep {
 public:
  CiccStep(Job& job, const plan::Step& step, const os::Cancellation& cancellation)
      : job_(job), step_(step), cancellation_(cancellation) {}

  StepResult run() {
    const auto key = key_of(job_, step_);
    if (!key) return {};
    text_ = job_.workspace.await(step_.inputs[0]);
    needs_true_lines_ = job_.plan.device_records_locations || text_->traits.reads_line ||
                        (has_the_stubs() && host_needs_true_lines(job_));

    StepResult result;
    bool was_compiled = false;
    if (auto found = find_step(job_, *key, needs_true_lines_); found && found->output.module_id == module_id()) {
      result = restore_step(job_, step_, std::move(*found));
    } else if (const plan::Step* leader = twin_architecture()) {
      result = copy_from(*leader);
    } else {
      result = compile();
      store_step(job_, *key, result);
      was_compiled = true;
    }
    if (result.succeeded()) learn_from(result, was_compiled);
    if (result.succeeded() && !offer_stubs(result)) return {.end = StepResult::End::unexplained};
    if (!result.output.is_quiet()) job_.learn([](Experience& learned) { learned.device_warns = true; });
    return result;
  }

 private:
  bool has_the_stubs() const { return step_.name == job_.plan.stub_step; }
  bool reads_module_id() const { return has_element(step_.inputs, job_.plan.module_id); }
  bool makes_only_ptx_and_stubs() const { return step_.outputs.size() == 2 && step_.outputs[1].ends_with(".stub.c"); }

  // Waits for it.
  std::optional<std::string> module_id() {
    if (!reads_module_id()) return "";
    if (job_.workspace.await(job_.plan.module_id) == nullptr) return std::nullopt;
    return os::read_file(job_.workspace.path_of(job_.plan.module_id)).value_or("");
  }

  // Starts before cudafe++ has the module id where a core is free, and checks its own guess afterwards.
  StepResult run_tool(plan::Step step, const os::Cancellation& cancellation) {
    if (const auto seed = seed_of(job_)) plan::add_seed(step, *seed);
    Scheduler::Slot slot;
    if (reads_module_id() && !job_.plan.host_text.empty() && !job_.experience.module_ids_differ) {
      slot = acquire_slot(job_, step, cancellation);
    }
    if (slot && !job_.workspace.is_settled(job_.plan.module_id)) {
      StepResult guess = execute(job_, plan::with_own_module_id(step, job_.plan), std::move(slot), cancellation);
      if (!guess.succeeded()) return guess;
      const std::string own_id = std::move(guess.output.files.back());
      guess.output.files.pop_back();
      if (own_id == module_id()) return finished(step, std::move(guess));
      job_.learn([](Experience& learned) { learned.module_ids_differ = true; });
    }
    if (!module_id()) return {};
    if (!slot) slot = acquire_slot(job_, step, cancellation);
    return finished(step, execute(job_, step, std::move(slot), cancellation));
  }

  StepResult finished(const plan::Step& step, StepResult result) {
    if (!result.succeeded()) return result;
    result.output.module_id = module_id().value_or("");
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      std::string& content = result.output.files[i];
      if (step.outputs[i].ends_with(".stub.c")) {
        content = replace_all(content, formatted("\"{}\"", job_.workspace.path_of(step.outputs[i])), any_stub_marker);
      } else if (step.outputs[i] == job_.plan.module_id &&
                 plan::is_arbitrary_module_id(content, seed_of(job_).value_or(0))) {
        result.output.conditions.require_fact(job_.context, fact::output);
      }
    }
    return result;
  }

  // The first offer is taken. Returns false if a later one holds other code.
  bool offer_stubs(const StepResult& result) {
    if (!has_the_stubs()) return true;
    const std::string& stubs = result.output.files.back();
    const Artifact artifact{.exact = digest_of(stubs),
                            .bare = digest_of(plan::read_preprocessed(stubs).bare_text),
                            .misplaced = result.misplaced};
    if (job_.workspace.is_settled(job_.plan.stub)) {
      const Artifact* taken = job_.workspace.await(job_.plan.stub);
      return taken != nullptr && taken->bare == artifact.bare;
    }
    const Path file = job_.workspace.path_of(job_.plan.stub);
    return os::write_file(file, replace_all(stubs, any_stub_marker, formatted("\"{}\"", file))) &&
           job_.workspace.provide(job_.plan.stub, artifact);
  }

  StepResult compile() {
    const auto architectures = std::ranges::count(job_.plan.steps, plan::Tool::cicc, &plan::Step::tool);
    const int cores = job_.scheduler.cores_to_ourselves();
    const bool stubs_are_awaited = has_the_stubs() && job_.plan.find(plan::Tool::assembler) != nullptr;
    const bool may_skip_optimiser = !job_.plan.device_records_locations && front_end_may_pay();
    if (!makes_only_ptx_and_stubs() || has_element(step_.words, "-lto")) return run_tool(step_, cancellation_);
    if ((stubs_are_awaited && cores > architectures + 1) || (may_skip_optimiser && cores > 2 * architectures)) {
      return race_with_front_end();
    }
    if (!may_skip_optimiser) return run_tool(step_, cancellation_);
    if (!front_end_is_cheap() && !last_ptx().survived_an_edit) return compile_and_prepare_for_host_edits();
    const StepResult front = run_front_end();
    if (auto reused = find_ptx(front)) return std::move(*reused);
    return remember_ptx(front, run_tool(step_, cancellation_));
  }

  // A dear front end would double the cost of a kernel edit, so it waits for an edit that leaves the PTX alone.
  StepResult compile_and_prepare_for_host_edits() {
    StepResult whole = run_tool(step_, cancellation_);
    if (!whole.succeeded() || digest_of(whole.output.files[0]) != last_ptx().digest || !offer_stubs(whole))
      return whole;
    return remember_ptx(run_front_end(), std::move(whole));
  }

  int64_t front_end_cost() const {
    const int64_t measured = job_.cost_of(step_.name + " front end").cpu_ns;
    return measured > 0 ? measured : job_.cost_of("cudafe++").cpu_ns;
  }
  bool front_end_is_cheap() const { return front_end_cost() < job_.cost_of(step_.name).cpu_ns / 5; }

  // The front end alone is wasted after a kernel edit. So it runs only for a file that is being worked on,
  // and among other compiles only if it is cheap beside what it may save.
  bool front_end_may_pay() const {
    constexpr int64_t too_quick_to_matter_ns = 500'000'000;
    const int64_t whole = job_.cost_of(step_.name).cpu_ns;
    return whole > too_quick_to_matter_ns &&
           (job_.scheduler.has_company() ? front_end_is_cheap() : front_end_cost() < whole);
  }

  LastPtx last_ptx() const {
    const auto last = job_.experience.ptx.find(step_.name);
    return last == job_.experience.ptx.end() ? LastPtx{} : last->second;
  }

  // A step from the cache saw no edit to code, and says nothing about the next one.
  void learn_from(const StepResult& result, bool was_compiled) {
    const LastPtx last = last_ptx();
    const Digest digest = digest_of(result.output.files[0]);
    const bool survived = digest == last.digest && (was_compiled || last.survived_an_edit);
    job_.learn([&](Experience& learned) { learned.ptx[step_.name] = {digest, survived}; });
  }

  StepResult race_with_front_end() {
    const os::Cancellation stop_whole;
    auto whole = std::async(std::launch::async, [&] { return run_tool(step_, stop_whole); });
    const StepResult front = run_front_end();
    const auto ptx = stored_ptx(front);
    if (!ptx) {
      while (whole.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
        if (cancellation_.cancelled()) stop_whole.cancel();
      }
      return remember_ptx(front, whole.get());
    }
    stop_whole.cancel();
    whole.wait();  // It writes the same files.
    return with_ptx(front, *ptx);
  }

  // The optimiser's input holds line numbers that never reach the PTX. On flattened text, it survives added lines.
  StepResult run_front_end() {
    const bool is_known_to_be_quiet = !job_.experience.costs.empty() && !job_.experience.device_warns;
    const bool flattens = is_known_to_be_quiet && !needs_true_lines_;
    const std::string input = flattens ? "flat-" + step_.inputs[0] : step_.inputs[0];
    if (flattens) {
      const auto text = os::read_file(job_.workspace.path_of(step_.inputs[0]));
      if (!text || !os::write_file(job_.workspace.path_of(input), plan::flattened(*text))) return {};
    }
    StepResult result = run_tool(plan::front_end_of(step_, input), cancellation_);
    result.misplaced = flattens;
    if (!result.succeeded() || !offer_stubs(result) || (flattens && !result.output.is_quiet())) return {};
    return result;
  }

  std::optional<Digest> ptx_key(const StepResult& front) {
    const auto key = front.succeeded() && !job_.plan.device_records_locations ? key_of_tool(job_, step_) : std::nullopt;
    if (!key) return std::nullopt;
    return plan::Key(*key).add("optimiser's input", digest_of(front.output.files[0])).digest();
  }

  std::optional<std::string> stored_ptx(const StepResult& front) {
    const auto key = ptx_key(front);
    return key ? job_.context.store.get(*key, store::Scope::anywhere) : std::nullopt;
  }

  StepResult with_ptx(StepResult front, std::string ptx) {
    front.output.files[0] = std::move(ptx);
    return restore_step(job_, step_, std::move(front));
  }

  std::optional<StepResult> find_ptx(const StepResult& front) {
    auto ptx = stored_ptx(front);
    return ptx ? std::optional(with_ptx(front, std::move(*ptx))) : std::nullopt;
  }

  StepResult remember_ptx(const StepResult& front, StepResult whole) {
    // A warning of the optimiser's own would be lost on reuse.
    const bool says_no_more = whole.output.err == front.output.err && whole.output.out == front.output.out;
    if (const auto key = ptx_key(front); key && whole.succeeded() && says_no_more) {
      job_.context.store.put(*key, whole.output.files[0], store::Scope::anywhere);
    }
    return whole;
  }

  // Under --fast: an earlier step of the plan whose PTX differs from ours only in its target.
  const plan::Step* twin_architecture() {
    const auto in_family = [](const plan::Step& step) {
      return has_element(Words{"cicc compute_80", "cicc compute_86", "cicc compute_87", "cicc compute_89"}, step.name);
    };
    if (!job_.context.fast || !in_family(step_) || !makes_only_ptx_and_stubs() || needs_true_lines_ ||
        text_->traits.asks_architecture || has_the_stubs()) {
      return nullptr;
    }
    const plan::Step& leader = *std::ranges::find_if(job_.plan.steps, in_family);
    const Artifact* text = job_.workspace.await(leader.inputs[0]);
    return leader.name != step_.name && text != nullptr && text->bare == text_->bare ? &leader : nullptr;
  }

  StepResult copy_from(const plan::Step& leader) {
    if (job_.workspace.await(leader.outputs[0]) == nullptr) return {};
    const auto target_of = [](const plan::Step& step) {
      return formatted("\n.target {}\n", replace_all(step.value_after("-arch"), "compute_", "sm_"));
    };
    const std::string ptx = os::read_file(job_.workspace.path_of(leader.outputs[0])).value_or("");
    if (!contains(ptx, target_of(leader))) return compile();
    return with_ptx({.end = StepResult::End::done, .output = {.files = {"", ""}}},
                    replace_all(ptx, target_of(leader), target_of(step_)));
  }

  Job& job_;
  const plan::Step& step_;
  const os::Cancellation& cancellation_;
  const Artifact* text_ = nullptr;
  bool needs_true_lines_ = false;
};

}  // namespace

StepResult run_cicc(Job& job, const plan::Step& step, const os::Cancellation& cancellation) {
  return CiccStep(job, step, cancellation).run();
}

}  // namespace cuweld::run
