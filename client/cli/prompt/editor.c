#include "prompt/editor.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "job/interrupt.h"
#include "prompt/complete.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "state_file.h"
#include "support/escape.h"
#include "support/failure.h"

enum { HISTORY_LINES = 1000, MAX_LINE_BYTES = 64 << 10, LISTING_WIDTH = 78 };

struct editor {
  const struct inspection *inspection;
  int signals;
  bool failed;
  EditLine *line; /* NULL without a terminal */
  FILE *screen;
  History *history;
  char *history_path; /* NULL without a home */
};

/* As read(). A byte at a time leaves the rest of stdin to whoever reads it next. */
static int read_byte(struct editor *editor, char *byte) {
  struct pollfd polled[] = {{.fd = STDIN_FILENO, .events = POLLIN},
                            {.fd = editor->signals, .events = POLLIN}};
  while (poll(polled, COUNT(polled), -1) < 0 && errno == EINTR) {
  }
  editor->failed = !interrupt_check();
  ssize_t count = editor->failed ? -1 : read(STDIN_FILENO, byte, 1);
  if (count < 0 && !editor->failed)
    editor->failed = !FAIL("cannot read stdin: %s", strerror(errno));
  return (int)count;
}

static struct editor *editor_of(EditLine *line) {
  struct editor *editor = NULL;
  el_get(line, EL_CLIENTDATA, &editor);
  return editor;
}

/* Bytes that make no character are dropped. */
static int read_character(EditLine *line, wchar_t *character) {
  for (mbstate_t state = {0};;) {
    char byte = 0;
    int count = read_byte(editor_of(line), &byte);
    if (count <= 0)
      return count;
    size_t used = mbrtowc(character, &byte, 1, &state);
    if (used <= 1)
      return 1;
    if (used == (size_t)-1)
      state = (mbstate_t){0};
  }
}

static void list_matches(FILE *screen, const struct words *matches) {
  for (size_t i = 0, column = LISTING_WIDTH; i < matches->count; i++) {
    AUTO_FREE char *shown = text_escape(matches->items[i], strlen(matches->items[i]), TEXT_LINE);
    bool fits = column + strlen(shown) + 2 <= LISTING_WIDTH;
    column = (fits ? column + 2 : 0) + strlen(shown);
    fprintf(screen, "%s%s", fits ? "  " : "\n", shown);
  }
  fputc('\n', screen);
}

static unsigned char complete_word(EditLine *line, int key) {
  (void)key;
  const struct editor *editor = editor_of(line);
  const LineInfo *info = el_line(line);
  AUTO_FREE char *before = xstrndup(info->buffer, (size_t)(info->cursor - info->buffer));
  AUTO(words_clear) struct words matches = {0};
  size_t typed = complete(editor->inspection, before, &matches);
  if (!matches.count)
    return CC_ERROR;
  AUTO_FREE char *common = xstrdup(matches.items[0]);
  for (size_t i = 1; i < matches.count; i++) {
    size_t length = typed;
    while (common[length] && common[length] == matches.items[i][length])
      length++;
    common[length] = '\0';
  }
  if (matches.count > 1 && !common[typed]) {
    list_matches(editor->screen, &matches);
    return CC_REDISPLAY;
  }
  el_insertstr(line, common + typed);
  bool in_expression = *common != '-' && strchr(before + strspn(before, " "), ' ');
  if (matches.count == 1 && !in_expression)
    el_insertstr(line, " ");
  return CC_REFRESH;
}

static const char *prompt_text(EditLine *line) {
  (void)line;
  return "(heddle) ";
}

struct editor *editor_open(const struct inspection *inspection, int signals) {
  struct editor *editor = xalloc(1, sizeof *editor);
  *editor = (struct editor){inspection, signals, .screen = isatty(STDOUT_FILENO) ? stdout : stderr};
  if (!isatty(STDIN_FILENO))
    return editor;
  setlocale(LC_CTYPE, "");
  HistEvent event;
  editor->history = must(history_init());
  editor->history_path = state_file_path("history");
  if (editor->history_path)
    state_file_prepare(editor->history_path);
  history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
  history(editor->history, &event, H_SETUNIQUE, 1);
  if (editor->history_path)
    history(editor->history, &event, H_LOAD, editor->history_path);

  int screen = editor->screen == stdout ? STDOUT_FILENO : STDERR_FILENO;
  EditLine *line = editor->line = must(
      el_init_fd("heddle", stdin, editor->screen, stderr, STDIN_FILENO, screen, STDERR_FILENO));
  el_set(line, EL_CLIENTDATA, editor);
  el_set(line, EL_EDITOR, "emacs");
  el_set(line, EL_SIGNAL, 1);
  el_set(line, EL_PROMPT, prompt_text);
  el_set(line, EL_GETCFN, read_character);
  el_set(line, EL_HIST, history, editor->history);
  /* el_set() would leak its copies of the names. */
  el_wset(line, EL_ADDFN, L"complete", L"Complete a word", complete_word);
  el_set(line, EL_BIND, "^I", "complete", NULL);
  el_set(line, EL_BIND, "^R", "em-inc-search-prev", NULL);
  el_source(line, NULL);
  return editor;
}

void editor_close(struct editor **editor) {
  if ((*editor)->line) {
    el_end((*editor)->line);
    history_end((*editor)->history);
  }
  free((*editor)->history_path);
  free(*editor);
}

static bool read_edited(struct editor *editor, char **line) {
  int count = 0;
  el_set(editor->line, EL_PREP_TERM, 1); /* or keys typed just after the prompt could be lost */
  const char *text = el_gets(editor->line, &count);
  if (!text || editor->failed) {
    fputc('\n', editor->screen);
    return !editor->failed;
  }
  *line = xstrndup(text, strcspn(text, "\n"));
  HistEvent event;
  if ((*line)[strspn(*line, " ")] && history(editor->history, &event, H_ENTER, *line) > 0 &&
      editor->history_path)
    history(editor->history, &event, H_SAVE, editor->history_path);
  return true;
}

static bool read_plain(struct editor *editor, char **line) {
  AUTO_FREE char *text = xalloc(MAX_LINE_BYTES + 1, 1);
  size_t length = 0;
  int count = 0;
  for (char byte = 0; (count = read_byte(editor, &byte)) > 0 && byte != '\n';) {
    if (!byte)
      return REFUSE("the commands have a NUL byte; save them as UTF-8 text");
    if (length == MAX_LINE_BYTES)
      return REFUSE("a command is longer than %d bytes", MAX_LINE_BYTES);
    text[length++] = byte;
  }
  const char *unmarked = text_after(text, BYTE_ORDER_MARK);
  if (count > 0 || (count == 0 && length))
    *line = xstrdup(unmarked ? unmarked : text);
  return count >= 0;
}

bool editor_read(struct editor *editor, char **line) {
  return editor->line ? read_edited(editor, line) : read_plain(editor, line);
}
