#include "base/crash_cleanup.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static struct {
    volatile sig_atomic_t armed;
    int fd;
    struct termios modes;
    char reset[256];
    const char *volatile unfinished;
} saved;

void crash_cleanup_arm(int fd)
{
    saved.fd = fd;
    saved.reset[0] = '\0';
    saved.armed = tcgetattr(fd, &saved.modes) == 0;
}

void crash_cleanup_set_reset(const char *reset)
{
    snprintf(saved.reset, sizeof saved.reset, "%s", reset);
}

void crash_cleanup_disarm(void)
{
    saved.armed = 0;
}

void crash_cleanup_set_unfinished(const char *path)
{
    saved.unfinished = path;
}

void crash_cleanup_run(void)
{
    if (saved.unfinished)
        unlink(saved.unfinished);
    if (!saved.armed)
        return;
    saved.armed = 0;
    if (write(saved.fd, saved.reset, strlen(saved.reset)) >= 0)
        tcsetattr(saved.fd, TCSANOW, &saved.modes);
}
