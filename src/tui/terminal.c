#include "tui/terminal.h"

#include <fcntl.h>
#include <langinfo.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "base/arena.h"
#include "base/crash_cleanup.h"
#include "base/idmap.h"
#include "base/signals.h"
#include "base/text.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <term.h>

enum { ESCAPE_DELAY_MS = 100, MOST_PAIRS = 255, CRASH_STACK_SIZE = 64 * 1024 };
enum { REPLACEMENT_CHARACTER = 0xfffd, MOST_EMPTY_WAKINGS = 100, LARGEST_NUMBER = 99999 };
enum { STALL_MS = 2000 }; /* the silence after which a sequence or a paste counts as cut off */

/* Bracketed paste: the terminal puts ESC [ 200 ~ before pasted text, and ESC [ 201 ~ after it. */
#define PASTE_MODE_ON "\033[?2004h"
#define PASTE_MODE_OFF "\033[?2004l"

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

struct terminal {
    const struct theme *theme;
    FILE *tty, *keyboard; /* the same device, to write and to read */
    SCREEN *screen;
    bool ascii, is_in_paste_mode;
    int colors;
    int empty_wakings;  /* in a row: poll promised input, and there was none */
    struct idmap pairs; /* by foreground and background */
    struct arena pastes;
    struct sigaction before_crash[ARRAY_LEN(crash_signals)];
    stack_t before_stack;
    char crash_stack[CRASH_STACK_SIZE];
};

/* ---- Starting and stopping ---- */

static const char *capability(const char *name)
{
    const char *value = tigetstr(name);

    return value && (intptr_t)value != -1 ? value : "";
}

/* A newterm that fails would leak. */
static bool is_described(const char *name, FILE *tty)
{
    int status;

    return setupterm(name, fileno(tty), &status) == OK && del_curterm(cur_term) == OK;
}

/* Terminals newer than the server's terminfo are common, and all of them speak xterm. */
static SCREEN *open_screen(FILE *tty, FILE *keyboard)
{
    const char *name = getenv("TERM");
    bool is_multiplexer =
        name && (span_starts(span_of(name), "tmux") || span_starts(span_of(name), "screen"));
    const char *names[] = {name, is_multiplexer ? "screen-256color" : "xterm-256color", "vt100"};
    SCREEN *screen = NULL;

    for (size_t i = 0; !screen && i < ARRAY_LEN(names); i++)
        if (names[i] && *names[i] && is_described(names[i], tty))
            screen = newterm(names[i], tty, keyboard);
    return screen;
}

static void on_crash(int number)
{
    crash_cleanup_run();
    raise(number);
}

static void guard_against_crashes(struct terminal *t)
{
    struct sigaction action = {.sa_handler = on_crash,
                               .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK)};
    stack_t stack = {.ss_sp = t->crash_stack, .ss_size = sizeof t->crash_stack};

    sigaltstack(&stack, &t->before_stack); /* or a stack overflow would not reach the handler */
    for (size_t i = 0; i < ARRAY_LEN(crash_signals); i++)
        sigaction(crash_signals[i], &action, &t->before_crash[i]);
}

static void save_reset(void)
{
    static const char *const names[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    struct buf reset = {0};

    buf_puts(&reset, PASTE_MODE_OFF);
    if (*capability("kmous"))
        buf_puts(&reset, "\033[?1006;1000l");
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        struct span text = span_of(capability(names[i]));
        const char *padding = span_find(text, "$<"); /* a delay, which only curses understands */

        buf_add(&reset, padding ? span_between(text.at, padding) : text);
    }
    crash_cleanup_set_reset(buf_text(&reset));
    buf_free(&reset);
}

/* What terminals send besides what their description says. */
static void define_variants(void)
{
    static const struct {
        const char *bytes;
        int code;
    } variants[] = {
        {"\033[A", KEY_UP},    {"\033[B", KEY_DOWN},   {"\033[C", KEY_RIGHT},
        {"\033[D", KEY_LEFT},  {"\033OA", KEY_UP},     {"\033OB", KEY_DOWN},
        {"\033OC", KEY_RIGHT}, {"\033OD", KEY_LEFT},   {"\033[H", KEY_HOME},
        {"\033OH", KEY_HOME},  {"\033[1~", KEY_HOME},  {"\033[7~", KEY_HOME},
        {"\033[F", KEY_END},   {"\033OF", KEY_END},    {"\033[4~", KEY_END},
        {"\033[8~", KEY_END},  {"\033[5~", KEY_PPAGE}, {"\033[6~", KEY_NPAGE},
        {"\033[3~", KEY_DC},   {"\033[Z", KEY_BTAB},   {"\033OM", KEY_ENTER},
        {"\033OP", KEY_F(1)},  {"\033[11~", KEY_F(1)},
    };

    for (size_t i = 0; i < ARRAY_LEN(variants); i++)
        if (key_defined(variants[i].bytes) == 0)
            define_key(variants[i].bytes, variants[i].code);
}

static void set_paste_mode(struct terminal *t, bool on)
{
    if (on != t->is_in_paste_mode)
        fputs(on ? PASTE_MODE_ON : PASTE_MODE_OFF, t->tty);
    fflush(t->tty);
    t->is_in_paste_mode = on;
}

static void set_modes(struct terminal *t)
{
    const char *no_color = getenv("NO_COLOR");

    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    idlok(stdscr, TRUE);
    typeahead(-1);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    define_variants();
    terminal_set_mouse(t, true);
    set_paste_mode(t, true);
    t->ascii = strcmp(nl_langinfo(CODESET), "UTF-8") != 0;
    if (!(no_color && *no_color) && has_colors() && start_color() == OK) {
        use_default_colors();
        t->colors = COLORS >= 256 && COLORS <= 0x7fff ? 256 : COLORS >= 8 ? 8 : 0;
    }
}

bool terminal_is_taken(void)
{
    int fd = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    struct termios modes;

    if (fd < 0)
        return false;
    bool is_taken = tcgetattr(fd, &modes) == 0 && !(modes.c_lflag & ECHO);
    close(fd);
    return is_taken;
}

void terminal_expect(void)
{
    unsetenv("LINES"); /* they would freeze the size */
    unsetenv("COLUMNS");
}

struct terminal *terminal_open(const struct theme *theme, struct error *err)
{
    static const char remedy[] = "--report summary prints without one";
    FILE *tty = fopen("/dev/tty", "r+e");
    FILE *keyboard = tty ? fopen("/dev/tty", "re") : NULL;

    if (!keyboard) {
        if (tty)
            fclose(tty);
        error_set(err, ERROR_INPUT, "there is no terminal to take keys from; %s", remedy);
        return NULL;
    }
    /* Ctrl-C and Ctrl-Z discard input, even between the poll that found it and the read. */
    fcntl(fileno(keyboard), F_SETFL, O_NONBLOCK);
    signals_catch();
    signals_catch_stop(); /* left to curses, a Ctrl-Z that comes while it draws is lost */
    crash_cleanup_arm(fileno(tty));

    struct terminal *t = NEW(struct terminal);
    t->theme = theme;
    t->tty = tty;
    t->keyboard = keyboard;
    guard_against_crashes(t);
    t->screen = open_screen(tty, keyboard);
    if (!t->screen || !*capability("cup")) {
        terminal_close(t);
        error_set(err, ERROR_INPUT, "TERM=%s is no terminal that can move its cursor; %s",
                  getenv("TERM") ? getenv("TERM") : "", remedy);
        return NULL;
    }
    save_reset();
    set_modes(t);
    return t;
}

void terminal_close(struct terminal *t)
{
    if (!t)
        return;
    if (t->screen) {
        set_paste_mode(t, false);
        endwin();
        delscreen(t->screen);
    }
    crash_cleanup_disarm();
    for (size_t i = 0; i < ARRAY_LEN(crash_signals); i++)
        sigaction(crash_signals[i], &t->before_crash[i], NULL);
    sigaltstack(&t->before_stack, NULL);
    fclose(t->tty);
    fclose(t->keyboard);
    idmap_free(&t->pairs);
    arena_free(&t->pastes);
    free(t);
}

void terminal_leave(struct terminal *t)
{
    sigset_t held, before;

    /* If a script ran us and has stopped first, the terminal is the shell's already. */
    sigemptyset(&held);
    sigaddset(&held, SIGTTOU);
    sigprocmask(SIG_BLOCK, &held, &before);
    set_paste_mode(t, false);
    endwin();
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void terminal_return(struct terminal *t)
{
    reset_prog_mode(); /* in the background, this stops again until fg */
    set_paste_mode(t, true);
    refresh();
}

static void suspend(struct terminal *t)
{
    terminal_leave(t);
    signals_stop();
    terminal_return(t);
}

/* ---- Drawing ---- */

void terminal_prepare(struct terminal *t, struct canvas *canvas)
{
    canvas->ascii = t->ascii;
    canvas->colors = t->colors;
    canvas_reset(canvas, COLS, LINES);
}

static short color_of(const struct terminal *t, enum role role)
{
    const struct look *look = &t->theme->looks[role];

    return (short)(t->colors == 256 ? look->color : look->basic_color);
}

static short pair_of(struct terminal *t, struct style style)
{
    short ink = color_of(t, style.role);
    short fill = (short)(style.fill == ROLE_PLAIN ? DEFAULT_COLOR : color_of(t, style.fill));
    uint64_t key = idmap_pair((uint32_t)ink, (uint32_t)fill);

    if (!t->colors || (ink == DEFAULT_COLOR && fill == DEFAULT_COLOR))
        return 0;
    uint32_t pair = idmap_get(&t->pairs, key);
    if (pair == NO_ID && (int)t->pairs.len < MIN(MOST_PAIRS, COLOR_PAIRS - 1)) {
        pair = (uint32_t)t->pairs.len + 1;
        *idmap_slot(&t->pairs, key) = pair;
        init_pair((short)pair, ink, fill);
    }
    return (short)(pair == NO_ID ? 0 : pair);
}

static attr_t attributes_of(const struct terminal *t, struct style style)
{
    unsigned wanted = style.attributes | t->theme->looks[style.role].attributes;

    if ((style.role == ROLE_DIM || style.role == ROLE_COMMENT) &&
        t->colors < 256) /* there is no grey */
        wanted |= ATTR_DIM;
    return (wanted & ATTR_BOLD ? A_BOLD : 0) | (wanted & ATTR_DIM ? A_DIM : 0) |
           (wanted & ATTR_UNDERLINE ? A_UNDERLINE : 0) | (wanted & ATTR_REVERSE ? A_REVERSE : 0);
}

void terminal_show(struct terminal *t, const struct canvas *canvas)
{
    const struct cell *cell = canvas->cells;

    erase();
    for (int y = 0; y < canvas->height; y++) {
        for (int x = 0; x < canvas->width; x++, cell++) {
            wchar_t text[MOST_MARKS + 2] = {(wchar_t)cell->code};
            cchar_t drawn;

            if (wcwidth(text[0]) < 0) /* newer than the C library: nobody knows its width */
                text[0] = REPLACEMENT_CHARACTER;
            for (int i = 0; i < MOST_MARKS; i++)
                text[i + 1] = (wchar_t)cell->marks[i];
            if (cell->code && setcchar(&drawn, text, attributes_of(t, cell->style),
                                       pair_of(t, cell->style), NULL) == OK)
                mvadd_wch(y, x, &drawn); /* fails, but draws, in the very last cell */
        }
    }
    leaveok(stdscr, canvas->cursor_x < 0);
    curs_set(canvas->cursor_x >= 0);
    move(canvas->height - 1, MAX(canvas->cursor_x, 0));
    refresh();
}

void terminal_repaint(struct terminal *t)
{
    (void)t;
    clearok(curscr, TRUE);
}

/* ---- Keys ---- */

static struct key translate(uint32_t code)
{
    static const uint32_t specials[][2] = {
        {KEY_UP, KEYCODE_UP},         {KEY_DOWN, KEYCODE_DOWN},
        {KEY_LEFT, KEYCODE_LEFT},     {KEY_RIGHT, KEYCODE_RIGHT},
        {KEY_PPAGE, KEYCODE_PAGE_UP}, {KEY_NPAGE, KEYCODE_PAGE_DOWN},
        {KEY_HOME, KEYCODE_HOME},     {KEY_END, KEYCODE_END},
        {KEY_DC, KEYCODE_DELETE},     {KEY_BTAB, KEYCODE_BACK_TAB},
        {KEY_ENTER, KEYCODE_ENTER},   {KEY_BACKSPACE, KEYCODE_BACKSPACE},
    };

    if (code >= KEY_F(1) && code <= KEY_F(12))
        return (struct key){.code = KEYCODE_F1 + code - KEY_F(1)};
    for (size_t i = 0; i < ARRAY_LEN(specials); i++)
        if (specials[i][0] == code)
            return (struct key){.code = specials[i][1]};
    return (struct key){.code = KEYCODE_IGNORED};
}

static int read_within(int milliseconds)
{
    timeout(milliseconds);
    int code = getch();
    nodelay(stdscr, TRUE);
    return code;
}

/* The next byte of something that has begun, which a slow link may have split. Or ERR. */
static int read_more(void)
{
    return read_within(get_escdelay());
}

/* Columns and lines count from 1. */
static struct key mouse_key(int button, int column, int line)
{
    enum { LEFT = 0, WHEEL_UP = 64, WHEEL_DOWN };

    return (struct key){.code = column < 1 || line < 1 ? KEYCODE_IGNORED
                                : button == LEFT       ? KEYCODE_CLICK
                                : button == WHEEL_UP   ? KEYCODE_WHEEL_UP
                                : button == WHEEL_DOWN ? KEYCODE_WHEEL_DOWN
                                                       : KEYCODE_IGNORED,
                        .x = column - 1,
                        .y = line - 1};
}

/* After ESC [ M: three bytes. A terminal may use it although the new encoding was asked for. */
static struct key read_old_mouse(void)
{
    int button = read_more() - ' ', column = read_more() - ' ', line = read_more() - ' ';

    return mouse_key(button, column, line);
}

/* After ESC [ <: three numbers, then M for a press. */
static struct key read_new_mouse(void)
{
    int numbers[3] = {0}, code;

    for (size_t i = 0; (code = read_more()) == ';' || (code >= '0' && code <= '9');) {
        if (code == ';')
            i++;
        else if (i < ARRAY_LEN(numbers))
            numbers[i] = MIN(numbers[i] * 10 + code - '0', LARGEST_NUMBER);
    }
    return code == 'M' ? mouse_key(numbers[0], numbers[1], numbers[2])
                       : (struct key){.code = KEYCODE_IGNORED};
}

/* After ESC [ 200 ~. What curses takes for a special key is no text, and is left out. */
static struct key read_paste(struct terminal *t)
{
    struct buf bytes = {0};
    struct span text = SPAN("");

    while (!span_strip_suffix(&text, "\033[201~") && !signals_caught() && !signals_want_stop()) {
        int code = read_within(STALL_MS);

        if (code == ERR)
            break;
        if (code < KEY_MIN)
            buf_putc(&bytes, (char)code);
        text = buf_span(&bytes);
    }
    text.at = arena_copy(&t->pastes, text);
    buf_free(&bytes);
    return (struct key){.code = KEYCODE_PASTE, .text = text};
}

/* The rest of a sequence that curses does not know is no keys: ESC [ 1 ; 5 q would quit. */
static struct key read_after_escape(struct terminal *t)
{
    enum { PASTE_START = 200 };
    int first = getch(), number = 0;

    if (first != '[' && first != 'O') {
        if (first != ERR)
            ungetch(first);
        return (struct key){.code = KEYCODE_ESCAPE};
    }
    int code = read_more();
    if (first == '[' && (code == 'M' || code == '<'))
        return code == 'M' ? read_old_mouse() : read_new_mouse();
    for (; code >= ' ' && code < '@'; code = read_within(STALL_MS))
        number = code >= '0' && code <= '9' ? MIN(number * 10 + code - '0', LARGEST_NUMBER)
                                            : LARGEST_NUMBER;
    if (code == KEYCODE_ESCAPE) /* this one was cut off, and the next begins */
        ungetch(code);
    return code == '~' && number == PASTE_START ? read_paste(t)
                                                : (struct key){.code = KEYCODE_IGNORED};
}

/* Not get_wch, which loses a character that arrives in two parts. */
static struct key read_utf8(int first)
{
    char bytes[4] = {(char)first};
    size_t wanted = first < 0xc2 || first > 0xf4 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    struct span text = {bytes, 1};

    while (text.len < wanted) {
        int next = read_more();

        if (next < 0x80 || next > 0xbf) {
            if (next != ERR)
                ungetch(next);
            break;
        }
        bytes[text.len++] = (char)next;
    }

    uint32_t code = text_next(&text);
    return (struct key){.code = code == TEXT_INVALID ? KEYCODE_IGNORED : code};
}

static struct key read_key(struct terminal *t)
{
    int code = getch();

    if (code == ERR)
        return (struct key){.code = KEYCODE_NONE};
    t->empty_wakings = 0;
    if (code >= KEY_MIN || code == 0)
        return translate((uint32_t)code);
    if (code >= 0x80)
        return read_utf8(code);
    if (code == KEYCODE_ESCAPE)
        return read_after_escape(t);
    return (struct key){.code = code == '\b'   ? KEYCODE_BACKSPACE
                                : code == '\n' ? KEYCODE_ENTER
                                               : (uint32_t)code};
}

struct key terminal_read(struct terminal *t)
{
    if (signals_want_stop())
        suspend(t);
    return read_key(t);
}

bool terminal_wait(struct terminal *t, int other, int milliseconds, struct key *key)
{
    static const int waking[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH, SIGTSTP};
    struct pollfd ready[] = {{.fd = fileno(t->keyboard), .events = POLLIN},
                             {.fd = other, .events = POLLIN}};
    struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    sigset_t held, before;

    /* Held until the sleep starts, so that none slips in between the look and the sleep. */
    sigemptyset(&held);
    for (size_t i = 0; i < ARRAY_LEN(waking); i++)
        sigaddset(&held, waking[i]);
    sigprocmask(SIG_BLOCK, &held, &before);
    *key = read_key(t);
    if (key->code == KEYCODE_NONE && !signals_caught() && !signals_want_stop())
        ppoll(ready, ARRAY_LEN(ready), milliseconds < 0 ? NULL : &time, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    /* A process whose shell has gone may not read, although there is input. */
    t->empty_wakings += (ready->revents & POLLIN) != 0;
    return t->empty_wakings < MOST_EMPTY_WAKINGS &&
           !(ready->revents & (POLLHUP | POLLERR | POLLNVAL));
}

void terminal_set_mouse(struct terminal *t, bool on)
{
    (void)t;
    mousemask(on ? BUTTON1_PRESSED : 0, NULL);
    keyok(KEY_MOUSE, FALSE); /* curses loses a click whose press and release arrive together */
}

void terminal_copy(struct terminal *t, const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t len = strlen(text);

    fputs("\033]52;c;", t->tty);
    for (size_t i = 0; i < len; i += 3) {
        uint32_t bits = 0;

        for (size_t k = 0; k < 3; k++)
            bits = bits << 8 | (i + k < len ? (uint8_t)text[i + k] : 0U);
        for (size_t k = 0; k < 4; k++)
            fputc(i + k <= len ? digits[bits >> (18 - 6 * k) & 63] : '=', t->tty);
    }
    fputc('\a', t->tty);
    fflush(t->tty);
}
