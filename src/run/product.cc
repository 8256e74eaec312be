#include "run/product.h"

#include <set>

#include "os/files.h"
#include "plan/make_rules.h"
#include "plan/ptxas_text.h"

namespace cuweld::run {

void set_diagnostics(Product& product, const std::string& out, const std::string& err, const Context& context) {
  const plan::PtxasOutput separated = plan::separate_report(err);
  product.out = context.roots.portable_text(out);
  product.err = context.roots.portable_text(context.call.prints_figures ? err : separated.rest);
  product.ptxas_report = separated.report;
}

void add_dependencies(Product& product, const std::vector<plan::Dependency>& dependencies, const Context& context) {
  std::set<std::string> known;
  for (const auto& dependency : product.dependencies) known.insert(dependency.path);
  for (auto dependency : dependencies) {
    dependency.path = context.roots.portable_path(dependency.path);
    if (known.insert(dependency.path).second) product.dependencies.push_back(std::move(dependency));
  }
}

Words local_dependencies(const Product& product, const Context& context) {
  Words paths;
  for (const auto& dependency : product.dependencies) paths.push_back(context.roots.local(dependency.path));
  return paths;
}

plan::Planned<> publish(const Product& product, const Context& context) {
  const plan::Call& call = context.call;
  // The rule goes first: a build tool that finds the new output must also find what it depends on.
  if (call.rule) {
    auto dependencies = product.dependencies;
    for (auto& dependency : dependencies) dependency.path = context.roots.local(dependency.path);
    if (!os::write_disposable(call.rule->file, plan::render_rule(*call.rule, dependencies))) {
      return plan::bypass::output_failed;
    }
  }
  const bool done =
      product.is_in_place ? os::touch(call.output) : os::write_disposable(call.output, product.output).has_value();
  if (!done) return plan::bypass::output_failed;
  return {};
}

}  // namespace cuweld::run
