#include "daemon/chat/editor.h"

#include <clocale>
#include <csignal>
#include <termios.h>
#include <unistd.h>

#include <histedit.h>

#include "base/text.h"
#include "daemon/chat/interrupt.h"
#include "daemon/terminal.h"

namespace mcpd::chat {
namespace {

#ifdef __APPLE__
constexpr const char* utf8_locale = "UTF-8";
#else
constexpr const char* utf8_locale = "C.UTF-8";
#endif

// A terminal in this mode brackets what is pasted, so that its newlines do not send it.
constexpr std::string_view paste_mode_on = "\x1b[?2004h";
constexpr std::string_view paste_mode_off = "\x1b[?2004l";
constexpr const char* paste_start = "\\e[200~";
constexpr std::wstring_view paste_end = L"\x1b[201~";

void mask_redraw_signals(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCONT, SIGWINCH}) sigaddset(&signals, number);
  pthread_sigmask(how, &signals, nullptr);
}

class Lines {
 public:
  Lines() {
    constexpr int capacity = 500;
    apply(H_SETSIZE, capacity);
    apply(H_SETUNIQUE, 1);
  }

  History* get() const { return history_.get(); }

  template <class Argument>
  void apply(int operation, Argument argument) {
    HistEvent unused;
    history(get(), &unused, operation, argument);
  }

 private:
  std::unique_ptr<History, decltype(&history_end)> history_{history_init(), history_end};
};

unsigned char insert_paste(EditLine* editor, int /*key*/) {
  std::wstring text;
  for (wchar_t next = 0; !text.ends_with(paste_end); text += next == L'\r' ? L'\n' : next) {
    if (el_wgetc(editor, &next) != 1) return CC_EOF;
  }
  text.resize(text.size() - paste_end.size());
  el_winsertstr(editor, text.c_str());
  return CC_REFRESH;
}

}  // namespace

class Editor::Libedit {
 public:
  explicit Libedit(std::filesystem::path history_file) : history_file_(std::move(history_file)) {
    std::setlocale(LC_CTYPE, utf8_locale);
    editor_.reset(el_init("ollama-mcpd", stdin, stdout, stderr));
    EditLine* editor = editor_.get();
    el_set(editor, EL_CLIENTDATA, this);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_PROMPT, +[](EditLine* from) { return owner(from).prompt_.c_str(); });
    el_set(editor, EL_HIST, history, lines_.get());
    // While a line is edited, Ctrl-C is a key like any other.
    el_set(editor, EL_SETTY, "-d", "-intr", nullptr);
    el_set(editor, EL_ADDFN, "abandon-line", "", abandon_line);
    el_set(editor, EL_ADDFN, "insert-paste", "", insert_paste);
    for (const auto& [key, function] : {std::pair{"^C", "abandon-line"},
                                        {paste_start, "insert-paste"},
                                        {"^R", "em-inc-search-prev"},
                                        {"^W", "ed-delete-prev-word"},
                                        {"\\e[3~", "ed-delete-next-char"}}) {
      el_set(editor, EL_BIND, key, function, nullptr);
    }
    el_source(editor, nullptr);
    lines_.apply(H_LOAD, history_file_.c_str());
  }

  std::optional<std::string> read(std::string prompt) {
    prompt_ = std::move(prompt);
    el_resize(editor_.get());
    if (terminal::takes_escapes()) terminal::write_now(stdout, paste_mode_on);
    int size = 0;
    const char* line = el_gets(editor_.get(), &size);
    if (terminal::takes_escapes()) terminal::write_now(stdout, paste_mode_off);
    if (!line) terminal::write_now(stdout, "\n");
    if (std::exchange(abandoned_, false)) throw Interrupted();
    return line ? std::optional(std::string(trim(line))) : std::nullopt;
  }

  void remember(const std::string& line) {
    lines_.apply(H_ENTER, line.c_str());
    if (history_file_.empty()) return;
    // Read afresh, since another chat may have added to the file, or `forget` removed it.
    Lines stored;
    stored.apply(H_LOAD, history_file_.c_str());
    stored.apply(H_ENTER, line.c_str());
    stored.apply(H_SAVE, history_file_.c_str());
  }

 private:
  static Libedit& owner(EditLine* editor) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return *static_cast<Libedit*>(self);
  }

  static unsigned char abandon_line(EditLine* editor, int /*key*/) {
    owner(editor).abandoned_ = true;
    return CC_EOF;
  }

  std::filesystem::path history_file_;
  Lines lines_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{nullptr, el_end};
  std::string prompt_;
  bool abandoned_ = false;
};

void Editor::reserve_signals() { mask_redraw_signals(SIG_BLOCK); }

Editor::Editor(std::filesystem::path history_file)
    : libedit_(std::make_unique<Libedit>(std::move(history_file))) {
  worker_.post([] { mask_redraw_signals(SIG_UNBLOCK); });
}

Editor::~Editor() = default;

Task<std::optional<std::string>> Editor::read(std::string prompt) {
  return worker_.run([this, prompt = std::move(prompt)] {
    auto line = libedit_->read(prompt);
    if (line && !line->empty()) libedit_->remember(*line);
    return line;
  });
}

Task<std::optional<std::string>> Editor::read_reply(std::string prompt) {
  tcflush(STDIN_FILENO, TCIFLUSH);
  return worker_.run([this, prompt = std::move(prompt)] { return libedit_->read(prompt); });
}

}  // namespace mcpd::chat
