#include "proxy/loop/stores.h"

#include <fstream>

#include "base/log.h"

namespace mcpd::loop {
namespace {

namespace fs = std::filesystem;

constexpr const char* file_name = "memory.sqlite";
// Its time changes with every `forget`.
constexpr const char* forgotten_name = "forgotten";
constexpr auto disk_retry_delay = std::chrono::seconds(30);
constexpr int64_t max_ram_bytes = 32 << 20;

Store::Time now() {
  return std::chrono::time_point_cast<std::chrono::seconds>(std::chrono::system_clock::now());
}

bool is_present(const fs::path& file) {
  std::error_code ignored;
  return fs::exists(file, ignored);
}

}  // namespace

bool Stores::on_disk(const Work& work, bool create) {
  const fs::path file = folder_ / file_name;
  if (!disk_ && (Clock::now() < next_disk_attempt_ || !(create || is_present(file)))) return false;
  try {
    if (!disk_) disk_.emplace(file);
    work(*disk_, limits_);
    if (create) set_problem("");
    return true;
  } catch (const Error& error) {
    // Opening it again checks for damage before anything more is written.
    disk_.reset();
    next_disk_attempt_ = Clock::now() + disk_retry_delay;
    set_problem(fmt::format(
        "cannot use {}: {}. Until it works again, or `ollama-mcpd forget` clears it, conversations "
        "are remembered in RAM only",
        file.string(), error.what()));
    return false;
  }
}

bool Stores::in_ram(const Work& work) {
  try {
    if (!ram_) ram_.emplace(fs::path());
    work(*ram_, {.age = limits_.age, .bytes = std::min(limits_.bytes, max_ram_bytes)});
    return true;
  } catch (const Error& error) {
    log::warn("cannot remember a conversation: {}", error.what());
    return false;
  }
}

void Stores::write(const Work& work, bool prefer_disk) {
  obey_forget();
  const Work bounded = [&](Store& store, Store::Limits limits) {
    store.prune(now(), limits);
    work(store, limits);
  };
  if (!prefer_disk || !on_disk(bounded, true)) in_ram(bounded);
}

void Stores::add(std::span<const Store::Row> rows, bool on_disk) {
  write([&](Store& store, Store::Limits) { store.add(rows, now()); }, on_disk);
}

void Stores::add(const Question& question, std::string_view binding, bool on_disk) {
  write([&](Store& store, Store::Limits) { store.add(question, binding, now()); }, on_disk);
}

Found Stores::find(std::span<const Wanted> wanted) {
  obey_forget();
  Found found;
  const Work work = [&](Store& store, Store::Limits limits) {
    store.find(wanted, now(), limits, found);
  };
  on_disk(work);
  if (ram_) in_ram(work);
  return found;
}

Stores::Claim Stores::claim(std::string_view reference, size_t position) {
  std::optional<Claim> claim;
  const Work work = [&](Store& store, Store::Limits) {
    if (!store.has_question(reference)) return;
    claim = store.claim(reference, position)
                ? Claim{Claim::State::granted}
                : Claim{Claim::State::already_started, store.result(reference, position)};
  };
  if (ram_) in_ram(work);
  if (!claim) on_disk(work);
  return claim.value_or(Claim());
}

void Stores::set_result(std::string_view reference, size_t position,
                        const tools::ResultText& result) {
  const Work work = [&](Store& store, Store::Limits) {
    store.set_result(reference, position, result);
  };
  if (ram_) in_ram(work);
  on_disk(work);
}

void Stores::prune() {
  obey_forget();
  const Work work = [](Store& store, Store::Limits limits) { store.prune(now(), limits); };
  on_disk(work);
  if (ram_) in_ram(work);
}

void Stores::obey_forget() {
  std::error_code never_forgotten;
  const auto time = fs::last_write_time(folder_ / forgotten_name, never_forgotten);
  if (std::exchange(forgotten_at_, time) == time) return;
  ram_.reset();
  disk_.reset();
  next_disk_attempt_ = {};
  set_problem("");
}

void Stores::set_problem(std::string problem) {
  const std::scoped_lock lock(problem_mutex_);
  if (!problem.empty() && problem != problem_) log::error("{}", problem);
  problem_ = std::move(problem);
}

std::string Stores::problem() const {
  const std::scoped_lock lock(problem_mutex_);
  return problem_;
}

void Stores::forget(const fs::path& folder) {
  if (!is_present(folder)) return;
  const fs::path file = folder / file_name;
  try {
    if (is_present(file)) Store(file).wipe();
  } catch (const Error&) {
    // Damaged, too new, or on a full disk. The user wants it gone all the same.
    for (const char* suffix : {"", "-wal", "-shm"}) {
      std::error_code error;
      fs::remove(file.string() + suffix, error);
      if (error) throw Error("cannot remove {}{}: {}", file.string(), suffix, error.message());
    }
  }
  const fs::path word = folder / forgotten_name;
  std::ofstream(word).close();
  std::error_code error;
  fs::permissions(word, fs::perms::owner_read | fs::perms::owner_write, error);
  fs::last_write_time(word, fs::file_time_type::clock::now(), error);
  if (error) throw Error("cannot write {}: {}", word.string(), error.message());
}

}  // namespace mcpd::loop
