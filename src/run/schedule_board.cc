#include "run/schedule_board.h"

#include <cstdlib>

namespace cuweld::run {
namespace {

// A time ahead of ours is from before a reboot.
bool is_live(int64_t posted_ns, int64_t now_ns) {
  return posted_ns > 0 && std::abs(now_ns - posted_ns) < ScheduleBoard::lifetime_ns;
}

}  // namespace

ScheduleBoard::ScheduleBoard(const Path& file, uint64_t core_mask, uint64_t build)
    : memory_(file, row_count * sizeof(Row)),
      rows_(static_cast<Row*>(memory_.data()), row_count),
      core_mask_(core_mask),
      build_(build) {}

ScheduleBoard::~ScheduleBoard() {
  if (own_ != nullptr) own_->posted_ns.compare_exchange_strong(posted_ns_, 0);
}

void ScheduleBoard::post(const Load& load, int64_t now_ns) {
  // After a long pause, another launcher may have taken our row.
  if (own_ != nullptr && !own_->posted_ns.compare_exchange_strong(posted_ns_, now_ns)) own_ = nullptr;
  for (auto row = rows_.begin(); own_ == nullptr && row != rows_.end(); ++row) {
    int64_t posted = row->posted_ns;
    if (!is_live(posted, now_ns) && row->posted_ns.compare_exchange_strong(posted, now_ns)) own_ = &*row;
  }
  posted_ns_ = now_ns;
  if (own_ == nullptr) return;
  own_->core_mask = core_mask_;
  own_->build = build_;
  own_->steps = load.steps;
  own_->memory = load.memory;
  own_->waiting_priority = load.waiting_priority;
  own_->wants_all = load.wants_all ? 1 : 0;
}

OthersLoad ScheduleBoard::others(int64_t priority, int64_t now_ns) const {
  OthersLoad others;
  for (const Row& row : rows_) {
    if (&row == own_ || !is_live(row.posted_ns, now_ns)) continue;
    others.memory += row.memory;
    others.someone_wants_all |= row.wants_all != 0;
    if (row.build == build_) others.steps_of_our_build += row.steps;
    if ((row.core_mask & core_mask_) == 0) continue;
    ++others.launchers;
    others.steps += row.steps;
    others.waiting_ahead += row.waiting_priority > priority ? 1 : 0;
  }
  return others;
}

}  // namespace cuweld::run
