#pragma once

#include <functional>
#include <mutex>

#include "proxy/loop/store.h"

namespace mcpd::loop {

// The store on disk, and the one in RAM that serves `memory = "ram"` and stands in while the
// disk fails. It blocks. Only `problem` may be called from a second thread.
class Stores {
 public:
  struct Claim {
    enum class State { granted, already_started, cannot_record };

    State state = State::cannot_record;
    std::optional<tools::ResultText> result;  // of the earlier start, if it is known
  };

  explicit Stores(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void set_limits(Store::Limits limits) { limits_ = limits; }
  void add(std::span<const Store::Row> rows, bool on_disk);
  void add(const Question& question, std::string_view binding, bool on_disk);
  // Looks in both, since the model, and with it the mode, may change within a chat.
  Found find(std::span<const Wanted> wanted);
  Claim claim(std::string_view reference, size_t position);
  void set_result(std::string_view reference, size_t position, const tools::ResultText& result);
  void prune();

  // Why the disk is not in use; empty if it is.
  std::string problem() const;

  // Wipes the file, and leaves word for a running daemon to wipe its RAM. Throws Error.
  static void forget(const std::filesystem::path& folder);

 private:
  using Work = std::function<void(Store&, Store::Limits)>;

  // Each returns whether `work` ran and succeeded. The disk's file is only made if `create`.
  bool on_disk(const Work& work, bool create = false);
  bool in_ram(const Work& work);
  void write(const Work& work, bool prefer_disk);
  void obey_forget();
  void set_problem(std::string problem);

  std::filesystem::path folder_;
  Store::Limits limits_{};
  std::optional<Store> disk_;
  std::optional<Store> ram_;
  Clock::time_point next_disk_attempt_;
  std::optional<std::filesystem::file_time_type> forgotten_at_;
  mutable std::mutex problem_mutex_;
  std::string problem_;
};

}  // namespace mcpd::loop
